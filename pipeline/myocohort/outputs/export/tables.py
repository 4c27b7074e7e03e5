"""Which tables a study's export has."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, replace

import pandas as pd

from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.outputs.tidy import Column, Tidy, as_cells

_ABOUT_A_SUBJECT = ("site", "group", "sex", "age", "bsa", "repeat_of", "participant", "visit", "later_visit")
_COUNTED = Column("Enters means and models: each person once, by their first visit and reading")
_OMITTED = {
    "subject": "The subject",
    "analysis": "The analysis",
    "cause": "The kind of fault",
    "reason": "Why",
}


def all_tables(results: Results) -> dict[str, pd.DataFrame]:
    """The data dictionary, then each table that has any rows."""
    tables = {"subjects": _subjects(results)}
    for each in results.shown:
        tables |= each.tables(results)
    tables |= _omissions(results)
    frames = {name: frame for name, table in tables.items() if len(frame := table.frame())}
    entries: list[tuple[str, ...]] = []
    for name in frames:
        entries.append((name, "", tables[name].meaning, "", ""))
        entries += [(name, column, *astuple(entry)) for column, entry in tables[name].columns.items()]
    dictionary = pd.DataFrame(entries, columns=["table", "column", "meaning", "units", "in_store"])
    return {"dictionary": dictionary} | frames


def _subjects(results: Results) -> Tidy:
    subjects = results["subjects"]
    table = Tidy.over(
        "A row for each row of the subjects table. An empty cell is no result", subjects, "subject"
    )
    table.add_all(subjects)
    table.put("counted", results.counted, _COUNTED)
    measured = Tidy("", table.keys)
    for each in results.shown:
        each.subject_columns(results, measured)
    add_own_columns(results, table, measured.values)
    return replace(table, values=table.values | measured.values, columns=table.columns | measured.columns)


def add_own_columns(results: Results, table: Tidy, reserved: Collection[str] = ()) -> None:
    """The user's further columns, for a table with a row for each subject. A name that is taken gives way."""
    subjects = results["subjects"]
    for dim, variable in (("numeric_column", "number"), ("text_column", "text")):
        for position, name in enumerate(subjects.labels(dim)):
            while name in table.values or name in reserved:
                name = f"table_{name}"
            entry = Column("As in the subjects table", source=f"subjects/{variable}")
            table.put(name, as_cells(subjects(variable)[:, position]).tolist(), entry)


def per_subject(results: Results, meaning: str, group: Stored, *dims: str, **renamed: str) -> Tidy:
    """With each subject's own columns, so that the table can be modelled without a join."""
    table = Tidy.over(meaning, group, "subject", *dims, **renamed)
    for name in _ABOUT_A_SUBJECT:
        table.add(results["subjects"], name)
    rows_each = len(table.values["subject"]) // len(results.counted)
    table.put("counted", results.counted.repeat(rows_each), _COUNTED)
    return table


def _omissions(results: Results) -> Iterator[tuple[str, Tidy]]:
    def table(meaning: str, entries: Sequence[Mapping[str, str]], *names: str) -> Tidy:
        rows = [[entry[name] for name in names] for entry in entries]
        return Tidy.of_rows(meaning, {name: _OMITTED[name] for name in names}, rows)

    aside, left_out = results.record["set_aside"], results.record["left_out"]
    yield "set_aside", table("Subjects that an analysis went on without", aside, *_OMITTED)
    yield (
        "left_out",
        table("Analyses, or parts of them, that could not be done", left_out, "analysis", "reason"),
    )
