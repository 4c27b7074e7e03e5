"""Features, differences and p-values as a cardiologist says them."""

import math
from collections.abc import Iterable
from typing import Any

from myocohort.measures.declaration import Measure
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.results import Results

_SHORTENING = ("longitudinal", "circumferential", "area")


def label(results: Results, feature: str) -> str:
    """A strain's has its layer, if all subjects have the same."""
    if feature in MEASURES:
        return MEASURES[feature].label
    by, _, maps = feature.partition("/")
    if maps:
        return f"{'Direct SD' if by == 'direct_sd' else 'Uncertainty'}, {words.comparison(maps)}"
    side, _, strain = feature.replace("_regional", "").partition("_")
    strain = words.spaced(strain).replace("green lagrange", "Green-Lagrange")
    if side == "rv":
        return f"RV endocardial {strain}"
    layers = {route == "endocardium" for route in results["motion"]("route")[results.counted] if route}
    layer = "" if len(layers) != 1 or thickens(feature) else "endocardial " if layers.pop() else "myocardial "
    return f"LV {layer}{strain}"


def thickens(feature: str) -> bool:
    return "radial" in feature


def is_contraction(feature: str) -> bool:
    """Whether a map is of something that is weaker or stronger."""
    return thickens(feature) or (any(f"_{name}_" in feature for name in _SHORTENING) and "/" not in feature)


def comparative(feature: str, difference: Any) -> str:
    """A strain that is less negative is weaker, which "higher" would leave in doubt."""
    if sum(MEASURES[feature].plausible) < 0 if feature in MEASURES else is_contraction(feature):
        return "weaker" if (difference > 0) != (feature not in MEASURES and thickens(feature)) else "stronger"
    return "higher" if difference > 0 else "lower"


def difference_unit(measure: Measure) -> str:
    return "points" if measure.unit == "%" else measure.unit


def digits(feature: str) -> int:
    return MEASURES[feature].digits if feature in MEASURES else 2 if "/" in feature else 1


def amount(feature: str, difference: Any) -> str:
    """Without its sign."""
    shown = max(digits(feature), int(abs(difference) < 10))
    shown += abs(difference) < 10**-shown
    unit = difference_unit(MEASURES[feature]) if feature in MEASURES else "points"
    return f"{words.number(abs(difference), shown)} {unit}"


def place(kind: str, name: str) -> str:
    return f"{name} segment" if kind == "segment" else words.region(name)


def with_interval(numbers: Iterable[Any], digits: int = 1) -> str:
    """From an estimate and the two ends of its interval."""
    value, low, high = numbers
    digits = max(digits, 1) if abs(high - low) < 20 else digits
    if not math.isfinite(value):
        return words.MISSING
    return f"{words.number(value, digits)} ({words.interval(low, high, digits)})"


def corrected_p(p: Any, alpha: float) -> str:
    """Rounded up where rounding would take it across `alpha`."""
    shown = words.p_value(p)
    return f"{math.ceil(p * 1e4) / 1e4:g}" if p > alpha and (p < 0.001 or float(shown) <= alpha) else shown
