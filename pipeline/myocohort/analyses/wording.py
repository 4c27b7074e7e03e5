"""Differences, changes and p-values as a cardiologist says them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from myocohort.arrays import BoolArray, FloatArray
from myocohort.measures.declaration import Measure
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Table, Text
from myocohort.outputs.figures.colours import INK
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Series
from myocohort.outputs.stored import Stored
from myocohort.outputs.tidy import Column, Tidy

MOST_IN_A_PICTURE = 8
VERDICT = ("Corrected p", "Finding")
TEST = ("Uncorrected p", *VERDICT)


def measures_in(group: Stored) -> list[Measure]:
    return [MEASURES[name] for name in group.labels("measure")]


def comparative(measure: Measure, difference: Any) -> str:
    """A strain that is less negative is weaker, which "higher" would leave in doubt."""
    if sum(measure.plausible) < 0:
        return "weaker" if difference > 0 else "stronger"
    return "higher" if difference > 0 else "lower"


def difference_unit(measure: Measure) -> str:
    return "points" if measure.unit == "%" else measure.unit


def amount(measure: Measure, difference: Any) -> str:
    """Without its sign."""
    digits = max(measure.digits, int(abs(difference) < 10))
    return f"{words.number(abs(difference), digits)} {difference_unit(measure)}"


def by_importance(group: Stored, found: BoolArray, size: FloatArray) -> list[int]:
    """The places of the findings: primary measures, then the main ones, each by the size of the effect."""
    measures, primary = measures_in(group), group("primary") if "primary" in group else np.zeros_like(found)
    return sorted(
        np.flatnonzero(found).tolist(),
        key=lambda at: (not primary[at], not measures[at].main, -abs(size[at])),
    )


def differences(
    opening: str, found: Sequence[tuple[Measure, float]], picture: Callable[[], Figure] | None = None
) -> Text:
    """A sentence with the first few of these differences, and how many there are besides."""
    clauses = [f"{comparative(each, by)} {each.label} (by {amount(each, by)})" for each, by in found]

    def sentence(most: int) -> str:
        rest = len(clauses) - most
        more = f"; {words.counted(rest, 'more measure')} {'differ' if rest > 1 else 'differs'}"
        return f"{opening} {words.listed(clauses[:most])}{more if rest > 0 else ''}."

    return Text(sentence(3), picture=picture, brief=sentence(1))


def untested(opening: str, verdicts: Mapping[str, str]) -> list[Text]:
    """A caution for each reason. `verdicts` are by the measure's label."""
    labels = defaultdict(list)
    for label, verdict in verdicts.items():
        labels[verdict].append(label)
    return [Text(f"{opening} {words.some_of(own, 4)}: {why}.", "caution") for why, own in labels.items()]


def with_interval(numbers: Iterable[Any], digits: int = 1) -> str:
    """From an estimate and the two ends of its interval."""
    value, low, high = numbers
    digits = max(digits, 1) if abs(high - low) < 20 else digits
    if not math.isfinite(value):
        return words.MISSING
    return f"{words.number(value, digits)} ({words.interval(low, high, digits)})"


def p_and_verdict(p: Any, alpha: float) -> list[str]:
    """The cells under `VERDICT`. The p-value is rounded up where rounding would take it across `alpha`."""
    if not math.isfinite(p):
        return [words.MISSING, words.MISSING]
    shown = words.p_value(p)
    if p > alpha and (p < 0.001 or float(shown) <= alpha):
        shown = f"{math.ceil(p * 1e4) / 1e4:g}"
    return [shown, "yes" if p <= alpha else "no"]


def cells_of_test(numbers: Iterable[Any], digits: int, alpha: float) -> list[str]:
    """An estimate with its interval, and the cells under `TEST`. `numbers` end with the two p-values."""
    *estimate, p, corrected = numbers
    return [with_interval(estimate, digits), words.p_value(p), *p_and_verdict(corrected, alpha)]


def table_of_tests(
    name: str, title: str, header: Sequence[str], rows: Sequence[Sequence[str]], note: str, text_columns: int
) -> Table:
    """With its findings marked. A heading before the verdict's may be any name that a user gave a group."""
    verdict = max(at for at, heading in enumerate(header) if heading == VERDICT[-1])
    marked = [at for at, row in enumerate(rows) if row[verdict] == "yes"]
    return Table(name, title, header, rows, note, text_columns, marked)


def adjusted_for(columns: Sequence[str]) -> str:
    names = [words.response(name) for name in columns]
    return f"adjusted for {words.listed(names)}" if names else "with no adjustment"


def add_measure(table: Tidy, stored: Stored) -> None:
    """The columns `measure` and `unit`, for a table that has the measures among its keys."""
    table.add(stored, "measure")
    units = np.array([MEASURES[name].unit for name in table.values["measure"]], object)
    table.put("unit", units, Column("The measure's unit"))


def forest(
    x: FloatArray,
    low: FloatArray,
    high: FloatArray,
    found: BoolArray,
    y: FloatArray | None = None,
    colour: str = INK,
    label: str = "",
) -> list[Series]:
    """Estimates with their intervals, one below the other. Findings are filled."""
    y = np.arange(len(x), dtype=float) if y is None else y
    return [
        Series("hollow", x[~found], y[~found], colour, "", (low[~found], high[~found]), "x"),
        Series("points", x[found], y[found], colour, label, (low[found], high[found]), "x"),
    ]
