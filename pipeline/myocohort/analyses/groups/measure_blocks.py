"""The table and the forest plot of the measures in one pair of groups."""

from collections.abc import Iterator

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.groups.stored_pairs import PairByMeasure
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Table
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, on_one_scale
from myocohort.statistics.comparison import NO_VALUES, TESTED


def measure_blocks(pair: PairByMeasure) -> Iterator[Block]:
    order = np.argsort(~pair("primary"), kind="stable")
    if len(tested := order[pair("verdict")[order] == TESTED]):
        yield forest(pair, tested.tolist(), "groups-measures")
        yield _table(pair, tested.tolist())
    if TESTED in (verdicts := pair.verdicts):
        expected = [at for at in order if verdicts[at] not in (TESTED, NO_VALUES) and not pair("primary")[at]]
        lacking = {pair.measures[at].label: verdicts[at] for at in expected}
        yield from wording.untested("Not tested in", lacking)


def _table(pair: PairByMeasure, tested: list[int]) -> Table:
    numbers = np.column_stack([pair(name) for name in ("difference", "low", "high", "p", "corrected_p")])
    rows = []
    for at in tested:
        measure = pair.measures[at]
        row = [measure.heading, "primary" if pair("primary")[at] else "other measures"]
        for group in (pair.name, pair.reference):
            mean, sd = (words.number(pair(name, group=group)[at], measure.digits) for name in ("mean", "sd"))
            row.append(f"{mean} ± {sd} (n = {pair('subjects', group=group)[at]:,})")
        rows.append(row + wording.cells_of_test(numbers[at], measure.digits, pair.group.attrs["alpha"]))
    header = ["Measure", "Family", pair.name, pair.reference, "Difference (95 % interval)", *wording.TEST]
    note = (
        "Mean ± SD, after removing any offset between routes or sources of meshes, so they can differ from "
        "those of other tables. The difference is adjusted further, and need not be that of the means."
    )
    name, title = f"groups-measures-table{pair.suffix}", f"Measures, {pair.title}"
    return wording.table_of_tests(name, title, header, rows, note, 2)


def forest(pair: PairByMeasure, shown: list[int], name: str) -> Figure:
    """Many measures get a panel for each ventricle."""
    parts = [shown]
    if len(shown) > wording.MOST_IN_A_PICTURE:
        parts = [[at for at in shown if pair.measures[at].ventricle == side] for side in ("lv", "rv")]
    charts = []
    for own in filter(None, parts):
        x, low, high = (pair(f"effect_size{end}")[own] for end in ("", "_low", "_high"))
        labels = Axis("", [pair.measures[at].label for at in own])
        series = wording.forest(x, low, high, pair("finding")[own])
        charts.append(Chart("", Axis("Difference in SDs (Hedges' g)", zero_line=True), labels, series))
    caption = (
        f"To the right, {pair.name} has the higher value, which for a negative strain is less shortening. "
        "Filled points are findings, and bars are uncorrected 95 % intervals."
    )
    return Figure(
        name + pair.suffix, f"Measures, {pair.title}", caption, on_one_scale(charts, "x"), len(charts)
    )
