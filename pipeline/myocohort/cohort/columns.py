"""The columns of the table that a model uses: checking them, and turning them into numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from myocohort.arrays import BoolArray, FloatArray
from myocohort.errors import InputError
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import column_name, known_spelling
from myocohort.inputs.table.numbers import number

MOST_CATEGORIES = 30

Role: TypeAlias = Literal["covariate", "number", "number or two values"]

_OWN_COLUMNS = ("age", "bsa", "sex", "group", "site")
_ALWAYS_CATEGORIES = ("sex", "group", "site")
_NO_AND_YES = (("no", "yes"), ("n", "y"), ("false", "true"), ("0", "1"))


def cell(subject: Subject, column: str) -> float | str | None:
    return getattr(subject, column) if column in _OWN_COLUMNS else subject.covariates.get(column)


def column_names(typed: Sequence[str]) -> list[str]:
    """Names from the study file as the table's reader has them, each once."""
    return list(dict.fromkeys(map(column_name, typed)))


def distinct_values(subjects: Sequence[Subject], column: str) -> list[str]:
    """What the column's filled cells hold, as text and in order. Excluded subjects are not looked at."""
    cells = {cell(each, column) for each in subjects if not each.exclude}
    return sorted(as_text(value) for value in cells if value is not None)


def as_text(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def value_for_yes(values: Sequence[str]) -> str | None:
    """Which value means yes, if all are 0/1, yes/no or true/false."""
    for no, yes in _NO_AND_YES:
        if values and all(known_spelling("", value, (no, yes)) for value in values):
            return known_spelling("", yes, values) or yes
    return None


def column_faults(
    where: str, columns: Sequence[str], subjects: Sequence[Subject], role: Role = "covariate"
) -> Iterator[InputError]:
    """Why the `columns` that the study file names under `where`, such as "[groups]", cannot have that role.

    One stray word makes a column of measurements text, even in the row of an excluded subject. It would then
    be taken for categories, so a mixture of numbers and words is refused.
    """
    for column in columns:
        if fault := _fault(column, subjects, role):
            yield InputError(f"{where}: the column {column!r} {fault[0]}", fault[1], "unusable column")


def _fault(column: str, subjects: Sequence[Subject], role: Role) -> tuple[str, str] | None:
    cells = {each.name: value for each in subjects if (value := cell(each, column)) is not None}
    if not (values := distinct_values(subjects, column)):
        known = dict.fromkeys([*_OWN_COLUMNS, *(name for each in subjects for name in each.covariates)])
        filled = [name for name in known if distinct_values(subjects, name)]
        return "is not in the table, or is empty.", f"The columns to choose from are: {', '.join(filled)}."
    texts = {name: value for name, value in cells.items() if isinstance(value, str)}
    if not texts:
        return None
    # Grades such as +1 and +2 are words.
    words = {name: text for name, text in texts.items() if number(text) is None or text.startswith("+")}
    name, word = next(iter((words or texts).items()))
    if 0 < len(words) < len(texts) and column not in _ALWAYS_CATEGORIES:
        return (
            f"mixes numbers and words: subject {name} has {word[:60]!r}.",
            "Give numbers and leave unknown values empty, or give every category a word.",
        )
    if role == "number" or (role == "number or two values" and len(values) > 2):
        wanted = "numbers" if role == "number" else f"numbers, or two values instead of {len(values)}"
        return f"is text: subject {name} has {word[:60]!r}.", f"Give {wanted}; leave unknown values empty."
    if len(values) > MOST_CATEGORIES and column != "site":
        return f"has {len(values)} different values.", f"A column of text may have {MOST_CATEGORIES} at most."
    return None


@dataclass(frozen=True)
class Covariates:
    """`values` is (subject, label). A column of numbers has its own name as its label. One of text has a
    label `column=value` for every value, with 1 or 0: none is dropped as a baseline. Empty cells give NaN."""

    columns: tuple[str, ...]
    labels: tuple[str, ...]
    values: FloatArray

    @classmethod
    def of(cls, subjects: Sequence[Subject], columns: Sequence[str]) -> "Covariates":
        """For columns without `column_faults`. Those that are empty for all these subjects are dropped."""
        encoded: dict[str, list[float]] = {}
        used = []
        for column in columns:
            cells = [cell(each, column) for each in subjects]
            if not (filled := {value for value in cells if value is not None}):
                continue
            used.append(column)
            if any(isinstance(value, str) for value in filled):
                for level in filled:
                    encoded[f"{column}={level}"] = [np.nan if c is None else c == level for c in cells]
            else:
                encoded[column] = [np.nan if value is None else float(value) for value in cells]
        labels = sorted(encoded)
        values = np.array([encoded[label] for label in labels], float).reshape(len(labels), len(subjects))
        return cls(tuple(used), tuple(labels), np.ascontiguousarray(values.T))

    @property
    def complete(self) -> BoolArray:
        """Who has no empty cell."""
        return np.isnan(self.values).sum(axis=1) == 0

    def filled(self) -> FloatArray:
        """(subject, k) without NaN: those with an empty cell get a mean of their own, by a further column."""
        empty = np.isnan(self.values)
        if not empty.any():
            return self.values
        patterns = np.unique(empty[:, empty.any(axis=0)], axis=1)
        return np.c_[np.where(empty, np.nanmean(self.values, axis=0), self.values), patterns]
