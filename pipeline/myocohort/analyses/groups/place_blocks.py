"""Tables and pictures of where one group differs from the reference."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.groups.stored_pairs import PairByPlace, meaningful_uncertainties
from myocohort.analyses.rv.heart import RightHeart
from myocohort.analyses.uncertainty.section import is_of_definitions
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Table, Text
from myocohort.outputs.figures.colours import INK, Scale, series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, BullsEye, Chart, on_one_scale, side_by_side
from myocohort.statistics.comparison import NO_VALUES, TESTED
from myocohort.strain.measures import DIRECTED

_COLUMNS = ["Difference (95 % interval)", "Effect size g", *wording.VERDICT]
_POINTS = "Difference (percentage points)"


def place_blocks(pair: PairByPlace) -> Iterator[Block]:
    for source, subject, describe in (
        ("strain", "right-ventricular strain by zone", _strain),
        (pair.lv_source, "left-ventricular strain by segment", _motion),
        ("direct_sd", "the disagreement between strain maps", _disagreement),
    ):
        verdicts = pair(f"{source}_verdict").tolist() if f"{source}_verdict" in pair.group else []
        if tested := [at for at, verdict in enumerate(verdicts) if verdict == TESTED]:
            yield from describe(pair, tested)
        elif TESTED in pair.verdicts and (reasons := [each for each in verdicts if each != NO_VALUES]):
            yield Text(f"Not tested in {subject}: {reasons[0]}.", "caution")


def _note(pair: PairByPlace, source: str, tested: list[int]) -> str:
    counts = pair.group(f"{source}_subjects", group=pair.name), pair.group(f"{source}_subjects", group=0)
    own, reference = (words.counts(each[tested]) for each in counts)
    return f"n = {own} and {reference}. Differences are in percentage points of strain."


def _cells(pair: PairByPlace, stem: str, at: tuple[int, ...], digits: int = 1) -> list[str]:
    low, high = 100 * pair(f"{stem}_interval")[at]
    return [
        wording.with_interval((100 * pair(f"{stem}_difference")[at], low, high), digits),
        words.number(pair(f"{stem}_effect_size")[at], 2),
        *wording.p_and_verdict(pair.p(stem)[at], pair.group.attrs["alpha"]),
    ]


def _strain(pair: PairByPlace, tested: list[int]) -> Iterator[Block]:
    regions, kinds, definitions = (pair.group.labels(name) for name in ("region", "measure", "definition"))
    found = pair.found("strain_region")
    rows = [
        [
            words.capital(words.MEASURES[kinds[at]]),
            words.capital(words.region(region)),
            *_cells(pair, "strain_region", (at, 0, place)),
            f"{found[at, :, place].sum()} of {len(definitions)}" if kinds[at] in DIRECTED else "needs none",
        ]
        for at in tested
        for place, region in enumerate(regions)
    ]
    note = (
        f"{_note(pair, 'strain', tested)} The numbers are under the {words.spaced(definitions[0])} "
        "definition."
    )
    title = f"Right-ventricular strain by zone, {pair.title}"
    if pair.has_points:
        yield _point_maps(pair, tested)
    yield _forest(pair, tested, title)
    header = ["Strain", "Zone", *_COLUMNS, "Definitions with a finding"]
    yield wording.table_of_tests(f"groups-rv-table{pair.suffix}", title, header, rows, note, 2)


def _forest(pair: PairByPlace, tested: list[int], title: str) -> Figure:
    group, charts = pair.group, []
    zones = Axis("", [words.region(name) for name in group.labels("region")])
    for at in tested:
        kind, series = group.labels("measure")[at], []
        definitions = group.labels("definition") if kind in DIRECTED else [""]
        for number, name in enumerate(definitions):
            x = 100 * pair("strain_region_difference")[at, number]
            low, high = 100 * pair("strain_region_interval")[at, number].T
            y, colour = side_by_side(len(x), number, len(definitions)), series_colour(2 + number)
            found = pair.found("strain_region")[at, number]
            series += wording.forest(x, low, high, found, y, colour if name else INK, words.spaced(name))
        charts.append(
            Chart(words.capital(words.MEASURES[kind]), Axis(_POINTS, zero_line=True), zones, series)
        )
    caption = (
        "To the right is less shortening. Filled points are findings; bars are uncorrected 95 % intervals."
    )
    return Figure(f"groups-rv-zones{pair.suffix}", title, caption, on_one_scale(charts, "x"), 3)


def _point_maps(pair: PairByPlace, tested: list[int]) -> Figure:
    heart, panels = RightHeart.of(pair.results["rv"]), []
    differences, found = 100 * pair("strain_point_difference")[:, 0], pair.under_all_definitions("point")
    for at in tested:
        panels += heart.both_sides(words.capital(pair.rv_strain(at)), differences[at])
        panels += heart.both_sides("Findings only", np.where(found[at], differences[at], np.nan))
    caption = (
        f"Under the {words.spaced(pair.group.labels('definition')[0])} definition; a positive difference is "
        "less shortening. Findings are the points that differ under every definition."
    )
    title = f"Right-ventricular strain by point, {pair.title}"
    scale = Scale.centred(_POINTS, differences[tested], 99.5)
    return Figure(f"groups-rv-points{pair.suffix}", title, caption, panels, 4, scale)


def rv_picture(pair: PairByPlace, kind: int) -> Figure:
    differences = 100 * pair("strain_point_difference")[kind, 0]
    panels = RightHeart.of(pair.results["rv"]).both_sides(words.capital(pair.rv_strain(kind)), differences)
    caption = (
        f"Where it is red, {pair.name} has the higher value, which for a negative strain is less shortening."
    )
    title, scale = f"Right-ventricular strain, {pair.title}", Scale.centred(_POINTS, differences, 99.5)
    return Figure(f"groups-rv-main{pair.suffix}", title, caption, panels, 2, scale)


def lv_picture(pair: PairByPlace, shown: list[int], name: str) -> Figure:
    stem, directions = f"{pair.lv_source}_segment", pair.group.labels("direction")
    differences, found = 100 * pair(f"{stem}_difference"), pair.found(stem)
    digits = 0 if (np.abs(differences[shown]) >= 10).any() else 1
    panels = [BullsEye(directions[at].capitalize(), differences[at], digits, found[at]) for at in shown]
    title = f"Left-ventricular {pair.lv_strain}, {pair.title}"
    scale = Scale.centred(_POINTS, differences[shown])
    caption = f"The strain of {pair.name} less that of {pair.reference}; an asterisk marks a finding."
    return Figure(name + pair.suffix, title, caption, panels, len(panels), scale)


def _motion(pair: PairByPlace, tested: list[int]) -> Iterator[Block]:
    stem, directions = f"{pair.lv_source}_segment", pair.group.labels("direction")
    figure = lv_picture(pair, tested, "groups-lv")
    found, title, note = pair.found(stem), figure.title, _note(pair, pair.lv_source, tested)
    yield figure
    rows = [
        [
            directions[at].capitalize(),
            f"{segment + 1} {SEGMENT_NAMES[segment]}",
            *_cells(pair, stem, (at, segment)),
        ]
        for at, segment in np.argwhere(found)
    ]
    header = ["Strain", "Segment", *_COLUMNS]
    yield Table(f"groups-lv-table{pair.suffix}", f"{title}: the findings", header, rows, note, 2)


def _disagreement(pair: PairByPlace, tested: list[int]) -> Iterator[Block]:
    regions, names = pair.group.labels("region"), pair.group.labels("comparison")
    definitions = [at for at in tested if is_of_definitions(pair.results["uncertainty"], names[at])]
    meaningful = [at for at in tested if names[at] in meaningful_uncertainties(pair.results)]

    def places(source: str, among: Any) -> str:
        if not len(among):
            return ""
        zones, points = (pair.found(f"{source}_{level}")[among].any(axis=0) for level in ("region", "point"))
        if zones.any():
            return f"in the {words.listed(words.region(regions[at]) for at in np.flatnonzero(zones))}"
        return f"at {points.sum():,} of {points.size:,} points" if points.any() else ""

    if direct := places("direct_sd", definitions):
        yield Text(
            f"The definitions of strain disagree by a different amount {direct}. That grows with the size "
            "and the direction of the strain itself, so it need not mean that a group was tracked less well."
        )
    elif alone := places("uncertainty", [at for at in definitions if at in meaningful]):
        yield Text(
            f"The manifold uncertainty differs {alone}, but the direct SD does not. The uncertainty also "
            "follows how much a group's strain varies, so this does not show that either group is measured "
            "less reliably."
        )
    rows = []
    for at, (source, label) in product(tested, (("uncertainty", "Uncertainty"), ("direct_sd", "Direct SD"))):
        if source == "direct_sd" or at in meaningful:
            zone = int(np.nan_to_num(pair.p(f"{source}_region")[at], nan=1).argmin())
            maps, where = map(words.capital, (words.comparison(names[at]), words.region(regions[zone])))
            rows.append([maps, label, where, *_cells(pair, f"{source}_region", (at, zone), 2)])
    title = f"Disagreement between strain maps, {pair.title}"
    header = ["Maps", "By", "Clearest zone", *_COLUMNS]
    yield Table(f"groups-uncertainty{pair.suffix}", title, header, rows, _note(pair, "direct_sd", tested), 3)
