"""The measures by group. Values by different routes are different measurements, and stand apart."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import xarray as xr

from myocohort.analyses.inference.answers import effects_of, measure_findings
from myocohort.analyses.lv.strata import by_stratum
from myocohort.analyses.measures.stored import measures_of
from myocohort.arrays import BoolArray, FloatArray
from myocohort.measures.declaration import BY_TRACKING, ROUTES, Measure
from myocohort.measures.registry import MEASURES, leading
from myocohort.outputs import words
from myocohort.outputs.blocks import Section, Table, Text, thinning
from myocohort.outputs.charts import in_rows
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.report.summary import front_page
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
    for each in _main(results):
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
    note = ""
    if any("[" in cell for row in rows for cell in row[1:]):
        note = (
            " A right-ventricular value is that of the long-axis definition, with the range of the means "
            "over all definitions in brackets."
        )
    if len(leading(names := {each.measure.name for each in every if each.measure.unit == "%"})) < len(names):
        note += " A wall thickens inward, so its endocardium shortens more than its middle does."
    by_group = _table(results, "measures-by-group", "Measures by group", every, rows, note)
    return Section("measures", "All measures by group", [by_group, _missing(table, counted, every)])


def front_tables(results: Results) -> list[Table]:
    groups, shown = (
        results.by_group(results.counted),
        _with_corrected(results, _main(results, _named(results))),
    )
    rows = [[each.heading, *(each.summary(group, len(group.rows)) for group in groups)] for each in shown]
    return [_table(results, "main-measures", "The main measures", shown, rows)]


def _with_corrected(results: Results, shown: Sequence[MeasureByRoute]) -> list[MeasureByRoute]:
    """Readers correct the hardest of the automatic contours, so the rest alone would misdescribe a group."""
    table, found = measures_of(results), []
    for name, own in groupby(shown, lambda each: each.measure.name):
        apart, routes = list(own), set(table["route"].sel(measure=name).values[results.counted])
        if len(apart) > 1 and "automatic" in routes and "meshes" not in routes:
            label = f"{MEASURES[name].label}, from all cines"
            found.append(MeasureByRoute(MEASURES[name], label, table[name].values))
        found += apart
    return found


def _main(results: Results, also: Collection[str] = ()) -> list[MeasureByRoute]:
    """The measures that every study reports, and those that this one names as primary.

    One of the former gives way where most of its subjects have the measure that it yields to.
    """
    table = measures_of(results)
    wanted = {*also, *effects_of(results).query("family == 'primary measures'")["feature"]}

    def leads(each: MeasureByRoute) -> bool:
        better, own = each.measure.yields_to, np.isfinite(each.values) & results.counted
        return each.measure.main and not (better and np.isfinite(table[better].values[own]).mean() > 0.5)

    return [each for each in by_route(results, results.counted) if each.measure.name in wanted or leads(each)]


def _named(results: Results) -> set[str]:
    """The measures in the front page's answers, whichever analysis words them."""
    names = {each.label: name for name, each in MEASURES.items()}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    said = " ".join(each.text.text for each in front_page(results).answers)
    return {names[label] for label in re.findall(longest_first, said)}


def _table(
    results: Results,
    name: str,
    title: str,
    shown: Sequence[MeasureByRoute],
    rows: Sequence[Sequence[str]],
    more: str = "",
) -> Table:
    """A finding against the reference marks its group's cell, in each route by which both were measured."""
    groups, found = results.by_group(results.counted), measure_findings(results)
    columns, marked = {each.name: at for at, each in enumerate(groups)}, set()
    for row, each in enumerate(shown):
        measured = {group.name for group in groups if np.isfinite(each.values[group.rows]).any()}
        own = found[(found["feature"] == each.measure.name) & (found["reference"] == results.reference)]
        if results.reference in measured:
            marked |= {(row, 1 + columns[group]) for group in own["group"] if group in measured}
    note = "Mean ± SD" + (", not adjusted for site." if results.table["site"].nunique() > 1 else ".")
    if any(each.measure.curve for each in shown):
        note += " Strain is engineering strain at end-systole."
    if marked:
        note += f" A shaded value was found to differ from that of {results.reference}."
    header = ["Measure", *(each.label for each in groups)]
    return Table(name, title, header, rows, note + more, marked_cells=marked)


def main_figure(results: Results) -> list[Figure]:
    counted = results.counted
    charts = [
        in_rows(results, "group", each.label, f"Value ({each.measure.unit})", each.values)
        for each in _main(results)
    ]
    caption = f"A point for each subject.{thinning(int(counted.sum()))}"
    if (~counted & ~results.table["excluded"]).any():
        caption += " A later visit or a repeat reading has none, but is ringed at its value when chosen."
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
