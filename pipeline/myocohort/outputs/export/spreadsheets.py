"""Tables as CSV and xlsx, in which text stays text."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

MOST_ROWS = 1_048_576
"""Of one sheet of a workbook, its header included."""

_ROWS_AT_ONCE = 5000
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """UTF-8. Text that a spreadsheet would take for a formula gets an apostrophe in front."""

    def guarded(cell: Any) -> Any:
        if isinstance(cell, float) and cell.is_integer() and 1e3 <= cell < 1e15:
            return int(cell)  # A record number is no longer one with ".0" behind it.
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    with path.open("x", encoding="utf-8", newline="") as file:
        # Unquoted, "a;=1+1" would be split into a formula where the separator is a semicolon.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(guarded, table.columns))
        writer.writerows(map(guarded, row) for row in _rows(table))


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path, most_rows: int = MOST_ROWS) -> None:
    """A sheet to a table. One that is too long goes on in the sheets `name_2`, `name_3`, .."""
    with Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            for part, start in enumerate(range(0, len(table), most_rows - 1), 1):
                sheet = book.add_worksheet(name if part == 1 else f"{name}_{part}")
                sheet.freeze_panes(1, 1)
                for number, column in enumerate(table.columns):
                    longest = max(len(str(cell)) for cell in (column, *table[column].iloc[:50]))
                    sheet.set_column(number, number, min(longest + 3, 70))
                    sheet.write_string(0, number, column, bold)
                # The library's own `write` would take some text for a formula or a link.
                writers = {str: sheet.write_string, bool: sheet.write_boolean}
                for line, row in enumerate(_rows(table.iloc[start : start + most_rows - 1]), 1):
                    for number, cell in enumerate(row):
                        if cell is not None:
                            writers.get(type(cell), sheet.write_number)(line, number, cell)


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    """Python's own values, with None for what is missing or infinite."""
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[start : start + _ROWS_AT_ONCE].astype(object)
        yield from (
            part.where(part.notna() & ~part.isin(["", float("inf"), float("-inf")]), None).to_numpy().tolist()
        )
