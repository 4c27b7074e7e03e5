"""From an outcome's settings and the table to arrays, and the mistakes that are met on the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.quantities import measure_faults, measure_names, route_term
from myocohort.analyses.wording import adjusted_for
from myocohort.arrays import FloatArray, IntArray, Values
from myocohort.cohort.columns import (
    Covariates,
    as_text,
    cell,
    column_faults,
    column_names,
    distinct_values,
    value_for_yes,
)
from myocohort.cohort.settings import OutcomeSettings, OutcomesSettings
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import column_name, known_spelling
from myocohort.inputs.table.numbers import number
from myocohort.outputs import words
from myocohort.statistics.outcome_models import ModelKind, Outcome


@dataclass(frozen=True)
class OutcomeRoster:
    """The subjects who count and have no empty cell in the outcome's columns.

    `rows` are their places in the table. No `measures` means all. `described` is what the store says of it.
    """

    rows: IntArray
    outcome: Outcome
    sites: NDArray[Any]
    covariates: FloatArray
    covariate_names: list[str]
    measures: list[str]
    described: Values

    @classmethod
    def of(cls, settings: OutcomeSettings, table: Sequence[Subject], order: Sequence[int]) -> "OutcomeRoster":
        """`order` has all rows of the table, as they are drawn."""
        column, time = column_name(settings.column), column_name(settings.time or "")
        adjusted = [name for name in column_names(settings.covariates) if name != "site"]
        needed = [name for name in (column, time, *adjusted) if name]
        counted = [row for row in order if table[row].counted]
        rows = [row for row in counted if all(cell(table[row], name) is not None for name in needed)]
        subjects, event = [table[row] for row in rows], _event(settings, table)
        cells = [value for each in subjects if (value := cell(each, column)) is not None]
        model: ModelKind = "cox" if time else "logistic" if event else "linear"
        outcome = Outcome(
            model,
            np.array([as_text(value) == event for value in cells] if event else cells, float),
            np.array([cell(each, time) if time else np.nan for each in subjects], float),
        )
        sites = np.array([each.site or "" for each in subjects], str)
        described: Values = {
            "model": model,
            "column": column,
            "event": event,
            "time_column": time,
            "incomplete": len(counted) - len(rows),
        }
        covariates, measures = Covariates.of(subjects, adjusted).values, measure_names(settings.measures)
        return cls(np.array(rows, np.int64), outcome, sites, covariates, adjusted, measures, described)

    def adjustment(self, routes: NDArray[Any]) -> str:
        """`routes` is (subject, measure). A Cox model has no term for a site, but a baseline hazard."""
        strata = ["site"] * (len(set(self.sites)) > 1) + route_term(routes.T)
        if self.outcome.model != "cox" or not strata:
            return adjusted_for(strata + self.covariate_names)
        rest = f", {adjusted_for(self.covariate_names)}" if self.covariate_names else ""
        return f"stratified by {words.listed(strata)}{rest}"


def faults(study: Study) -> Iterator[InputError]:
    for name, settings in study.settings.of(OutcomesSettings).root.items():
        where, table = f"[outcomes.{name}]", study.subjects
        column, times = column_name(settings.column), column_names([settings.time] if settings.time else [])
        covariates = [name for name in column_names(settings.covariates) if name != "site"]
        yield from measure_faults(f"{where} measures", settings.measures)
        yield from column_faults(where, covariates, table)
        yield from column_faults(where, times, table, "number")
        named = [column, *times, *covariates]
        for twice in dict.fromkeys(each for each in named if named.count(each) > 1):
            problem = f"{where}: the column {twice!r} is named twice."
            yield InputError(problem, "It is the outcome, its time or a covariate.", "unusable column")
        for each, time in ((each, cell(each, time)) for time in times for each in table if each.counted):
            if isinstance(time, float) and time < 0:
                problem = f"{where}: subject {each.name} has the time {time:g}."
                yield InputError(problem, "Correct it, or leave it empty if it is unknown.", "negative time")
        unusable = list(column_faults(where, [column], table, "number or two values"))
        yield from unusable
        try:
            if not unusable:
                _event(settings, table)
        except InputError as fault:
            yield fault.at(where)


def _event(settings: OutcomeSettings, table: Sequence[Subject]) -> str:
    """The value that counts, as the table spells it; empty for an outcome of numbers."""
    column, typed = column_name(settings.column), settings.event
    values = distinct_values(table, column)
    are_numbers = not any(isinstance(cell(each, column), str) for each in table)
    if len(values) > 2:
        if typed is None and not settings.time:
            return ""
        raise InputError(
            f"the column {column!r} has {len(values)} values, and an event needs two.",
            "Give a column that says only whether the event happened, or remove `event` and `time`.",
            "unclear event",
        )
    if typed is None:
        if yes := value_for_yes(values):
            return yes
        if are_numbers and len(values) == 1 and not settings.time:
            return ""
        problem = f"it is not plain which value of {column!r} is the event."
    else:
        as_number = number(typed) if are_numbers else None
        found = known_spelling(column, typed if as_number is None else as_text(as_number), values)
        if found or (value_for_yes([typed]) == typed and (found := value_for_yes(values))):
            return found
        problem = f"no subject has the event {typed!r} in the column {column!r}."
    choices = " or ".join(f'event = "{value}"' for value in values)
    raise InputError(problem, f"Write {choices}.", "unclear event")
