"""The store's names and numbers as a clinician reads them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"

MEASURES = {
    "longitudinal_engineering": "longitudinal engineering strain",
    "longitudinal": "longitudinal Green-Lagrange strain",
    "circumferential_engineering": "circumferential engineering strain",
    "circumferential": "circumferential Green-Lagrange strain",
    "area": "area strain",
    "shear": "Green-Lagrange shear",
    "min_principal": "lower principal Green-Lagrange strain",
    "max_principal": "upper principal Green-Lagrange strain",
}
ROUTES = {"wall": "wall meshes", "endocardium": "endocardial meshes", "cine": "cine MRI"}

_UNITS = {"age": "years", "bsa": "m\N{SUPERSCRIPT TWO}"}


def spaced(name: str) -> str:
    return name.replace("_", " ")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def region(name: str) -> str:
    return "whole ventricle" if name == "global" else spaced(name)


def comparison(name: str) -> str:
    return spaced(name.replace("_vs_", " against "))


def response(name: str) -> str:
    return "body surface area" if name == "bsa" else spaced(name)


def response_unit(name: str) -> str:
    return _UNITS.get(name, "units of the table")


def listed(items: Iterable[object]) -> str:
    *first, last = [str(item) for item in items] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def number(value: Any, digits: int = 1) -> str:
    if not math.isfinite(value):
        return MISSING
    return f"{round(float(value), digits) + 0.0:.{digits}f}".replace("-", MINUS)


def digits_for(size: Any) -> int:
    """The decimals that give a quantity of unknown unit three figures."""
    return max(2 - math.floor(math.log10(size)), 0) if math.isfinite(size) and size > 0 else 1


def interval(low: Any, high: Any, digits: int = 1) -> str:
    return f"{number(low, digits)} to {number(high, digits)}" if math.isfinite(low + high) else MISSING


def counts(numbers: NDArray[Any]) -> str:
    """Their range, or the one number that they all are."""
    return " to ".join(f"{n:,.0f}" for n in sorted({numbers.min(), numbers.max()}))


def p_value(value: Any) -> str:
    return "< 0.001" if value < 0.001 else number(value, 3 if value < 0.1 else 2)


def p_equals(value: Any) -> str:
    return f"p {'' if value < 0.001 else '= '}{p_value(value)}"


def mean_sd(values: NDArray[Any], digits: int = 1, of: int | None = None) -> str:
    """Of the finite values. Their number is added where it is not `of`, the n that stands beside them."""
    known = values[np.isfinite(values)].astype(float)
    if not len(known):
        return MISSING
    text = number(known.mean(), digits)
    text += f" \N{PLUS-MINUS SIGN} {number(known.std(ddof=1), digits)}" if len(known) > 1 else ""
    return text if of in (None, len(known)) else f"{text} (n = {len(known):,})"


def some_of(items: list[str], most: int) -> str:
    return listed(items if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"])
