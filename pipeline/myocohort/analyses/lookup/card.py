"""What a subject's card shows, for the first `count` rows of the table."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.cine.review import COLOURS, decided, outcome, pictured
from myocohort.analyses.measures.stored import measures_of
from myocohort.analyses.norms import wording
from myocohort.analyses.norms.quantities import (
    LV_STRAINS,
    MAP_STRAINS,
    RV_STRAINS,
    STORED_RV_STRAINS,
    THICKENING,
    segment_strain,
)
from myocohort.analyses.rv.heart import RightHeart, has_shape, with_maps
from myocohort.arrays import FloatArray
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.figures.colours import Scale
from myocohort.outputs.figures.parts import Picture
from myocohort.outputs.results import Results
from myocohort.strain.regions import WHOLES

# Each takes about 70 kB of the page.
_MOST_PICTURES = 100
# Each takes about 5 kB.
_MOST_MAPS, _POINTS_OF_A_MAP = 200, 1000
_LABELS = ("measure", "zone")
_OF_A_SUBJECT = (
    "z",
    "outside",
    *(f"{r}_{n}" for r in ("zone", "segment") for n in ("z", "p_value", "abnormal")),
)


def rounded(values: FloatArray, digits: int) -> list[float]:
    return [round(value, digits) for value in values.tolist()]


def measures(results: Results, count: int) -> dict[str, list[dict[str, object]]]:
    """By ventricle. The page rounds an array to 16 bits, so the values themselves are a list."""
    table, norms, sides = measures_of(results), results.get("norms"), defaultdict(list)
    for name, each in MEASURES.items():
        if name not in table or not np.isfinite(values := table[name].values[:count]).any():
            continue
        digits = each.digits_near(float(np.nanmax(values)))
        found: dict[str, object] = {"label": f"{words.capital(wording.short_label(name))} ({each.unit})"}
        found |= {"digits": digits, "values": rounded(values, digits)}
        if table["low"].sel(measure=name).notnull().any():
            found |= {end: table[end].sel(measure=name).values[:count] for end in ("low", "high")}
        if norms and np.isfinite(z := norms("z", measure=name)[:count]).any():
            found |= {
                kind: norms(kind, measure=name)[:count] for kind in ("expected", "range_low", "range_high")
            }
            found["z"] = z
            found["outside"] = np.flatnonzero(norms("outside", measure=name)[:count] == 1).tolist()
            found["other_route"] = np.flatnonzero(
                np.isfinite(z) & ~norms("same_route", measure=name)[:count]
            ).tolist()
        sides[words.capital(wording.VENTRICLES[each.ventricle])].append(found)
    return sides


def verdicts(results: Results, count: int) -> dict[str, object]:
    """Each sentence once, and for each subject the numbers of those on what is abnormal, and on the rest."""
    said = [(list[str](), list[str]()) for _ in range(count)]
    if norms := results.get("norms"):
        labels = {name: np.array(norms.labels(name)) for name in _LABELS}
        scores = {name: norms(name) for name in _OF_A_SUBJECT if name in norms}
        values = measures_of(results)[norms.labels("measure")].to_dataarray().values.T
        for row in range(count):
            own = labels | {name: each[row] for name, each in scores.items()}
            said[row] = wording.verdicts(own, dict(zip(labels["measure"], values[row], strict=True)))
    if cine := results.get("cine"):
        for row in np.flatnonzero(np.isfinite(cine("frames")[:count])).tolist():
            said[row][1].append(wording.tracking({name: cine(name)[row] for name in wording.OF_TRACKING}))
            if decided(results, row):
                said[row][1].append(f"After review: {outcome(results, row)}.")
    numbers: dict[str, int] = {}
    found = [[[numbers.setdefault(text, len(numbers)) for text in part] for part in own] for own in said]
    return {"sentences": list(numbers), "subjects": found}


def segments(results: Results, count: int) -> dict[str, object] | None:
    """`values` are printed. `weakness` colours them: their z-scores or, without a reference, themselves.

    There is one of the `scales` for all strains, or one for each.
    """
    if not (motion := results.get("motion")):
        return None
    values, norms = segment_strain(motion.dataset, measures_of(results))[:count], results.get("norms")
    sign = np.where(np.array(LV_STRAINS) == THICKENING, -1, 1)[:, None]
    if norms and "segment_z" in norms and np.isfinite(z := norms("segment_z")[:count]).any():
        scales, colours, caption = [wording.Z_SCALE], z, wording.SEGMENTS
        starred = wording.starred(z, norms("segment_abnormal")[:count])
    else:
        scales, colours, caption = wording.strain_scales(values), values, wording.UNSCORED_SEGMENTS
        starred = np.zeros(values.shape, bool)
    return {
        "titles": [f"{name.capitalize()} strain (%)" for name in LV_STRAINS],
        "values": values,
        "weakness": sign * colours,
        "starred": np.flatnonzero(starred).tolist(),
        "scales": scales,
        "caption": caption,
        "asterisk": wording.ASTERISK,
    }


def zones(results: Results, count: int) -> dict[str, object] | None:
    """The right ventricle's `values` (subject, strain, zone), with their `z` and who is `abnormal` where."""
    if not (rv := results.get("rv")):
        return None
    strains = [rv.labels("measure").index(name) for name in STORED_RV_STRAINS]
    values = 100 * rv("regional_strain_es", measure=strains, definition=0)[:count, :, len(WHOLES) :]
    found: dict[str, object] = {
        "titles": [f"{name.capitalize()} (%)" for name in RV_STRAINS],
        "names": [words.capital(words.spaced(name)) for name in rv.labels("zone")],
        "values": values,
        "caption": f"Strain at end-systole, under the {words.spaced(rv.labels('definition')[0])} definition.",
    }
    if (norms := results.get("norms")) and "zone_z" in norms:
        abnormal = np.flatnonzero(norms("zone_abnormal")[:count] == 1)
        found |= {"z": norms("zone_z")[:count], "abnormal": abnormal.tolist()}
    return found


def maps(results: Results, count: int) -> dict[str, object] | None:
    """`values` (row, strain, point) on the mean shape: z-scores or, without a reference, strain itself.

    Abnormal ventricles are the first to get one of the `rows`. The others that have a map are `withheld`.
    """
    if not (rv := results.get("rv")) or not has_shape(rv):
        return None
    heart, rows = RightHeart.of(rv, _POINTS_OF_A_MAP), np.flatnonzero(with_maps(rv)[:count])
    norms = results.get("norms")
    if norms and "zone_z" in norms and np.isfinite(norms("zone_z")).any():
        least = np.fmin.reduce(norms("zone_p_value")[rows], axis=1)
        rows, withheld = map(np.sort, np.split(rows[np.argsort(least, kind="stable")], [_MOST_MAPS]))
        values, scale, caption = norms("point_z", subject=rows), wording.Z_SCALE, wording.MAP
    else:
        rows, withheld = np.split(rows, [_MOST_MAPS])
        strains = [rv.labels("measure").index(name) for name in STORED_RV_STRAINS[: len(MAP_STRAINS)]]
        values = 100 * rv("strain_es", subject=rows, measure=strains, definition=0)
        scale, caption = Scale.of_strain("Strain (%)", values, 99), "RV strain at end-systole."
    return {
        "titles": [name.capitalize() for name in MAP_STRAINS],
        "views": [heart.seen(side, side) for side in heart.views],
        "rows": rows.tolist(),
        "withheld": withheld.tolist(),
        "values": values[..., heart.thinned.kept],
        "scale": scale,
        "caption": f"{caption} It is drawn on the cohort's mean shape.",
    }


def contours(results: Results) -> dict[str, object] | None:
    """Those of the trackings that most need a look. The others' rows are `withheld`."""
    if not (cine := results.get("cine")):
        return None
    shown, withheld = np.split(pictured(results), [_MOST_PICTURES])
    strips = results.for_each("Packing contours", _strips, list(cine("picture", subject=shown)), size=50)
    return {
        "strips": dict(zip(shown.tolist(), strips, strict=True)),
        "withheld": withheld.tolist(),
        "caption": COLOURS,
    }


def _strips(picture: NDArray[np.int8]) -> list[str]:
    from myocohort.analyses.cine.pictures import png_bytes

    return Picture("", png_bytes(picture, 0)).strips(small=True)
