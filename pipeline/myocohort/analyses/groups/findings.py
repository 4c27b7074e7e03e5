"""What differs between the groups, and where, in a sentence each."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.groups.measure_blocks import forest
from myocohort.analyses.groups.place_blocks import lv_picture, rv_picture
from myocohort.analyses.groups.stored_pairs import PairByMeasure, PairByPlace, pairs_of
from myocohort.arrays import BoolArray, FloatArray
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Results
from myocohort.statistics.comparison import NO_VALUES, TESTED
from myocohort.strain.regions import WHOLES

_SHORTENING = ("longitudinal", "circumferential", "area")
_MOST_SUBJECTS = 0.8


def findings(results: Results) -> list[Text]:
    """Every pair's first sentence comes before any pair's second."""
    said = [(rank, text) for pair in pairs_of(results) for rank, text in enumerate(findings_of(*pair))]
    return [text for _, text in sorted(said, key=lambda each: each[0])]


def findings_of(measures: PairByMeasure | None, places: PairByPlace | None) -> list[Text]:
    pair = measures or places
    assert pair
    verdicts = [verdict for each in (measures, places) if each for verdict in each.verdicts]
    if TESTED not in verdicts:
        reason = next((each for each in verdicts if each not in (NO_VALUES, "")), NO_VALUES)
        return [Text(f"The groups {pair.name} and {pair.reference} were not compared: {reason}.", "caution")]
    said = [*_measures(measures)] if measures else []
    said += [*_rv_place(places), *_lv_place(places)] if places else []
    said = said or [Text(f"No difference was found between the groups {pair.name} and {pair.reference}.")]
    return said + _untested(measures) + _on_few(measures) if measures else said


def _measures(pair: PairByMeasure) -> Iterator[Text]:
    """One statement, so that no summary shows the findings without the primary measures that had none.

    Those come first, unless another primary measure has a finding.
    """
    found, primary, tested = pair("finding"), pair("primary"), pair("verdict") == TESTED
    said = []
    if order := wording.by_importance(pair.group, found, pair("effect_size")):
        picture = partial(forest, pair, order[: wording.MOST_IN_A_PICTURE], "groups-main")
        differences = [(pair.measures[at], pair("difference")[at]) for at in order]
        said.append(wording.differences(_opening(pair), differences, picture))
    if lacking := [pair.measures[at].label for at in np.flatnonzero(primary & tested & ~found)]:
        leads = not (primary & found).any()
        between = f" between {pair.name} and {pair.reference}" if leads else ""
        text = (
            f"No difference{between} was found in {words.listed(lacking)}, which the study names as primary."
        )
        said.insert(0 if leads else 1, Text(text))
    if said:
        yield Text(
            " ".join(each.text for each in said),
            picture=picture if order else None,
            brief=" ".join(each.brief or each.text for each in said),
        )


def _untested(pair: PairByMeasure) -> list[Text]:
    places = np.flatnonzero(pair("primary") & (pair("verdict") != TESTED))
    opening = f"The groups {pair.name} and {pair.reference} could not be compared in the primary"
    return wording.untested(opening, {pair.measures[at].label: pair.verdicts[at] for at in places})


def _on_few(pair: PairByMeasure) -> list[Text]:
    everyone = pair("subjects", group=pair.name) + pair("subjects", group=pair.reference)
    used = pair("n_informative")
    few = np.flatnonzero((pair("verdict") == TESTED) & (used < _MOST_SUBJECTS * everyone))
    why = "only {:,} of {:,} share a site and a route of measurement with the other group"
    return wording.untested(
        f"The comparison of {pair.name} with {pair.reference} rests on part of the subjects in",
        {pair.measures[at].label: why.format(used[at], everyone[at]) for at in few},
    )


def _opening(pair: PairByMeasure | PairByPlace) -> str:
    return f"Compared with {pair.reference}, the {pair.name} group has"


def _rv_place(pair: PairByPlace) -> Iterator[Text]:
    """The zone with the largest effect among those that differ under every definition."""
    if "strain_verdict" not in pair.group:
        return
    regions, found = pair.group.labels("region"), pair.under_all_definitions("region")
    if (in_zones := found & ~np.isin(regions, WHOLES)).any():
        found = in_zones
    if found.any():
        kind, region = _largest(pair("strain_region_effect_size")[:, 0], found)
        difference = 100 * pair("strain_region_difference")[kind, 0, region]
        where, by = f", most clearly in the {words.region(regions[region])}", "by"
    elif (points := pair.under_all_definitions("point")).any():
        rv, patch, kind = pair.results["rv"], points.any(axis=0), int(points.sum(axis=1).argmax())
        zone = rv.labels("zone")[np.bincount(rv("point_zone")[patch]).argmax()]
        difference = max(100 * pair("strain_point_difference")[kind, 0, patch], key=abs)
        where, by = f", most clearly at points in the {words.region(zone)}", "by up to"
    else:
        return
    name = pair.rv_strain(kind)
    more = (("stronger", "weaker") if name.startswith(_SHORTENING) else ("lower", "higher"))[
        int(difference > 0)
    ]
    yield Text(
        f"{_opening(pair)} {more} RV {name}{where} ({by} {words.number(abs(difference))} points).",
        picture=partial(rv_picture, pair, kind) if pair.has_points else None,
    )


def _largest(sizes: FloatArray, found: BoolArray) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.where(found, np.abs(sizes), -1).argmax(), sizes.shape)))


def _lv_place(pair: PairByPlace) -> Iterator[Text]:
    stem = f"{pair.lv_source}_segment"
    if f"{stem}_difference" not in pair.group or not (found := pair.found(stem)).any():
        return
    at = _largest(pair(f"{stem}_effect_size"), found)
    difference, direction = 100 * pair(f"{stem}_difference")[at], pair.group.labels("direction")[at[0]]
    more = "stronger" if (difference > 0) == (direction == "radial") else "weaker"
    yield Text(
        f"{_opening(pair)} {more} LV {direction} {pair.lv_strain}, most clearly in the "
        f"{SEGMENT_NAMES[at[1]]} segment (by {words.number(abs(difference))} points).",
        picture=partial(lv_picture, pair, [at[0]], "groups-lv-main"),
    )
