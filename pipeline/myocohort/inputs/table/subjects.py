"""From the table's cells to subjects, with every problem that is met on the way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from myocohort.errors import InputError
from myocohort.inputs.problems import refuse_if_any
from myocohort.inputs.subject import Covariate, Subject
from myocohort.inputs.table.body_size import surface_area
from myocohort.inputs.table.columns import (
    ALSO_COVARIATES,
    CINE_EXTRAS,
    INPUTS,
    KINDS,
    NAMES,
    PATHS,
    VENDOR,
    Cell,
    column_name,
    known_columns,
    meant_column,
    spelling_key,
)
from myocohort.inputs.table.missing_codes import MissingCodes, by_column, is_run_of_nines, plain
from myocohort.inputs.table.name_copies import NAME_COPY, restored
from myocohort.inputs.table.numbers import (
    WorkbookNumber,
    decimal_marks,
    doubtful_mark,
    is_missing,
    is_record_number,
    number,
)
from myocohort.inputs.table.people import OF_THE_PERSON, held_for_each_visit, likely_participant
from myocohort.inputs.table.sheet import TableSheet, read_sheet
from myocohort.location import parent, resolve

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_DASHES = ("-", "\N{EN DASH}", "\N{EM DASH}")
_ROUNDED = re.compile(r"[1-9][.,][0-9]+E\+[0-9]{2}")
_SUBJECT = TypeAdapter(Subject)


@dataclass
class _Table:
    """The cells by column, and the faults found so far."""

    location: str
    row_numbers: list[int] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    faults: list[InputError] = field(default_factory=list)

    def fault(self, row: int | None, problem: str, remedy: str, cause: str) -> None:
        where = self.location
        if row is not None:
            name = _CONTROL.sub("?", self.columns["subject"][row])
            where += f", row {self.row_numbers[row]}" + (f" (subject {name:.60})" if name else "")
        self.faults.append(InputError(f"{where}: {problem}", remedy, cause))


def read_subjects(
    location: str, own_columns: Collection[str] = (), missing: MissingCodes | None = None
) -> tuple[Subject, ...]:
    """The subjects in the table's order. One InputError names everything that is wrong with it."""
    subjects, faults = inspect_table(location, own_columns, missing)
    refuse_if_any(faults)
    return subjects


def inspect_table(
    location: str, own_columns: Collection[str] = (), missing: MissingCodes | None = None
) -> tuple[tuple[Subject, ...], list[InputError]]:
    """The subjects as far as they can be read, with faulty cells left empty, and the faults.

    `own_columns` are covariates, whatever their headings look like. `missing` has the codes that stand for an
    empty cell.
    """
    own = {column_name(each) for each in own_columns} - {"subject"}
    sheet = read_sheet(location)
    table = _by_column(sheet, location, own)
    if copies := table.columns.pop(NAME_COPY, None):
        table.columns["subject"] = list(map(restored, table.columns["subject"], copies))
    for name, codes in by_column(missing or {}).items():
        if name in table.columns:
            table.columns[name] = ["" if plain(cell) in codes else cell for cell in table.columns[name]]
    values = {name: _known(table, name) for name in known_columns(table.columns) if name not in own}
    values |= {name: _located(table, name, values[name]) for name in PATHS if name in values}
    if any(people := values.get("participant", ())):
        values |= {
            name: held_for_each_visit(values[name], people) for name in OF_THE_PERSON if name in values
        }
    elif not own & {"visit", "participant"}:
        _check_one_visit(table)
    others = [name for name in table.columns if name not in values or name in ALSO_COVARIATES]
    marks = decimal_marks(cell for name in table.columns if name not in NAMES for cell in table.columns[name])
    usual = marks or ({"."} if sheet.separator == "," else set())
    covariates = {name: _covariate(table, name, usual) for name in others}
    _check_names(table, values)
    subjects = tuple(
        _subject(
            {name: column[row] for name, column in values.items()},
            {name: column[row] for name, column in covariates.items()},
        )
        for row in range(len(table.row_numbers))
    )
    if not subjects:
        table.fault(None, "there are no subjects.", "Add a row for each.", "no subjects")
    named = {subject.name: subject for subject in subjects if subject.name}
    return tuple(named.values()), table.faults


def _by_column(sheet: TableSheet, location: str, own: set[str]) -> _Table:
    names = [column_name(heading) for heading in sheet.header]
    while not names[-1]:
        names.pop()
    table = _Table(location, [at for at, _ in sheet.rows])
    for place, name in enumerate(names):
        if name in table.columns:
            table.fault(
                None, f"two columns are called `{name}`.", "Remove or rename one.", "column given twice"
            )
        elif name:
            table.columns[name] = sheet.column(place)
        if name not in own and (meant := meant_column(name, names)):
            table.fault(
                None,
                f"the column `{sheet.header[place]}` is not known. Did you mean `{meant}`?",
                f'Rename it, or if it is a covariate of your own, write own_columns = ["{name}"] at the top '
                "of the study file.",
                "misspelt column",
            )
    for row, (_, cells) in enumerate(sheet.rows):
        # Empty cells may be left off the end where a cell lost further left could not go unnoticed.
        last = names[len(cells) - 1] if len(cells) < len(names) else None
        if any(cells[len(names) :]) or last not in (None, "age", "bsa", *INPUTS, *CINE_EXTRAS):
            table.fault(
                row,
                f"{len(cells)} cells under a header of {len(names)}.",
                "Give every row a cell for each column, and every column a heading. Put quotation marks "
                "around a cell that holds the separator.",
                "row does not fit the header",
            )
    return table


def _known(table: _Table, name: str) -> list[Cell]:
    kind, subjects = KINDS[name], set(table.columns["subject"])
    values: list[Cell] = []
    empty = _empty_cells(table.columns[name])
    for row, cell in enumerate(table.columns[name]):
        # NA can be a subject, that subject's folder, or a site.
        literal = name == "subject" or (name, cell) == ("site", "NA") or (name in INPUTS and cell == ".")
        literal |= name in ("repeat_of", "participant", *INPUTS) and cell in subjects
        if cell in empty and not (cell and literal):
            values.append(None)
            continue
        values.append(None if _CONTROL.search(cell) else kind.parse(cell))
        if values[-1] is None:
            expected = "text on one line" if _CONTROL.search(cell) else kind.expected
            coded = (
                f" If it is a code, write {name} = [{plain(cell):.15g}] under [missing]."
                if is_run_of_nines(cell)
                else ""
            )
            table.fault(
                row,
                f"{name} is {cell[:60]!r}, which is not {expected}.",
                f"Correct the cell, or leave it empty.{coded}",
                f"wrong {name}",
            )
    return [*one_spelling(name, values)] if name in ("site", "group", "sex", *ALSO_COVARIATES) else values


def _covariate(table: _Table, name: str, usual_marks: set[str]) -> Sequence[Covariate]:
    cells = table.columns[name]
    values = [number(cell) for cell in cells]
    empty = _empty_cells(cells)
    words = any(value is None and cell not in empty for cell, value in zip(cells, values, strict=True))
    if words or any(map(is_record_number, cells)):
        return one_spelling(name, [None if cell in empty else cell for cell in cells])
    marks = decimal_marks(cells) or usual_marks
    for row, cell in enumerate(cells):
        if (mark := doubtful_mark(cell)) and marks != {mark} and not isinstance(cell, WorkbookNumber):
            table.fault(
                row,
                f"{name} is {cell}, which could be {cell.replace(mark, '')} or {values[row]}.",
                "Write thousands without a separator, and add a zero to a number with three decimals.",
                "ambiguous number",
            )
    return values


def _empty_cells(cells: list[str]) -> set[str]:
    """Those that say that there is no value. Beside a `+`, a dash is a finding."""
    texts = set(cells)
    return {text for text in texts if is_missing(text) and not ("+" in texts and text in _DASHES)}


def one_spelling(column: str, values: Sequence[Cell]) -> list[str | None]:
    """Each value as text, in its commonest spelling."""
    texts = [f"{each:.15g}" if isinstance(each, float) else str(each or "") for each in values]
    commonest: dict[str, str] = {}
    spelling = {
        value: commonest.setdefault(spelling_key(column, value), value)
        for value, _ in Counter(filter(None, texts)).most_common()
    }
    return [spelling[value] if value else None for value in texts]


def _check_one_visit(table: _Table) -> None:
    """Without `participant`, one person's visits would count as so many people."""
    if (
        len({spelling_key("visit", cell) for cell in table.columns.get("visit", ()) if not is_missing(cell)})
        > 1
    ):
        hint = f"; it may be `{likely}`" if (likely := likely_participant(table.columns)) else ""
        table.fault(
            None,
            "there are several visits, but no column `participant` says whose they are.",
            f"Call the column that names the person `participant`{hint}. "
            'If every row is another person, write own_columns = ["visit"] at the top of the study file.',
            "visits without participant",
        )


def _check_names(table: _Table, values: dict[str, list[Cell]]) -> None:
    first: dict[str, int] = {}
    for row, name in enumerate(table.columns["subject"]):
        earlier = first.setdefault(unicodedata.normalize("NFC", name), row)
        if not name:
            table.fault(
                row, "the subject has no name.", "Name it, or remove the row.", "subject without a name"
            )
        elif _ROUNDED.fullmatch(name):
            table.fault(
                row,
                "the name is a long number that a spreadsheet has rounded.",
                "Format the column as text, enter the names again, and save the table as .xlsx.",
                "rounded name",
            )
        elif earlier != row:
            table.fault(
                row,
                f"a duplicate of the subject in row {table.row_numbers[earlier]}.",
                "Remove one, or give a second reading its own name and the first's under `repeat_of`.",
                "duplicate subject",
            )
    repeats = values.get("repeat_of", [])
    for row, cell in enumerate(repeats):
        if not isinstance(cell, str):
            continue
        original = first.get(unicodedata.normalize("NFC", cell))
        if original is None or repeats[original]:
            table.fault(
                row,
                f"repeat_of is {cell[:60]!r}, which is not another row's first reading.",
                "Name the subject's first reading, and leave that row's repeat_of empty.",
                "wrong repeat_of",
            )
        else:
            repeats[row] = values["subject"][original]


def _located(table: _Table, name: str, values: list[Cell]) -> list[Cell]:
    """Paths, as typed on Windows too, become locations."""
    located = list(values)
    for row, value in enumerate(values):
        if isinstance(value, str):
            try:
                located[row] = resolve(parent(table.location), value.strip('"').replace("\\", "/"))
            except InputError as error:
                located[row] = None
                table.fault(row, f"{name}: {error.problem}", error.remedy, error.cause)
    return located


def _subject(cells: Mapping[str, Cell], covariates: Mapping[str, Covariate]) -> Subject:
    """A filled cell goes to the field of its column's name, whose type it is checked against."""
    filled = {name: cell for name, cell in cells.items() if cell is not None}

    def starting(prefix: str) -> dict[str, Cell]:
        return {name.removeprefix(prefix): cell for name, cell in filled.items() if name.startswith(prefix)}

    bsa, remarks = (filled["bsa"], ()) if "bsa" in filled else surface_area(covariates)
    return _SUBJECT.validate_python(
        {
            **filled,
            "name": filled.get("subject", ""),
            "rv_timing": starting("rv_"),
            "lv_timing": starting("lv_"),
            "cine_choices": filled | starting("cine_"),
            "vendor": {name: filled[f"vendor_{name}"] for name in VENDOR if f"vendor_{name}" in filled},
            "bsa": bsa,
            "remarks": remarks,
            "covariates": covariates,
        }
    )
