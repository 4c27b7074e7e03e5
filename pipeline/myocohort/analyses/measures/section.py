"""The measures by group. Values by different routes are different measurements, and are never pooled."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.inference.answers import effects_of, measure_findings
from myocohort.analyses.lv.strata import by_stratum
from myocohort.analyses.measures.stored import measures_of
from myocohort.arrays import BoolArray, FloatArray
from myocohort.measures.declaration import BY_TRACKING, ROUTES, Measure
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Section, Table, Text, thinning
from myocohort.outputs.charts import in_rows
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.results import Members, Results

# The longest name of a group that leaves room for three charts in a row.
_LONGEST_NAME = 12


@dataclass(frozen=True)
class MeasureByRoute:
    """`values` are NaN for the subjects of other routes. `label` names the route where that is needed."""

    measure: Measure
    label: str
    values: FloatArray

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.measure.unit})"

    def summary(self, members: Members, of: int | None = None) -> str:
        digits = self.measure.digits_near(np.nanmax(self.values))
        return words.mean_sd(self.values[members.rows], digits, of)


def by_route(results: Results, counted: BoolArray) -> Iterator[MeasureByRoute]:
    """Each measure that any of the `counted` subjects has, once for each route and each kind of tracking."""
    table = measures_of(results)
    for name, routes in zip(table["measure"].values, table["route"].values.T, strict=True):
        met = [route for route in ROUTES if (routes[counted] == route).any()]
        for route in met:
            own, tracked = routes == route, route in BY_TRACKING
            label = MEASURES[name].label + (f", from {ROUTES[route]}" if met[1:] or tracked else "")
            for kind, rows in (by_stratum(results["motion"], own, counted) if tracked else {"": own}).items():
                yield MeasureByRoute(MEASURES[name], label + kind, np.where(rows, table[name].values, np.nan))


def findings(results: Results) -> list[Text]:
    counted = results.counted
    groups, said = results.by_group(counted), []
    if len(groups) == 1 and results.table["group"][counted].nunique() > 1:
        return [
            Text("There are too many groups to describe here. The exported table `measures` has everyone.")
        ]
    for each in (each for each in by_route(results, counted) if each.measure.main):
        parts = [
            f"{each.summary(group)} {each.measure.unit}" + (f" in {group.name}" if len(groups) > 1 else "")
            for group in groups
            if np.isfinite(each.values[group.rows]).any()
        ]
        said.append(Text(f"{each.label}: {words.listed(parts)}."))
    return said


def section(results: Results) -> Section:
    table, counted = measures_of(results), results.counted
    groups, every = results.by_group(counted), list(by_route(results, counted))
    rows = [
        [
            each.heading,
            *(each.summary(group, len(group.rows)) + _range(table, each, group) for group in groups),
        ]
        for each in every
    ]
    marked = _differing(results, every)
    note = (
        f"{_note(marked)} A right-ventricular value is that of the long-axis definition, with the range of "
        "the means over all definitions in brackets."
    )
    header = ["Measure", *(each.label for each in groups)]
    by_group = Table("measures-by-group", "Measures by group", header, rows, note, 1, marked)
    return Section("measures", "All measures by group", [by_group, _missing(table, counted, every)])


def front_tables(results: Results) -> list[Table]:
    counted = results.counted
    groups, main = results.by_group(counted), _main(results)
    rows = [[each.heading, *(each.summary(group, len(group.rows)) for group in groups)] for each in main]
    header, marked = ["Measure", *(each.label for each in groups)], _differing(results, main)
    return [Table("main-measures", "The main measures", header, rows, _note(marked), 1, marked)]


def _main(results: Results) -> list[MeasureByRoute]:
    """The measures that every study reports, and those that this one names as primary."""
    primary = set(effects_of(results).query("family == 'primary measures'")["feature"])
    every = by_route(results, results.counted)
    return [each for each in every if each.measure.main or each.measure.name in primary]


def _differing(results: Results, rows: Sequence[MeasureByRoute]) -> list[int]:
    """The rows of the findings. A route by which only one group was measured has no part in them."""
    found, groups = set(measure_findings(results)["feature"]), results.by_group(results.counted)
    return [
        at
        for at, each in enumerate(rows)
        if each.measure.name in found and sum(np.isfinite(each.values[g.rows]).any() for g in groups) > 1
    ]


def _note(marked: Sequence[int]) -> str:
    text = (
        "Mean ± SD, not adjusted for site. Strain is engineering strain at end-systole, of the endocardium."
    )
    return f"{text} In the shaded rows, groups were found to differ." if marked else text


def main_figure(results: Results) -> list[Figure]:
    counted = results.counted
    charts = [
        in_rows(results, "group", each.label, f"Value ({each.measure.unit})", each.values)
        for each in _main(results)
    ]
    caption = f"A point for each subject.{thinning(int(counted.sum()))}"
    title = "The main measures, subject by subject"
    columns = 2 if results.table["group"].str.len().max() > _LONGEST_NAME else 3
    return [Figure("measures-by-subject", title, caption, charts, columns)] if charts else []


def _range(table: xr.Dataset, each: MeasureByRoute, group: Members) -> str:
    if "by_definition" not in table:
        return ""
    values = table["by_definition"].sel(measure=each.measure.name).values[group.rows]
    if not len(values := values[np.isfinite(values).all(axis=1)]):
        return ""
    means = values.mean(axis=0)
    return f" [{words.interval(means.min(), means.max(), each.measure.digits)}]"


def _missing(table: xr.Dataset, counted: BoolArray, every: Sequence[MeasureByRoute]) -> Table:
    """A ventricle that nobody has is not listed."""
    measured = {each.measure.ventricle for each in every}
    labels: dict[tuple[str, int], list[str]] = {}
    for name, reasons in zip(table["measure"].values, table["missing"].values[counted].T, strict=True):
        if MEASURES[name].ventricle in measured:
            for reason, count in Counter(filter(None, reasons.tolist())).items():
                labels.setdefault((reason, count), []).append(MEASURES[name].label)
    rows = [[words.some_of(names, 6), reason, f"{count:,}"] for (reason, count), names in labels.items()]
    return Table(
        "measures-missing", "Measures that are missing", ["Measures", "Why", "Subjects"], rows, "", 2
    )


def methods(results: Results, _: Callable[..., str]) -> Iterator[str]:
    yield (
        "Clinical measures of strain are engineering strain of the endocardium at end-systole. Volumes and "
        "mass are those of the given surfaces or contours wherever these existed."
    )
