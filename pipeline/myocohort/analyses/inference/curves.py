"""The subjects behind an effect: curves of survival, ROC curves, and a line for each person's visits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from myocohort.analyses.inference import figures, wording
from myocohort.analyses.inference.answers import Answer, visit_name
from myocohort.analyses.inference.testing import discrimination, with_a_value
from myocohort.analyses.inference.variables import EFFECTS
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.cohort.design import (
    COUNTED,
    NO_GROUP,
    VISIT,
    ModelDesign,
    in_drawing_order,
    is_value,
    table_of,
)
from myocohort.cohort.features import measure_features
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Table
from myocohort.outputs.figures.colours import GREY, STRONG, WEAK, series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, Series
from myocohort.outputs.results import spread_over
from myocohort.statistics.discrimination import FALSE_POSITIVE_RATES
from myocohort.statistics.effects import Sample
from myocohort.statistics.survival import cumulative_incidence, tertiles

_MOST_STEPS, _MOST_LINES = 400, 150


def main_figure(answer: Answer) -> Figure:
    """The one picture beside a finding in the measures."""
    names = answer.named["feature"].tolist()
    if answer.question.model == "cox":
        return survival(answer, names[:1], "main")
    if answer.question.model == "logistic":
        return roc_curves(answer, "main")
    if answer.question.method == "change":
        return lines(answer, names[:1], "main")
    return figures.measures(answer, answer.measures.query("found")[: figures.MOST_IN_A_PICTURE], "main")


def shown(answer: Answer) -> list[str]:
    """The measures that get curves: the findings, or without any the main measures."""
    return (answer.named if len(answer.named) else answer.measures[:3])["feature"].tolist()


def _modelled(
    answer: Answer, names: Sequence[str]
) -> Iterator[tuple[FloatArray, IntArray, Sample, pd.DataFrame]]:
    """For each measure, its values and strata, and the model's subjects with their rows of the table."""
    results = answer.results
    rv, motion = (group.dataset if (group := results.get(name)) else None for name in ("rv", "motion"))
    subjects = in_drawing_order(results["subjects"].dataset, results["measures"].dataset)
    features = measure_features(results["measures"].dataset, rv, motion)
    features, table = features.sel(subject=subjects["subject"].values.tolist()), table_of(subjects)
    design = ModelDesign.of(table, answer.question)
    for name in names:
        *found, rows = with_a_value(features.isel(feature=features["feature"].values == name), design)
        yield *found, table.iloc[rows]  # type: ignore[misc]


@dataclass(frozen=True)
class Third:
    """The subjects in one third of a measure. Its `number` is 1 for the lowest values."""

    measure: str
    number: int
    times: FloatArray
    events: FloatArray
    competing: BoolArray

    @property
    def label(self) -> str:
        is_strain = wording.comparative(self.measure, 1) == "weaker"
        names = ("strongest", "middle", "weakest") if is_strain else ("lowest", "middle", "highest")
        return f"{names[self.number - 1]} third"

    def at_risk(self, times: FloatArray) -> list[int]:
        return (len(self.times) - np.searchsorted(np.sort(self.times), times)).tolist()

    def incidence(self) -> tuple[FloatArray, FloatArray]:
        """Without competing events, this is one less the Kaplan-Meier estimate."""
        return cumulative_incidence(self.times, self.events, self.competing)


def thirds(answer: Answer, names: Sequence[str]) -> Iterator[Third]:
    term = answer.question.tested
    for name, (values, strata, sample, table) in zip(names, _modelled(answer, names), strict=True):
        third, competing = tertiles(values, strata), is_value(table[term.column], term.competing) == 1
        for number in np.unique(third).tolist():
            own = third == number
            yield Third(name, number, sample.times[own], sample.column[own], competing[own])


def survival(answer: Answer, names: Sequence[str], part: str) -> Figure:
    """The third at the highest risk is red."""
    term, series = answer.question.tested, dict[str, list[Series]]()
    ratios, reds = answer.measures.set_index("feature")["estimate"], {}
    for third in thirds(answer, names):
        times, share = third.incidence()
        kept = spread_over(np.arange(len(times)), _MOST_STEPS)
        x, y = np.r_[0, times[kept].repeat(2)], 100 * np.r_[0, share[kept]].repeat(2)[:-1]
        rank = third.number - 1 if ratios[third.measure] > 1 else 3 - third.number
        # Panels share one legend, and differ in which third is red.
        label = third.label if len(names) == 1 else ""
        if rank == 2 and not label:
            reds[third.measure] = f" (red: {third.label})"
        line = Series("line", x, y if term.competing else 100 - y, (STRONG, GREY, WEAK)[rank], label)
        series.setdefault(third.measure, []).append(line)
    x_axis = Axis(f"Time ({words.spaced(term.time)})")
    y_axis = Axis("Had the event (%)" if term.competing else "Free of the event (%)", limits=(0, 103))
    charts = [Chart(MEASURES[n].label + reds.get(n, ""), x_axis, y_axis, own) for n, own in series.items()]
    how = "Cumulative incidence" if term.competing else "Kaplan-Meier curves"
    where = " within each site" if len(answer.by_site) else ""
    plain = ", not adjusted for covariates" if answer.question.adjust_for else ""
    caption = f"{how} for the thirds of a measure{where}{plain}."
    if term.competing:
        caption += f" Where {term.column} is {' or '.join(term.competing)}, another event competes."
    return Figure(answer.name(part), f"{words.capital(answer.what)} over time", caption, charts, len(charts))


def numbers_at_risk(answer: Answer) -> Table:
    every = list(thirds(answer, shown(answer)))
    longest = max(third.times.max() for third in every) or 1
    marks = np.arange(0, longest, float(f"{longest / 5:.1g}"))
    rows = [
        [
            MEASURES[each.measure].label,
            each.label,
            *map("{:,.0f}".format, [each.events.sum(), *each.at_risk(marks)]),
        ]
        for each in every
    ]
    header = ["Measure", "Third", "Events", *(f"{mark:,.10g}" for mark in marks)]
    title = f"Numbers at risk of {answer.what}, by {words.spaced(answer.question.tested.time)}"
    return Table(answer.name("at-risk"), title, header, rows, "", 2)


def sensitivities(answer: Answer, names: Sequence[str]) -> Iterator[tuple[float, FloatArray]]:
    """For each measure, its AUC and its sensitivity at `FALSE_POSITIVE_RATES`."""
    seed = answer.results[EFFECTS.name].attrs["seed"]
    return (
        discrimination(values, strata, sample, seed) for values, strata, sample, _ in _modelled(answer, names)
    )


def roc_curves(answer: Answer, part: str) -> Figure:
    names, series = shown(answer), [Series("dashed", [0, 100], [0, 100], GREY)]
    for at, (area, sensitivity) in enumerate(sensitivities(answer, names)):
        x, y = (100 * np.r_[0, each] for each in (FALSE_POSITIVE_RATES, sensitivity))
        label = f"{MEASURES[names[at]].label}, AUC {words.number(area, 2)}"
        series.append(Series("line", x, y, series_colour(2 + at), label))
    axes = [Axis(f"{name} (%)", limits=(-2, 102)) for name in ("False positives", "Sensitivity")]
    caption = (
        f"Each measure{' with the covariates' if answer.question.adjust_for else ''}, cross-validated"
        f"{' within sites' if len(answer.by_site) else ''}. The best of many is flattered by being chosen."
    )
    chart = Chart("", axes[0], axes[1], series)
    return Figure(answer.name(part), f"ROC curves for {answer.what}", caption, [chart], 1)


def lines(answer: Answer, names: Sequence[str], part: str) -> Figure:
    """A panel for each measure, with a line for each person of the group who has both visits."""
    results, question = answer.results, answer.question
    design, charts = ModelDesign.of(table_of(results["subjects"].dataset), question), []
    people = np.c_[design.first, design.rows][spread_over(np.arange(len(design.rows)), _MOST_LINES)]
    groups = results.split("group", np.ones(len(results.table), bool))
    colour = series_colour(next((each.colour for each in groups if each.name == question.among), 0))
    visits = Axis("", [visit_name(each) for each in (question.tested.reference, question.visit)])
    for name in names:
        values = results["measures"](name)
        rows = people[np.isfinite(values[people]).all(axis=1)]
        x, y = np.tile([0, 1, np.nan], (len(rows), 1)), np.c_[values[rows], np.full(len(rows), np.nan)]
        series = [
            Series("faint", x.ravel(), y.ravel(), colour),
            Series("points", x[:, :2].ravel(), y[:, :2].ravel(), colour, names=results.names(rows.ravel())),
        ]
        charts.append(Chart("", visits, Axis(MEASURES[name].heading), series))
    caption = f"A line for each person{f', up to {_MOST_LINES}' if len(design.rows) > _MOST_LINES else ''}."
    return Figure(answer.name(part), f"Each person, {answer.title}", caption, charts, len(charts))


def attendance(answers: Sequence[Answer]) -> Table:
    results = answers[0].results
    table, measures = table_of(results["subjects"].dataset), results["measures"]
    measured = (measures("route") != "").any(axis=1)[table[VISIT].notna()]
    table = table[table[VISIT].notna()]
    groups = table[table[COUNTED]].set_index("participant")["group"]
    groups = groups.fillna(NO_GROUP if groups.notna().any() else "all")
    later = list(dict.fromkeys(each.question.visit for each in answers))[::-1]
    visits = [*(name for name in table[VISIT].unique() if name not in later), *later]
    seen = pd.crosstab(table["participant"].map(groups)[measured], table[VISIT][measured])
    seen, people = seen.reindex(columns=visits, fill_value=0), groups.value_counts()
    rows = [
        [name, f"{people[name]:,}", *(f"{n:,} ({people[name] - n:,} missing)" for n in counts)]
        for name, *counts in seen.itertuples()
    ]
    header = ["Group", "People", *(words.capital(visit_name(name)) for name in visits)]
    note = "A change is known only of those who came back, and they may differ from those who did not."
    return Table("visits-attendance", "Who was measured at each visit", header, rows, note)
