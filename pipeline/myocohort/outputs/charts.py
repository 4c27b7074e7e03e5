"""Kinds of chart that several sections use."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import IntArray
from myocohort.outputs.blocks import MOST_POINTS
from myocohort.outputs.figures.colours import GREY, INK, series_colour
from myocohort.outputs.figures.parts import Axis, Chart, Series, side_by_side
from myocohort.outputs.results import Members, Results, spread_over
from myocohort.statistics.agreement import limits_of_agreement

PHASE = Axis("Time (% of the cycle)")


def scatter(results: Results, members: Members, x: NDArray[Any], y: NDArray[Any], label: str) -> Series:
    """`x` and `y` have a value for every row of the table."""
    rows = spread_over(members.rows, MOST_POINTS)
    return Series("points", x[rows], y[rows], series_colour(members.colour), label, names=results.names(rows))


def bland_altman(
    results: Results, title: str, values: NDArray[Any], others: NDArray[Any], rows: IntArray, unit: str
) -> Chart:
    means, differences = (values + others) / 2, values - others
    limits, ends = limits_of_agreement(differences[rows]), [means[rows].min(), means[rows].max()]
    series = [
        scatter(results, Members("", rows, 0), means, differences, ""),
        Series("line", ends, [limits.bias] * 2, INK, "mean difference"),
        *(
            Series("dashed", ends, [y, y], GREY, "95 % limits of agreement")
            for y in (limits.lower, limits.upper)
        ),
    ]
    x, y = Axis(f"Mean of the two ({unit})"), Axis(f"Difference ({unit})", zero_line=True)
    return Chart(f"{title} (n = {len(rows):,})", x, y, series)


def in_rows(
    results: Results, column: Literal["site", "group"], title: str, label: str, values: NDArray[Any]
) -> Chart:
    """Each subject's value, in a row for its site or its group, with the groups in their colours.

    Each person is drawn once. A later visit or a repeat reading has its place in the same row.
    """
    known = np.isfinite(values) & results.counted
    groups = results.by_group(known)
    rows, place = results.split("site", known) if column == "site" else groups, np.zeros(len(values))
    for at, row in enumerate(rows):
        place[row.rows] = at
    shared = column == "site" and len(groups) > 1
    # Steps of the golden ratio keep neighbouring points apart, with no random numbers.
    place += (0.16 if shared else 0.5) * (np.arange(len(values)) * 0.618 % 1 - 0.5)
    series = [
        scatter(results, each, values, place + side_by_side(1, at, len(groups)), each.name)
        if shared
        else scatter(results, each, values, place, "")
        for at, each in enumerate(groups)
    ]
    ticks = [row.label if column == "site" else row.name for row in rows]
    further = np.isfinite(values) & ~results.counted & ~results.table["excluded"].to_numpy()
    row_of = {row.name: at for at, row in enumerate(rows)}
    for each in results.by_group(further) if column == "group" else results.split("site", further):
        place[each.rows] = row_of.get(each.name, np.nan)
    others = np.flatnonzero(further & np.isfinite(place))
    undrawn = Series("points", values[others], place[others], INK, names=results.names(others))
    return Chart(title, Axis(label), Axis("", ticks), series, undrawn)
