"""Table 1, as journals print it: variables in rows, and groups in columns."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.measures.section import by_route
from myocohort.analyses.subjects.settings import TableOneSettings
from myocohort.arrays import FloatArray
from myocohort.cohort.columns import as_text, column_faults, column_names
from myocohort.cohort.settings import MOST_GROUPS, GroupsSettings
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Table
from myocohort.outputs.results import Members, Results
from myocohort.outputs.tidy import Tidy

_LABELS = {
    "age": "Age (years)",
    "bsa": "Body surface area (m²)",
    "height": "Height (cm)",
    "height_cm": "Height (cm)",
    "weight": "Weight (kg)",
    "weight_kg": "Weight (kg)",
}
_USUAL = ("age", "sex", "height", "height_cm", "weight", "weight_kg", "bsa", "site")
_MOST_GRADES, _MOST_LISTED = 5, 12
_SKEWED = 1.0
_FORMS = {
    "±": "mean ± SD",
    "[": "median [quartiles] where the values are skewed",
    "%)": "number (share of those with a value)",
}


def faults(study: Study) -> Iterator[InputError]:
    rows = column_names(study.settings.of(TableOneSettings).rows)
    yield from column_faults("[table_one]", [name for name in rows if name not in MEASURES], study.subjects)


def table_one(results: Results) -> Table:
    groups = _groups(results)
    rows = list(_rows(results, groups))
    cells = " ".join(cell for row in rows for cell in row[1:])
    forms = "; ".join(meaning for mark, meaning in _FORMS.items() if mark in cells)
    note = f"{words.capital(forms)}. " if forms else ""
    note += "Each person counts once, also if set aside from an analysis."
    header = ["", *(each.label for each in groups)]
    return Table("table-one", "Characteristics of the subjects", header, rows, note)


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    groups = _groups(results)
    cells = [
        (label, each.name, len(each.rows), text)
        for label, *texts in _rows(results, groups)
        for each, text in zip(groups, texts, strict=True)
    ]
    meanings = {"variable": "The row", "group": "The group", "n": "Its size", "summary": "As in the report"}
    yield "table_one", Tidy.of_rows("Table 1 of the report, with a row for each cell", meanings, cells)


def _groups(results: Results) -> list[Members]:
    counted = results.counted
    if 0 < len(set(results.table["group"][counted]) - {""}) <= MOST_GROUPS:
        return results.split("group", counted)
    return [Members("All", np.flatnonzero(counted), 0)] if counted.any() else []


def _rows(results: Results, groups: Sequence[Members]) -> Iterator[list[str]]:
    counted = results.counted
    chosen = results.settings_of(TableOneSettings).rows
    covariates = results.settings_of(GroupsSettings).covariates
    for name in column_names(chosen or [*_USUAL, *covariates]) if groups else ():
        if name in MEASURES and (results.get("rv") or results.get("motion")):
            for each in by_route(results, counted):
                if each.measure.name == name:
                    yield from _numbers(each.heading, each.values, groups, each.measure.digits)
        elif (values := _column(results, name)) is not None:
            label = _LABELS.get(name, words.capital(words.spaced(name)))
            if values.dtype == object:
                if chosen or len(set(values[counted]) - {""}) > (name == "site"):
                    yield from _categories(label, values, groups)
            elif len(known := np.unique(values[counted & np.isfinite(values)])):
                if name not in _LABELS and len(known) <= _MOST_GRADES and (known % 1 == 0).all():
                    texts = np.array([as_text(each) if np.isfinite(each) else "" for each in values], object)
                    yield from _categories(label, texts, groups)
                else:
                    digits = {"age": 1, "bsa": 2}.get(name, words.digits_for(np.median(np.abs(known))))
                    yield from _numbers(label, values, groups, digits)


def _column(results: Results, name: str) -> NDArray[Any] | None:
    subjects = results["subjects"]
    if name in subjects.labels("numeric_column"):
        return subjects("number", numeric_column=name)
    if name in subjects.labels("text_column"):
        return subjects("text", text_column=name).astype(object)
    if name in ("age", "bsa", "sex", "site", "group", "visit"):
        return results.table[name].to_numpy(float if name in ("age", "bsa") else object)
    return None


def _numbers(label: str, values: FloatArray, groups: Sequence[Members], digits: int) -> Iterator[list[str]]:
    known = [own[np.isfinite(own)] for own in (values[each.rows] for each in groups)]
    # Within the groups: a difference between them is no skew.
    spread = np.concatenate([own - own.mean() for own in known if len(own)])
    if abs((spread**3).mean()) > _SKEWED * spread.std() ** 3:
        yield [label, *(_quartiles(own, digits) for own in known)]
    else:
        yield [label, *(words.mean_sd(own, digits) for own in known)]
    yield from _missing(label, [len(own) for own in known], groups)


def _quartiles(values: FloatArray, digits: int) -> str:
    if not len(values):
        return words.MISSING
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    return f"{words.number(median, digits)} [{words.interval(low, high, digits)}]"


def _categories(label: str, values: NDArray[Any], groups: Sequence[Members]) -> Iterator[list[str]]:
    known = [own[own != ""] for own in (values[each.rows] for each in groups)]
    levels, counts = np.unique(np.concatenate(known), return_counts=True)
    listed = sorted(levels[np.argsort(-counts, kind="stable")[:_MOST_LISTED]])
    parts = [(level, [level]) for level in listed]
    if others := sorted(set(levels) - set(listed)):
        parts.append((f"{len(others)} others", others))
    for name, members in parts:
        shares = [(np.isin(own, members).sum(), len(own)) for own in known]
        yield [
            f"{label}: {name}",
            *(f"{n:,} ({100 * n / of:.0f} %)" if of else words.MISSING for n, of in shares),
        ]
    yield from _missing(label, [len(own) for own in known], groups)


def _missing(label: str, known: Sequence[int], groups: Sequence[Members]) -> Iterator[list[str]]:
    if any(missing := [len(each.rows) - count for each, count in zip(groups, known, strict=True)]):
        yield [f"{label}: missing", *(f"{count:,}" for count in missing)]
