"""Telling dates, which must not leave a site, by their form and by their column's heading."""

import re
from collections.abc import Sequence

from myocohort.inputs.table.name_copies import MONTH

_DAY, _MONTH, _YEAR = r"(?:0[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[0-2])", r"(?:19|20)\d\d"
_MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|m[aä]r(?:ch)?|apr(?:il)?|ma[iy]|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)\.?"
)
_DATE = re.compile(
    rf"(?<!\d)({_YEAR}{_MONTH}{_DAY}(\d{{4}}|\d{{6}})?|({_DAY}{_MONTH}|{_MONTH}{_DAY}){_YEAR})(?!\d)"
    rf"|\d{{1,4}}(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d{{2,4}}|(?<!\d)({_YEAR}[-/]\d\d|\d\d?[-/]{_YEAR})(?!\d)"
    rf"|\d[-/. ]*{MONTH}[-/. ]*\d\d|\b{MONTH}[-/ ]+(\d\d?,? )?\d{{4}}"
    rf"|(?<![a-z]){_MONTH_NAME}[-/' ]*\d\d(?!\d)|\d[-/. ]*{_MONTH_NAME}(?![a-z])",
    re.IGNORECASE,
)
_DIGITS_OF_A_DATE = re.compile(rf"\d\d{_MONTH}{_DAY}|({_DAY}{_MONTH}|{_MONTH}{_DAY})(\d\d|{_YEAR})")
_WHOLE_PART = re.compile(r"(?<![\d.])\d{5,7}(?!\d)")
_SPREADSHEET_DAYS = range(32874, 54789)  # 1990 to 2049
_DATE_HEADING = re.compile(
    r"(?!(up|candi|vali|man|se|exu|transu)dates?$)\w*(dates?|datum)|date(of\w+|time)|dob|dod|dt|fecha|birthday"
)
_DURATIONS = {"days", "weeks", "months", "years", "age"}


def is_date(text: str) -> bool:
    """Beyond doubt, as 2021-03-07, Jan-21 and 07032021 are."""
    return bool(_DATE.search(text))


def may_be_date(text: str) -> bool:
    """Also digits in doubt: 210105, a spreadsheet's day 44275, a date less its first 0."""
    return is_date(text) or any(
        int(digits) in _SPREADSHEET_DAYS
        or _DIGITS_OF_A_DATE.fullmatch(digits.zfill(6 if len(digits) < 7 else 8))
        for digits in _WHOLE_PART.findall(text)
    )


def holds_dates(column: str, cells: Sequence[str]) -> bool:
    """Whether a column's heading says so, or most of its filled `cells` could be dates."""
    words = set(re.split(r"[_\d]+", column))
    is_headed = any(map(_DATE_HEADING.fullmatch, words)) and not words & _DURATIONS
    return bool(cells) and (is_headed or 2 * sum(map(may_be_date, cells)) > len(cells))
