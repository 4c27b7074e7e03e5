"""Codes that stand for an empty cell, such as -99: declared under `[missing]`, or suspected."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from myocohort.inputs.table.columns import column_name, spelling_key
from myocohort.inputs.table.numbers import number

MissingCodes: TypeAlias = Mapping[str, Collection[float | str]]
"""By column."""

_NINES = re.compile(r"-?9+(\.9+)?")
_FEWEST_OTHERS = _FEWEST_REPEATS = 3


def by_column(missing: MissingCodes) -> dict[str, set[float | str]]:
    """With columns and codes spelt as `plain` and the table's reader spell them."""
    codes: dict[str, set[float | str]] = {}
    for heading, listed in missing.items():
        codes.setdefault(column_name(heading), set()).update(map(plain, listed))
    return codes


def plain(cell: float | str) -> float | str:
    """The same for -99, "-99" and "-99,0", and for words in any case."""
    if not isinstance(cell, str):
        return cell
    return spelling_key("", cell) if (value := number(cell)) is None else value


def is_run_of_nines(cell: float | str) -> bool:
    return not isinstance(value := plain(cell), str) and bool(_NINES.fullmatch(f"{value:.15g}"))


def likely_codes(cells: Sequence[float | str]) -> list[float]:
    """The runs of nines among a column's filled cells that lie far from all its other values.

    Far is: a number among words; negative where nothing else is; or beyond the others by their whole range
    and by half their size. From 999 on, it is enough to lie beyond the others and to come three times.
    """
    values = [plain(cell) for cell in cells]
    nines = [float(value) for value in values if is_run_of_nines(value)]
    others = [value for value in values if not is_run_of_nines(value)]
    if len(others) < _FEWEST_OTHERS:
        return []
    if not (numbers := [value for value in others if not isinstance(value, str)]):
        return sorted(set(nines))
    low, high = min(numbers), max(numbers)
    size = max(-low, high)

    def is_far(code: float) -> bool:
        is_repeated = abs(code) >= 999 and nines.count(code) >= _FEWEST_REPEATS
        is_apart = max(code - high, low - code) >= max(high - low, size / 2)
        return code < 0 <= low or (abs(code) > size and (is_apart or is_repeated))

    return sorted(filter(is_far, set(nines)))
