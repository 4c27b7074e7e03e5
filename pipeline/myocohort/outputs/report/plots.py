"""A chart as plotly.js takes it."""

import html
import math
import textwrap
from dataclasses import asdict

import numpy as np
from numpy.typing import ArrayLike

from myocohort.arrays import Json
from myocohort.outputs.figures.colours import GREY
from myocohort.outputs.figures.parts import Axis, Chart, Series

# Each style's mode, and how its line and its markers differ from plotly's.
_STYLES: dict[str, tuple[str, dict[str, Json], dict[str, Json]]] = {
    "line": ("lines", {"width": 2.2}, {}),
    "dashed": ("lines", {"width": 1.4, "dash": "dash"}, {}),
    "faint": ("lines", {"width": 1}, {}),
    "joined": ("lines+markers", {"width": 1.8}, {"size": 5}),
    "points": ("markers", {}, {"size": 6, "opacity": 0.85}),
    "hollow": ("markers", {}, {"size": 6, "symbol": "circle-open"}),
}


def plot(chart: Chart) -> dict[str, Json]:
    """The page sets the axes' labels itself, where they can wrap."""
    traces = [trace for series in chart.series for trace in _traces(series)]
    if chart.x.ratio and chart.x.zero_line and (ends := chart.y.span(downward=True)):
        traces[:0] = _traces(Series("faint", [1, 1], ends, GREY))
    return {
        "data": traces,
        "undrawn": _traces(chart.undrawn)[0] if chart.undrawn else None,
        "axes": {"x": asdict(chart.x), "y": asdict(chart.y)},
        "layout": {"xaxis": _axis(chart.x, downward=False), "yaxis": _axis(chart.y, downward=True)},
    }


def _text(text: str) -> str:
    """plotly reads tags, links among them, and these three entities."""
    return html.escape(text, quote=False)


def _numbers(values: ArrayLike) -> list[float | None]:
    plain = np.asarray(values, float).tolist()
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in plain]


def _axis(axis: Axis, downward: bool) -> dict[str, Json]:
    if axis.ratio:
        return {"type": "log", "tickvals": [2.0**power for power in range(-10, 11)], "tickformat": ".3~g"}
    found: dict[str, Json] = {"type": "linear", "zeroline": axis.zero_line, "zerolinecolor": GREY}
    if ends := axis.span(downward):
        found["range"] = ends
    if ticks := [_text(textwrap.fill(tick, 32, max_lines=2, placeholder="...")) for tick in axis.ticks]:
        found |= {"tickvals": list(range(len(ticks))), "ticktext": ticks, "showgrid": False}
    if len(ticks) > 10 and max(map(len, ticks)) < 3:
        found |= {"tickangle": 0, "tickfont": {"size": 9}}
    return found


def _traces(series: Series) -> list[dict[str, Json]]:
    (mode, line, marker), colour = _STYLES[series.style], {"color": series.colour}
    trace: dict[str, Json] = {"mode": mode, "line": {**line, **colour}, "marker": {**marker, **colour}}
    trace |= {"x": _numbers(series.x), "y": _numbers(series.y), "hoverinfo": "skip"}
    if series.style not in ("dashed", "faint"):
        # The page writes the label under the pointer itself, from this, so plotly never reads these names.
        trace |= {"hoverinfo": "none", "meta": {"label": series.label, "names": list(series.names)}}
    if series.bounds is None:
        return [trace]
    low, high = (np.asarray(end) for end in series.bounds)
    if series.style == "line":
        band = {"x": _numbers(np.r_[series.x, np.flip(series.x)]), "y": _numbers(np.r_[low, high[::-1]])}
        fill: dict[str, Json] = {"fill": "toself", "fillcolor": series.colour, "opacity": 0.18}
        return [{**band, **fill, "mode": "none", "hoverinfo": "skip"}, trace]
    at = np.asarray(getattr(series, series.bars))
    bars = {"array": _numbers(high - at), "arrayminus": _numbers(at - low)}
    trace[f"error_{series.bars}"] = {**bars, **colour, "symmetric": False, "thickness": 1.2, "width": 0}
    return [trace]
