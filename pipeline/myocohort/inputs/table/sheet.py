"""A CSV, TSV or xlsx file as rows of text, from its header on."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

from myocohort.errors import InputError
from myocohort.inputs.limits import MOST_COLUMNS, MOST_SUBJECTS, MOST_TABLE_BYTES, require_within
from myocohort.inputs.table.columns import column_name
from myocohort.inputs.table.numbers import WorkbookNumber
from myocohort.inputs.text_files import as_text, read_document

Row: TypeAlias = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

_MOST_TITLE_ROWS = 100


@dataclass(frozen=True)
class TableSheet:
    """Cells have no padding. Empty rows and comments are left out.

    `header_row` is the header's number. A workbook's sheet has a `title`, and an empty `separator`.
    """

    header: list[str]
    rows: list[Row]
    separator: str
    header_row: int
    title: str = ""

    def column(self, place: int) -> list[str]:
        return [cells[place] if place < len(cells) else "" for _, cells in self.rows]


def read_sheet(location: str) -> TableSheet:
    content = read_document(location, MOST_TABLE_BYTES)
    if location.lower().endswith((".xls", ".ods", ".numbers", ".xlsb")):
        raise InputError(
            f"{location} is in a format that is not read.", "Save it as .xlsx.", "unknown format"
        )
    is_workbook = location.lower().endswith((".xlsx", ".xlsm"))
    sheet = _from_workbook(content, location) if is_workbook else _from_text(content, location)
    if not sheet:
        raise InputError(
            f"{location} has no `subject` column.",
            "Call the column of subjects' names `subject`. Columns are separated by commas, semicolons or "
            "tabs.",
            "no subject column",
        )
    require_within(len(sheet.header), MOST_COLUMNS, f"columns in {location}", "Split it.")
    require_within(len(sheet.rows), MOST_SUBJECTS, f"subjects or more in {location}", "Split it.")
    return sheet


def _from_workbook(content: bytes, location: str) -> TableSheet | None:
    from myocohort.inputs.table.workbook import read_workbook

    found = {
        title: replace(sheet, title=title)
        for title, rows in read_workbook(content, location).items()
        if (sheet := _sheet(rows, ""))
    }
    if len(found) > 1:
        raise InputError(
            f"{location} has a `subject` column on several sheets: {', '.join(found)}.",
            "Put all subjects on one sheet, and remove the others.",
            "several sheets",
        )
    return next(iter(found.values()), None)


def _from_text(content: bytes, location: str) -> TableSheet | None:
    text = as_text(content, location)

    def rows(separator: str, strict: bool) -> Iterator[Row]:
        reader = csv.reader(io.StringIO(text, ""), delimiter=separator, skipinitialspace=True, strict=strict)
        number = 0
        try:
            for number, cells in enumerate(reader, 1):
                yield number, cells
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"{location}, row {number + 1}: a quotation mark is not closed properly ({error}).",
                    "Correct it, or save the table again from a spreadsheet.",
                    "damaged table",
                ) from None

    # The separator is the one that makes the widest header with a `subject` in it.
    headers = {each: _find_header(rows(each, strict=False))[1] for each in ",;\t|"}
    separator = max(headers, key=lambda each: len(headers[each]))
    return _sheet(rows(separator, strict=True), separator) if headers[separator] else None


def _find_header(rows: Iterator[Row]) -> Row:
    """The first row with a `subject` cell. What is above it is a title."""
    for number, cells in islice(rows, _MOST_TITLE_ROWS):
        if any(column_name(cell) == "subject" for cell in cells[: MOST_COLUMNS + 1]):
            return number, [_unpadded(cell) for cell in cells]
    return 0, []


def _sheet(rows: Iterable[Row], separator: str) -> TableSheet | None:
    rows = iter(rows)
    header_row, header = _find_header(rows)
    if not header:
        return None
    filled = ((number, [_unpadded(cell) for cell in cells]) for number, cells in rows if any(cells))
    kept = ((number, cells) for number, cells in filled if _is_of_a_subject(cells, header))
    return TableSheet(header, list(islice(kept, MOST_SUBJECTS + 1)), separator, header_row)


def _is_of_a_subject(cells: list[str], header: list[str]) -> bool:
    """Tables of several sites that were pasted together repeat their header. A comment has one cell."""
    return cells != header and (any(cells[1:]) or cells[0][:1] not in ("", "#"))


def _unpadded(cell: str) -> str:
    if isinstance(cell, WorkbookNumber):
        return cell
    cell = cell.strip().strip("\ufeff\u200b").strip()
    # An apostrophe keeps a spreadsheet from taking the text after it for a formula.
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell
