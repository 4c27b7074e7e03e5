"""Forest plots, Kaplan-Meier curves and ROC curves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.outcomes.stored_outcomes import StoredOutcome
from myocohort.arrays import FloatArray
from myocohort.outputs import words
from myocohort.outputs.blocks import Table
from myocohort.outputs.figures.colours import GREY, series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, Series
from myocohort.outputs.results import spread_over
from myocohort.statistics.survival import kaplan_meier

_MOST_STEPS = 400


@dataclass(frozen=True)
class Third:
    """The subjects in one third of a measure, with their `times` and `events`.

    `number` is as stored. `rank` counts from the lowest value, or from the weakest strain.
    """

    number: int
    rank: int
    label: str
    times: FloatArray
    events: FloatArray

    def at_risk(self, times: FloatArray) -> list[int]:
        return (len(self.times) - np.searchsorted(np.sort(self.times), times)).tolist()


def thirds(outcome: StoredOutcome, at: int) -> Iterator[Third]:
    is_strain = sum(outcome.measure(at).plausible) < 0
    labels = ("weakest", "middle", "strongest") if is_strain else ("lowest", "middle", "highest")
    for rank, label in enumerate(labels):
        number = 3 - rank if is_strain else 1 + rank
        if (own := outcome("tertile")[:, at] == number).any():
            yield Third(number, rank, f"{label} third", outcome("time")[own], outcome("observed")[own])


def main_figure(outcome: StoredOutcome) -> Figure:
    """The one picture of an outcome's finding."""
    if outcome.model == "cox":
        return survival_figure(outcome, outcome.shown[:1], "outcome-main")
    if outcome.model == "logistic":
        return roc_figure(outcome)
    return forest(outcome, outcome.found[: wording.MOST_IN_A_PICTURE], "outcome-main")


def forest(outcome: StoredOutcome, shown: list[int], name: str) -> Figure:
    x, low, high = (outcome(each)[shown] for each in ("estimate", "low", "high"))
    axis = Axis(outcome.per_sd, zero_line=True, ratio=outcome.model != "linear")
    labels = Axis("", [outcome.measure(at).label for at in shown])
    chart = Chart("", axis, labels, wording.forest(x, low, high, outcome("finding")[shown]))
    caption = "Filled points are findings; bars are uncorrected 95 % intervals."
    return Figure(name + outcome.suffix, f"Measures against {outcome.name}", caption, [chart], 1)


def survival_figure(outcome: StoredOutcome, shown: list[int], name: str) -> Figure:
    charts, x_axis = [], Axis(f"Time ({words.spaced(outcome.text('time_column'))})")
    for at in shown:
        series = []
        for third in thirds(outcome, at):
            times, free = kaplan_meier(third.times, third.events)
            kept = spread_over(np.arange(len(times)), _MOST_STEPS)
            x, y = np.r_[0, times[kept].repeat(2)], np.r_[1, free[kept]].repeat(2)[:-1]
            series.append(Series("line", x, 100 * y, series_colour(2 + third.rank), third.label))
        charts.append(
            Chart(outcome.measure(at).label, x_axis, Axis("Free of the event (%)", limits=(0, 103)), series)
        )
    caption = "Kaplan-Meier curves for the thirds of a measure within each site, not adjusted for covariates."
    return Figure(
        name + outcome.suffix, f"{words.capital(outcome.name)} over time", caption, charts, len(charts)
    )


def numbers_at_risk(outcome: StoredOutcome) -> Table:
    longest = np.nanmax(outcome("time")) or 1
    marks = np.arange(0, longest, float(f"{longest / 5:.1g}"))
    rows = [
        [
            outcome.measure(at).label,
            third.label,
            *map("{:,.0f}".format, [third.events.sum(), *third.at_risk(marks)]),
        ]
        for at in outcome.shown
        for third in thirds(outcome, at)
    ]
    header = ["Measure", "Third", "Events", *(f"{mark:,.10g}" for mark in marks)]
    title = f"Numbers at risk of {outcome.name}, by {words.spaced(outcome.text('time_column'))}"
    return Table(f"outcome-at-risk{outcome.suffix}", title, header, rows, "", 2)


def roc_figure(outcome: StoredOutcome) -> Figure:
    rates, series = 100 * outcome.group("false_positive_rate"), [Series("dashed", [0, 100], [0, 100], GREY)]
    for number, at in enumerate(outcome.shown):
        label = f"{outcome.measure(at).label}, AUC {words.number(outcome('auc')[at], 2)}"
        sensitivity = 100 * outcome("sensitivity")[at]
        series.append(
            Series("line", np.r_[0, rates], np.r_[0, sensitivity], series_colour(2 + number), label)
        )
    x, y = (Axis(f"{name} (%)", limits=(-2, 102)) for name in ("False positives", "Sensitivity"))
    caption = (
        "Each measure with the covariates, cross-validated and within sites; the best of many is flattered "
        "by being chosen."
    )
    title = f"ROC curves for {outcome.name}"
    return Figure(f"outcome-roc{outcome.suffix}", title, caption, [Chart("", x, y, series)], 1)
