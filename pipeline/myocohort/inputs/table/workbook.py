"""The cells of an xlsx workbook, as their author sees them. pandas would read 7 where they see 007."""

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.cell import get_column_letter, range_boundaries

from myocohort.errors import InputError
from myocohort.inputs.limits import MOST_TABLE_BYTES, MOST_WORKBOOK_CELLS, require_within
from myocohort.inputs.table.numbers import WorkbookNumber

_SMALLER = "Remove what is not the subjects table, or save it as CSV."
_RANGE = re.compile(rb"<(?:\w+:)?(?:mergeCell|hyperlink)\s[^<>]*?ref=.([A-Z]+\d+:[A-Z]+\d+)")


def read_workbook(content: bytes, location: str) -> dict[str, list[tuple[int, list[str]]]]:
    """The numbered rows of each visible sheet, by its title."""
    try:
        has_formulas = _survey(content)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), data_only=True, keep_links=False)
            typed = openpyxl.load_workbook(io.BytesIO(content), keep_links=False) if has_formulas else book
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return {sheet.title: _rows(sheet, typed[sheet.title]) for sheet in visible}
    except InputError as error:
        raise error.at(location) from None
    except Exception as error:  # openpyxl passes on whatever its zip and XML libraries raise.
        raise InputError(
            f"{location} cannot be opened as a workbook ({type(error).__name__}).",
            "Save it again as .xlsx, without a password.",
            "damaged table",
        ) from None


def text_workbook(rows: Sequence[Sequence[str]]) -> bytes:
    """A workbook for people to fill in. Its columns are formatted as text, so Excel keeps `0042`."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "subjects", "B2"
    for column, texts in enumerate(zip(*rows, strict=True), 1):
        dimension = sheet.column_dimensions[get_column_letter(column)]
        dimension.number_format, dimension.width = "@", min(max(map(len, texts)) + 6, 70)
        for row, text in enumerate(texts, 1):
            cell = sheet.cell(
                row, column, ILLEGAL_CHARACTERS_RE.sub("?", text.encode(errors="replace").decode()) or None
            )
            cell.number_format, cell.data_type = "@", "s"
    book.save(content)
    return content.getvalue()


def _survey(content: bytes) -> bool:
    """Refuse what would be huge once unpacked, and tell whether there are formulas."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        require_within(unpacked, MOST_TABLE_BYTES, "bytes when unpacked", _SMALLER)
        markup = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
    # openpyxl makes an object for every cell of a merged or linked range.
    bounds: list[Any] = [range_boundaries(found.decode()) for found in _RANGE.findall(markup)]
    covered = sum(abs((right - left + 1) * (bottom - top + 1)) for left, top, right, bottom in bounds)
    require_within(covered, MOST_WORKBOOK_CELLS // 10, "merged cells", _SMALLER)
    return bool(re.search(rb"<(\w+:)?f[ >]", markup))


def _rows(sheet: Any, typed: Any) -> list[tuple[int, list[str]]]:
    # openpyxl's public iterators make every cell up to the last one that is merely formatted.
    texts = {}
    for place, cell in sheet._cells.items():
        if cell.value is not None:
            texts[place] = _text(cell)
        elif cell.data_type == "n" and typed.cell(*place).data_type == "f":
            raise InputError(
                f"cell {cell.coordinate} holds a formula that has never been calculated.",
                "Open the workbook in a spreadsheet, and save it.",
                "formula without a value",
            )
    numbers, width = sorted({row for row, _ in texts}), max((column for _, column in texts), default=0)
    require_within(max(numbers, default=0) * width, MOST_WORKBOOK_CELLS, "cells", _SMALLER)
    # A cell that is merged downwards, such as a site beside its subjects, holds for each of its rows.
    for merged in sheet.merged_cells.ranges:
        text = texts.get((merged.min_row, merged.min_col), "")
        texts |= {(row + 1, merged.min_col): text for row in range(merged.min_row, merged.max_row)}
    return [(row, [texts.get((row, column + 1), "") for column in range(width)]) for row in numbers]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if float(value).is_integer():
        # The format 000 shows subject 7 as 007.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 1
        return WorkbookNumber(f"{int(value):0{digits}d}")
    return WorkbookNumber(value)
