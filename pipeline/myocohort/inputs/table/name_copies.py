"""A copy of each name that a spreadsheet would rewrite on opening a CSV, from which the name is restored."""

import re

from myocohort.inputs.table.numbers import number

NAME_COPY = "subject_copy"
MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_NUMBER_OR_DATE = re.compile(
    rf"\d[-+/:.,e\d ]*|\d+[-/. ]*{MONTH}[-/. \d]*|{MONTH}[-/. ]*\d[-/., \d]*", re.IGNORECASE
)
_KEPT = re.compile(r"[1-9]\d{0,10}")


def copy_of(name: str) -> str | None:
    """In brackets, which make it text. None for a name that needs no copy."""
    return f"[{name}]" if _NUMBER_OR_DATE.fullmatch(name) and not _KEPT.fullmatch(name) else None


def restored(cell: str, copy: str) -> str:
    """The copied name, if the cell is what a spreadsheet makes of it. A name that the user changed stays."""
    name = copy.removeprefix("[").removesuffix("]")
    if not (copy_of(name) and _NUMBER_OR_DATE.fullmatch(cell)):
        return cell
    was, now = number(name), number(cell)
    if was is None:
        return cell if _KEPT.fullmatch(cell) else name
    rounding = 0.01 * was if "e" in cell.lower() else 1e-14 * was
    return name if now is not None and abs(now - was) <= rounding else cell
