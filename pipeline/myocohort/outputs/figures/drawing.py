"""A figure in matplotlib. Neither pyplot nor the user's own settings are touched."""

import io
import math
import textwrap
import unicodedata
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from PIL import Image

from myocohort.geometry.measures import area_vectors
from myocohort.outputs.figures.bulls_eye import WALLS, tiles
from myocohort.outputs.figures.colours import GREY, INK, Scale
from myocohort.outputs.figures.parts import Axis, BullsEye, Chart, Panel, Picture, Series, SurfaceView
from myocohort.outputs.figures.png import rgb_png
from myocohort.outputs.figures.surfaces import in_sight

if TYPE_CHECKING:
    from matplotlib.typing import RcKeyType


class _LineStyle(TypedDict, total=False):
    linewidth: float
    linestyle: Literal["", "--"]
    marker: str
    markersize: float
    markeredgewidth: float
    markerfacecolor: str
    alpha: float


# Inches: of a figure whose panels fit, and of a line of text.
_WIDTH, _LINE = 10.0, 0.17
_SETTINGS: "dict[RcKeyType, float]" = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
}
_ENCODING: "dict[RcKeyType, str | bool]" = {
    "svg.fonttype": "none",
    "svg.hashsalt": "myocohort",
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
    # It is slow, and meant for screens of far fewer dots.
    "text.hinting": "no_hinting",
}
_STYLES: dict[str, _LineStyle] = {
    "line": {"linewidth": 1.8},
    "dashed": {"linewidth": 1.2, "linestyle": "--"},
    "faint": {"linewidth": 0.7},
    "joined": {"linewidth": 1.5, "marker": "o", "markersize": 3.5},
    "points": {"linestyle": "", "marker": "o", "markersize": 4, "alpha": 0.8, "markeredgewidth": 0},
    "hollow": {"linestyle": "", "marker": "o", "markersize": 4, "markerfacecolor": "white"},
    "patch": {"linestyle": "", "marker": "s", "markersize": 9},
}


def draw(
    title: str,
    panels: Sequence[Panel],
    columns: int,
    scale: Scale | None,
    legend: Sequence[tuple[str, str, str]],
) -> matplotlib.figure.Figure:
    rows = math.ceil(len(panels) / columns)
    width = min(max(_WIDTH / columns, 2.3), 5.0)
    titles = [_title(panel, width) for panel in panels]
    height = max(_height(panel, width) for panel in panels)
    height += _LINE * max(max(each.count("\n") for each in titles) - 1, 0)
    legend_columns = max(int(columns * width / 3), 1)
    legend_rows = math.ceil(len(legend) / legend_columns)
    size = (columns * width + bool(scale), rows * height + 0.5 + 0.22 * legend_rows)
    with matplotlib.rc_context(_SETTINGS):
        drawn = matplotlib.figure.Figure(size, dpi=200, layout="constrained")
        drawn.suptitle(_plain(title, int(10 * size[0])), fontweight="bold")
        surfaces = [panel.points for panel in panels if isinstance(panel, SurfaceView)]
        reach = max((np.linalg.norm(each - _middle(each), axis=1).max() for each in surfaces), default=0)
        for position, panel in enumerate(panels, 1):
            axes = drawn.add_subplot(rows, columns, position)
            # With `y`, matplotlib does not measure every tick, at each pass, to see where the title goes.
            axes.set_title(titles[position - 1], y=1)
            if isinstance(panel, Chart):
                _chart(axes, panel, width)
                continue
            axes.set_aspect("equal")
            axes.set_axis_off()
            if isinstance(panel, Picture):
                axes.imshow(Image.open(io.BytesIO(panel.png)).convert("RGB"))
            elif isinstance(panel, SurfaceView):
                _surface(axes, panel, scale, reach)
            elif scale:
                _bulls_eye(axes, panel, scale)
            elif panel.scale:
                _bulls_eye(axes, panel, panel.scale)
        for axes, panel in zip(drawn.axes, panels, strict=True):
            if isinstance(panel, BullsEye) and panel.scale:
                _colour_bar(drawn, [axes], panel.scale, 2, height)
        if scale:
            _colour_bar(drawn, drawn.axes, scale, rows, rows * height)
        if legend:
            handles = [Line2D([], [], color=colour, **_STYLES[style]) for _, colour, style in legend]
            labels = [_plain(label, 44) for label, *_ in legend]
            drawn.legend(handles, labels, loc="outside lower center", ncols=legend_columns, frameon=False)
    return drawn


def encode(drawn: matplotlib.figure.Figure, kind: str) -> bytes:
    """As "png" or "svg". An SVG keeps its text as text, so it also shows letters that the font lacks.

    The panels stay where the first call has laid them out, which takes longer than drawing them.
    """
    with (
        matplotlib.rc_context(_ENCODING),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", r"(?s)Glyph \d+ .*missing from font")
        canvas = FigureCanvasAgg(drawn) if not isinstance(drawn.canvas, FigureCanvasAgg) else drawn.canvas
        if layout := drawn.get_layout_engine():
            layout.execute(drawn)
            drawn.set_layout_engine(None)
        for image in (each for axes in drawn.axes for each in axes.images):
            # An SVG takes a picture's own pixels, where matplotlib would enlarge it first.
            image.set_interpolation("none" if kind == "svg" else "auto")
        if kind == "svg":
            drawn.savefig(content := io.BytesIO(), format=kind, metadata={"Date": None})
            return content.getvalue()
        canvas.draw()
    return rgb_png(Image.fromarray(np.asarray(canvas.buffer_rgba())), drawn.dpi)


def _plain(text: str, width: int = 60, lines: int = 3) -> str:
    """Between two dollar signs matplotlib would read mathematics, and SVG has no control characters."""
    printable = "".join(" " if unicodedata.category(letter) in ("Cc", "Cn") else letter for letter in text)
    return textwrap.fill(printable, width, max_lines=lines, placeholder=" ...").replace("$", r"\$")


def _title(panel: Panel, width: float) -> str:
    beside = 1.2 if isinstance(panel, Chart) and panel.y.ticks else 0
    return _plain(panel.title, int(12 * (width - beside)), 6)


def _ticks(axis: Axis, width: float) -> list[str]:
    return [_plain(tick, max(int(6.5 * width), 22)) for tick in axis.ticks]


def _height(panel: Panel, width: float) -> float:
    if isinstance(panel, Chart):
        lines = max([2, *(tick.count("\n") + 1 for tick in _ticks(panel.y, width))])
        return max(min(0.85 * width, 3.4), _LINE * lines * len(panel.y.ticks) + 1, 2.6)
    return 0.5 * width + 0.4 if isinstance(panel, Picture) else min(width, 3.6) + 0.3


def _chart(axes: Axes, chart: Chart, width: float) -> None:
    axes.locator_params("x", nbins=max(int(1.3 * width), 4))
    for series in chart.series:
        _series(axes, series)
    for axis, drawn, limit, line in (
        (chart.x, axes.xaxis, axes.set_xlim, axes.axvline),
        (chart.y, axes.yaxis, axes.set_ylim, axes.axhline),
    ):
        drawn.set_label_text(_plain(axis.label, 36))
        if axis.ticks:
            drawn.set_ticks(range(len(axis.ticks)), _ticks(axis, width))
        if limits := axis.span(downward=axis is chart.y):
            limit(limits)
        if axis.ratio:
            (axes.set_xscale if axis is chart.x else axes.set_yscale)("log", base=2)
            drawn.set_major_formatter("{x:g}")
        if axis.zero_line:
            line(int(axis.ratio), color=GREY, linewidth=0.8, zorder=0)
    if len(chart.x.ticks) > 10:
        axes.tick_params("x", labelsize=7)
    elif sum(map(len, chart.x.ticks)) > 30:
        axes.tick_params("x", labelrotation=90)


def _series(axes: Axes, series: Series) -> None:
    x, y = np.asarray(series.x), np.asarray(series.y)
    if series.bounds and series.style == "line":
        axes.fill_between(x, *series.bounds, color=series.colour, alpha=0.18, linewidth=0)
    elif series.bounds and series.bars == "x":
        axes.hlines(y, *series.bounds, color=series.colour, linewidth=1)
    elif series.bounds:
        axes.vlines(x, *series.bounds, color=series.colour, linewidth=1)
    axes.plot(x, y, color=series.colour, **_STYLES[series.style])


def _bulls_eye(axes: Axes, panel: BullsEye, scale: Scale) -> None:
    for tile in tiles(panel, scale):
        axes.fill(*tile.outline.T, facecolor=tile.fill, edgecolor=GREY, linewidth=0.6)
        axes.text(
            tile.centre[0], tile.centre[1], tile.text, color=tile.ink, ha="center", va="center", size=7.5
        )
    for name, x, y, angle in WALLS:
        axes.text(x, y, name, rotation=angle, color=GREY, ha="center", va="center", size=8)
    axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2))


def _middle(points: Any) -> Any:
    return (points.min(axis=0) + points.max(axis=0)) / 2


def _surface(axes: Axes, panel: SurfaceView, scale: Scale | None, reach: float) -> None:
    """Far triangles first. The inside, which shows through the valves, is grey."""
    middle = _middle(panel.points)
    seen = (panel.points - middle) @ panel.view.T
    triangles = panel.triangles[np.argsort(seen[panel.triangles, 2].mean(axis=1))]
    normals = area_vectors(seen, triangles)
    facing = normals[:, 2:] / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    if panel.colours is not None:
        colours = np.median(panel.colours[triangles], axis=1)
    elif scale and panel.values is not None:
        colours = scale.colours(panel.values[triangles].mean(axis=1))
    else:
        colours = np.full((len(triangles), 3), 0.92)
    colours = np.where(facing > 0, colours, 0.6) * (0.72 + 0.28 * np.abs(facing))
    shown = in_sight(outlines := seen[triangles, :2])
    faces = PolyCollection(
        outlines[shown], facecolors=colours[shown], edgecolors=colours[shown], linewidths=0.3
    )
    axes.add_collection(faces, autolim=False)
    if panel.arrows is not None:
        arrows = (panel.arrows - middle) @ panel.view.T
        centres, middles = seen[triangles].mean(axis=1), arrows.mean(axis=1)
        under = np.linalg.norm(middles[:, None] - centres, axis=2).argmin(axis=1)
        tails, tips = arrows[facing[under, 0] > 0.2, :, :2].transpose(1, 2, 0)
        axes.quiver(*tails, *(tips - tails), color=INK, angles="xy", scale_units="xy", scale=1, width=0.005)
    for landmark in panel.landmarks:
        x, y, z = seen[[*landmark.points, landmark.points[0]]].T
        in_front = seen[np.hypot(seen[:, 0] - x[0], seen[:, 1] - y[0]) < 0.15 * reach, 2].max() - z[0]
        if len(landmark.points) == 1 and in_front > 0.4 * reach:
            continue
        axes.plot(
            x, y, color=INK, linewidth=0.7, marker="o" if len(landmark.points) == 1 else "", markersize=3
        )
        halo = [withStroke(linewidth=2, foreground="white")]
        axes.text(x.mean(), y.max() + 0.03 * reach, landmark.name, ha="center", size=7.5, path_effects=halo)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))


def _colour_bar(
    drawn: matplotlib.figure.Figure, beside: list[Axes], scale: Scale, rows: int, height: float
) -> None:
    colours = ScalarMappable(
        Normalize(scale.low, scale.high), LinearSegmentedColormap.from_list("", scale.stops)
    )
    beyond = ("both" if scale.low < 0 else "max") if scale.clipped else "neither"
    shrink = 0.85 / rows**0.7
    bar = drawn.colorbar(colours, ax=beside, shrink=shrink, ticks=scale.ticks, extend=beyond)
    bar.set_label(_plain(scale.label, int(12 * shrink * height), 4))
    if scale.ends:
        bar.set_ticks(scale.ticks, labels=[f"{abs(tick):g}" for tick in scale.ticks])
        bar.ax.set_xlabel(scale.ends[0], size=8, loc="left", labelpad=7 + 6 * scale.clipped)
        bar.ax.set_title(scale.ends[1], size=8, loc="left")
