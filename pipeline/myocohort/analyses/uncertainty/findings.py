"""Where strain maps of one heart disagree, from the direct SD, and which hearts to look at."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from myocohort.analyses.inference.answers import answers
from myocohort.analyses.inference.wording import label
from myocohort.analyses.rv.heart import RightHeart
from myocohort.analyses.uncertainty.variables import READINGS, UNCERTAINTY
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.cohort.question import Kind, Topic
from myocohort.outputs import words
from myocohort.outputs.blocks import Table, Text
from myocohort.outputs.figures.colours import Scale
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.strain.regions import WHOLES
from myocohort.uncertainty.disagreement import (
    EXCESS_OF_DEFINITIONS,
    EXCESS_OF_READINGS,
    EXCESS_WITH_THE_MANIFOLD,
    FAR,
    standing_out,
)
from myocohort.uncertainty.floor import above_floor

UNIT = "SD of strain (%)"

_KINDS: tuple[Kind, ...] = ("measure", "zone")


@dataclass(frozen=True)
class Disagreement:
    """One comparison of a group. `between` names what disagrees, such as "definitions" or "readers"."""

    results: Results
    group: Stored
    comparison: str
    between: str
    strain: str
    least_excess: float

    def __call__(self, name: str) -> FloatArray:
        return self.group(name, comparison=self.comparison)

    @cached_property
    def usual(self) -> BoolArray:
        """Whose values are summarised."""
        if self.group.name == UNCERTAINTY.name:
            return self.group("in_model")
        return np.asarray(np.isfinite(self("regional_direct_sd")[:, 0]))

    @property
    def zones(self) -> list[str]:
        return [words.spaced(name) for name in self.group.labels("region")[len(WHOLES) :]]

    @cached_property
    def uncertainty(self) -> FloatArray | None:
        """Each heart's mean, unless it is mostly floor."""
        return (
            self("regional_uncertainty")[:, 0] if self.comparison in above_floor(self.group.dataset) else None
        )

    @cached_property
    def standing_out(self) -> BoolArray:
        """(subject, zone)."""
        return standing_out(
            self("regional_direct_sd")[:, len(WHOLES) :], self.uncertainty, self.usual, self.least_excess
        )

    @property
    def hearts(self) -> list[tuple[int, int]]:
        """The row and the zone of each heart that stands out, the worst first."""
        rows, zones = np.nonzero(self.standing_out)
        order = np.argsort(-self("regional_direct_sd")[rows, len(WHOLES) + zones], kind="stable")
        return list(zip(rows[order].tolist(), zones[order].tolist(), strict=True))

    def where(self) -> str:
        whole, *_ = means = 100 * self("regional_direct_sd")[self.usual].mean(axis=0)
        by_zone = means[len(WHOLES) :]
        return (
            f"The {self.between} of RV {self.strain} strain disagree most in the "
            f"{self.zones[by_zone.argmax()]}: an SD of {words.number(by_zone.max())} points, against "
            f"{words.number(whole)} over the whole ventricle."
        )

    def which(self) -> str:
        if not self.hearts:
            return ""
        rows: IntArray = np.array(self.hearts)[:, 0]
        counts = self.standing_out.sum(axis=0)
        where = f"{'' if counts.max() == len(rows) else 'most often '}in the {self.zones[counts.argmax()]}"
        return (
            f"In {words.counted(len(rows), 'heart')} they disagree far more than usual, {where}: look at "
            f"{words.some_of(self.results.names(rows), 3)}."
        )

    def picture(self) -> Figure:
        heart, values = RightHeart.of(self.results["rv"]), 100 * self("mean_direct_sd")
        panels = [heart.seen(words.capital(side), side, values) for side in heart.views]
        caption = f"The SD between the {self.between} of one heart, as a mean of {self.usual.sum():,} hearts."
        title, scale = f"Where the {self.between} disagree", Scale.from_zero(UNIT, values, 95)
        return Figure(f"{self.between}-where", title, caption, panels, 2, scale)

    def table(self) -> Table:
        direct = 100 * self("regional_direct_sd")[:, len(WHOLES) :]
        medians = np.median(direct[self.usual], axis=0)
        header = ["Heart", "Zone", "Direct SD there (%)", "Median of all (%)"]
        rows = [
            [
                *self.results.names(np.array([row])),
                self.zones[at],
                *map(words.number, (direct[row, at], medians[at])),
            ]
            for row, at in self.hearts
        ]
        least = 100 * self.least_excess
        note = f"A zone's direct SD is over the median by {FAR} robust SDs and by {least:g} points"
        if self.uncertainty is not None:
            header.append("Uncertainty (times the median)")
            for cells, (row, _) in zip(rows, self.hearts, strict=True):
                cells.append(words.number(self.uncertainty[row] / np.median(self.uncertainty[self.usual])))
            note += f", or by {100 * EXCESS_WITH_THE_MANIFOLD:g} if the heart's uncertainty stands out as far"
        title = f"Hearts in which the {self.between} disagree far more than usual"
        return Table.listing(f"{self.between}-hearts", title, header, rows, f"{note}.", 2)


def maps_of(group: Stored, comparison: str) -> list[list[str]]:
    """Each one's measure and definition."""
    return [name.split("/") for name in group("descriptor_name", comparison=comparison).tolist() if name]


def is_of_definitions(group: Stored, comparison: str) -> bool:
    """Only then is disagreement a matter of reliability: two different strains are expected to differ."""
    return len({measure for measure, _ in maps_of(group, comparison)}) == 1


def main_comparison(group: Stored) -> str:
    return max(
        group.labels("comparison"),
        key=lambda name: (is_of_definitions(group, name), len(maps_of(group, name))),
    )


def disagreements(results: Results) -> Iterator[Disagreement]:
    """Between the definitions, then between each kind of second reading and the first."""
    if (group := results.get(UNCERTAINTY.name)) and is_of_definitions(group, main := main_comparison(group)):
        strain = maps_of(group, main)[0][0].removesuffix("_engineering")
        yield Disagreement(results, group, main, "definitions", words.spaced(strain), EXCESS_OF_DEFINITIONS)
    if group := results.get(READINGS.name):
        for name in group.labels("comparison"):
            yield Disagreement(results, group, name, name, "longitudinal", EXCESS_OF_READINGS)


def _by_definition(results: Results) -> pd.DataFrame:
    """The findings under any definition of strain, in measures and zones, with the `title` of each one's
    question, and how many definitions it is `holding` under."""
    rows = [
        answer.of(kind).assign(title=answer.title)
        for topic in get_args(Topic)
        for answer in answers(results, topic)
        for kind in _KINDS
    ]
    return pd.concat(rows).query("definitions > 1 and holding > 0") if rows else pd.DataFrame()


def _holding(results: Results) -> str:
    if not len(rows := _by_definition(results)) or not len(found := rows[rows["found"]]):
        return ""
    count, holding = len(found), int(found["under_all_definitions"].sum())
    if count == 1:
        return (
            f"The one finding on RV strain {'holds' if holding else 'does not hold'} under every definition."
        )
    some = "all" if holding == count else holding
    return f"Of {count} findings on RV strain, {some} hold under every definition."


def fragile_findings(results: Results) -> Table:
    rows = [
        [
            words.capital(row.title),
            label(results, row.feature),
            words.spaced(row.place) or "whole ventricle",
            "yes" if row.found else "no",
            f"{row.holding} of {row.definitions}",
        ]
        for row in _by_definition(results).itertuples()
        if not row.under_all_definitions
    ]
    header = ["Question", "Of", "Where", "Reported", "Holds under"]
    note = (
        "What is reported is the result under the first definition. All other findings hold under every one."
    )
    return Table.listing("fragile-findings", "Findings that depend on the definition", header, rows, note, 4)


def findings(results: Results) -> Iterator[Text]:
    for each in disagreements(results):
        holding = _holding(results) if each.group.name == UNCERTAINTY.name else ""
        brief = " ".join(filter(None, (each.where(), each.which(), holding)))
        yield Text(
            brief if each.hearts else f"{brief} In no heart is the disagreement unusual.",
            picture=each.picture,
            brief=brief,
            asked=each.group.name == READINGS.name,
        )
    if (group := results.get(UNCERTAINTY.name)) and above_floor(group.dataset):
        if change := group.attrs.get("training_change"):
            yield Text(change, "caution")
        if len(rows := np.flatnonzero(group("outside"))):
            names = words.some_of(results.names(rows), 3)
            yield Text(
                f"The uncertainty says little about {names}: no training subject is like them.", "caution"
            )
