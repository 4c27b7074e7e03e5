"""What is wrong with one heart, in words. The report's card and the patient's sheet say the same."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from myocohort.analyses.norms.quantities import LV_STRAINS, THICKENING
from myocohort.analyses.norms.scores import ALPHA, UNUSUAL_Z
from myocohort.arrays import Arrays, BoolArray, FloatArray
from myocohort.measures.registry import MEASURES, leading
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.figures.colours import Scale

VENTRICLES = {"lv": "left ventricle", "rv": "right ventricle"}
OF_TRACKING = ("segmenter", "kept", "failed_checks")
Z_SCALE = replace(Scale.centred("z-score", [4]), clipped=True)
SEGMENTS = "LV strain at end-systole, coloured by how far it is from that expected."
UNSCORED_SEGMENTS = "LV strain at end-systole."
MAP = "RV strain against that expected, by the least extreme definition."
ASTERISK = " An asterisk marks a place that is abnormal by itself."

_MOST_MEASURES, _MOST_REGIONS = 6, 4
# Weakness is global if this share of the segments is over one SD weaker than expected.
_NEARLY_ALL = 0.85


def region_names(zones: Sequence[str], segments: Sequence[int]) -> list[str]:
    return [f"RV {words.spaced(name)}" for name in zones] + [f"LV {SEGMENT_NAMES[at - 1]}" for at in segments]


def short_label(name: str) -> str:
    """Of a measure, where its ventricle is known."""
    return MEASURES[name].label.removeprefix(f"{MEASURES[name].ventricle.upper()} ")


def verdicts(own: Arrays, values: Mapping[str, float]) -> tuple[list[str], list[str]]:
    """What is abnormal, and then what is not or may not be.

    `own` is one subject of the group `norms`, with the labels of its dimensions; `values` are its measures.
    """
    z = {
        name: each
        for name, each in zip(own["measure"].tolist(), own["z"].tolist(), strict=True)
        if np.isfinite(each)
    }
    outside = own["measure"][own["outside"] == 1].tolist()
    abnormal = [
        f"{words.capital(title)}: {_described(names, z, values)}."
        for side, title in VENTRICLES.items()
        if (names := [name for name in outside if MEASURES[name].ventricle == side])
    ]
    doubtful = [name for name in z if abs(z[name]) > UNUSUAL_Z and name not in outside]
    others, by_chance = [], max(round(ALPHA * len(z)), 1)
    if outside:
        others.append(
            f"{len(outside)} of {len(z)} measures {'is' if len(outside) == 1 else 'are'} outside the range "
            f"that is expected for this person; chance alone gives about {by_chance}."
        )
    elif z and not doubtful:
        side, *more = {VENTRICLES[MEASURES[name].ventricle] for name in z}
        which = "" if more else f" of the {side}"
        others.append(f"All {len(z)} measures{which} are within the range that is expected for this person.")
    if doubtful:
        others.append(
            f"Outside the range by less than the error of measurement: {_described(doubtful, z, values)}."
        )
    if z and (unjudged := VENTRICLES.keys() - {MEASURES[name].ventricle for name in z}):
        others.append(f"The {VENTRICLES[unjudged.pop()]} was not assessed.")
    regions = list[str]()
    for is_abnormal, text in (*_segments(own), *_zones(own)):
        (regions if is_abnormal else others).append(text)
    # Regions are corrected for their number, and measures are not, so one or two of those may be chance.
    return abnormal + regions if len(outside) > by_chance else regions + abnormal, others


def _described(names: Sequence[str], z: Mapping[str, float], values: Mapping[str, float]) -> str:
    """The main measures first, then the farthest out. An index is not named beside its own volume or mass."""
    plain = {name: name.removesuffix("_index").removesuffix("i") for name in leading(names)}
    named = [name for name, base in plain.items() if base == name or base not in names]
    named.sort(key=lambda name: (not MEASURES.get(plain[name], MEASURES[name]).main, -abs(z[name])))
    parts = []
    for name in named:
        measure = MEASURES[name]
        shortens = sum(measure.plausible) < 0
        low, high = ("strong", "weak") if shortens else ("low", "high")
        amount = words.number(values[name], measure.digits_near(values[name]))
        amount += f"\N{NO-BREAK SPACE}{measure.unit}"
        parts.append(f"{high if z[name] > 0 else low} {short_label(name)} ({amount})")
    return words.some_of(parts, _MOST_MEASURES)


def _by_direction(names: Sequence[str], weakness: FloatArray, abnormal: FloatArray, noun: str = "") -> str:
    """ "Weak in the .., and strong in the ..". `weakness` (strain, region) is z, positive where weak."""
    farthest = np.take_along_axis(weakness, np.nan_to_num(np.abs(weakness)).argmax(axis=0)[None], axis=0)[0]
    order = [at for at in np.argsort(-np.abs(farthest)) if abnormal[at] == 1]
    return ", and ".join(
        f"{word} in the {words.some_of(places, _MOST_REGIONS + (len(places) == _MOST_REGIONS + 1))}"
        + (f" {noun}{'s' if places[1:] else ''}" if noun else "")
        for word, sign in (("weak", 1), ("strong", -1))
        if (places := [names[at] for at in order if sign * farthest[at] > 0])
    )


def _segments(own: Arrays) -> Iterator[tuple[bool, str]]:
    if not np.isfinite(own.get("segment_p_value", np.nan)).any():
        return
    weakness = own["segment_z"] * np.where(np.array(LV_STRAINS) == THICKENING, -1, 1)[:, None]
    weak, known = (weakness > 1).sum(axis=1), np.isfinite(weakness).sum(axis=1)
    at = int((weak / np.maximum(known, 1)).argmax())
    places = _by_direction(SEGMENT_NAMES, weakness, own["segment_abnormal"], "segment")
    is_clear = bool(places) or 2 * (weakness[at] > UNUSUAL_Z).sum() > known[at]
    if is_clear and weak[at] > _NEARLY_ALL * known[at]:
        extent = f"over one SD weaker than expected in {weak[at]} of {known[at]} segments"
        yield True, f"LV weakness is global: {LV_STRAINS[at]} strain is {extent}."
        if places:
            yield False, f"LV strain is most clearly {places}."
    elif places:
        yield True, f"LV strain is abnormally {places}."
    else:
        yield False, "No single segment's strain is abnormal in the left ventricle."


def _zones(own: Arrays) -> Iterator[tuple[bool, str]]:
    if not np.isfinite(own.get("zone_p_value", np.nan)).any():
        return
    if 1 not in own["zone_abnormal"]:
        yield False, "No single zone's strain is abnormal in the right ventricle."
        return
    # A zone whose mean is not strong was found by its weak points.
    weakness = np.where(own["zone_z"] < -UNUSUAL_Z, own["zone_z"], np.abs(own["zone_z"]))
    places = _by_direction([words.spaced(name) for name in own["zone"]], weakness, own["zone_abnormal"])
    yield True, f"RV strain is abnormally {places}."


def starred(z: FloatArray, abnormal: FloatArray) -> BoolArray:
    """As `z` (..., strain, segment): in each `abnormal` segment, the strain that is farthest out."""
    sizes = np.nan_to_num(np.abs(z))
    return np.asarray((abnormal[..., None, :] == 1) & (sizes == sizes.max(axis=-2, keepdims=True)))


def strain_scales(strain: FloatArray) -> list[Scale]:
    """For each of `LV_STRAINS`, from `strain` (..., strain, segment) in %. Thickening is far larger."""
    along, across = strain[..., :2, :], strain[..., 2:, :]
    return [*2 * [Scale.of_strain("Strain (%)", along)], Scale.of_strain("Thickening (%)", across)]


def tracking(cine: Mapping[str, object]) -> str:
    """From one subject's values of the variables `OF_TRACKING` in the group `cine`."""
    what = (
        "The contours were found automatically, and their tracking" if cine["segmenter"] else "The tracking"
    )
    if not cine["failed_checks"]:
        return f"{what} passed its checks."
    fate = "kept on request" if cine["kept"] else "set aside"
    return f"{what} failed its checks, and was {fate}. {cine['failed_checks']}"
