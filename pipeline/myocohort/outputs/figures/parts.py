"""What a figure is made of. All text in it is plain text, whoever wrote it."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from myocohort.arrays import BoolArray, FloatArray, IntArray, Points, Triangles
from myocohort.outputs.figures.colours import Scale

_STRIP_PIXELS = 336


@dataclass(frozen=True)
class Series:
    """Values on a chart. A line's `bounds` are a band round it; those of points are bars along `bars`.

    A label puts the series in the figure's legend. `names` tell whose each point is. A line breaks at NaN.
    """

    style: Literal["line", "dashed", "faint", "joined", "points", "hollow"]
    x: ArrayLike
    y: ArrayLike
    colour: str
    label: str = ""
    bounds: tuple[ArrayLike, ArrayLike] | None = None
    bars: Literal["x", "y"] = "y"
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Axis:
    """`ticks` are names for the positions 0, 1, .., which on a vertical axis run downward.

    An axis of a `ratio` is logarithmic, takes no `limits`, and has its `zero_line` at 1.
    """

    label: str
    ticks: Sequence[str] = ()
    limits: tuple[float, float] | None = None
    zero_line: bool = False
    ratio: bool = False

    def span(self, downward: bool) -> tuple[float, float] | None:
        """The values at its two ends, unless the data are to decide."""
        if not self.ticks:
            return self.limits
        return (len(self.ticks) - 0.5, -0.5) if downward else (-0.5, len(self.ticks) - 0.5)


@dataclass(frozen=True)
class Chart:
    """`undrawn` has the places of subjects who are in no series, for the report to ring a chosen one."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    undrawn: Series | None = None


@dataclass(frozen=True)
class BullsEye:
    """A value for each of the 17 AHA segments. Those that are `starred` get an asterisk.

    Where the wall `thickens`, as in radial strain, a higher value is the stronger one. Numbers that are
    `printed` stand in the segments in place of the values, which then only colour them. In a figure without
    a scale, each has its own `scale`.
    """

    title: str
    values: FloatArray
    digits: int = 0
    starred: BoolArray | None = None
    thickens: bool = False
    printed: FloatArray | None = None
    scale: Scale | None = None


@dataclass(frozen=True)
class Landmark:
    """A named point of a surface, or a closed line through several."""

    name: str
    points: Sequence[int]


@dataclass(frozen=True)
class Places:
    """The regions of a surface. `of_point` is each point's position in `names`."""

    names: Sequence[str]
    of_point: IntArray


@dataclass(frozen=True)
class SurfaceView:
    """A surface in 3D. The rows of `view` point right, up and toward the reader.

    It is coloured by `values` on the figure's scale, or else by the `colours` (point, 3) themselves.
    `arrows` is (arrow, 2, 3), from tail to tip. `sides` name directions, in lower case: when the reader
    turns the surface, the one that then faces them takes the place of the one in the title.
    """

    title: str
    points: Points
    triangles: Triangles
    view: FloatArray
    values: NDArray[Any] | None = None
    colours: NDArray[Any] | None = None
    landmarks: Sequence[Landmark] = ()
    arrows: FloatArray | None = None
    places: Places | None = None
    sides: Mapping[str, Sequence[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Picture:
    title: str
    png: bytes

    def strips(self, small: bool = False) -> list[str]:
        """As data addresses, to stand side by side. A phone stacks them: shrinking breaks up thin lines.

        `small` ones are compressed with some loss, for a page that holds very many.
        """
        from PIL import Image

        image, kind, parts = Image.open(io.BytesIO(self.png)), "jpeg" if small else "png", []
        for left in range(0, image.width, _STRIP_PIXELS):
            content = io.BytesIO()
            strip = image.crop((left, 0, min(left + _STRIP_PIXELS, image.width), image.height))
            (strip.convert("RGB") if small else strip).save(content, kind, quality=80, subsampling=0)
            parts.append(f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}")
        return parts


Panel: TypeAlias = Chart | BullsEye | SurfaceView | Picture


def on_one_scale(charts: Sequence[Chart], *axes: Literal["x", "y"]) -> list[Chart]:
    """The charts with the same limits on those axes."""
    limits = {}
    for axis in axes:
        parts = [
            np.ravel(np.asarray(values, float))
            for chart in charts
            for each in chart.series
            for values in (getattr(each, axis), *(each.bounds if each.bounds and each.bars == axis else ()))
        ]
        zero = [0.0] * any(getattr(chart, axis).zero_line for chart in charts)
        found = np.concatenate([zero, *parts])
        if len(found := found[np.isfinite(found)]):
            margin = 0.06 * (np.ptp(found) or 1)
            limits[axis] = (float(found.min() - margin), float(found.max() + margin))
    return [
        replace(
            chart,
            x=replace(chart.x, limits=limits.get("x", chart.x.limits)),
            y=replace(chart.y, limits=limits.get("y", chart.y.limits)),
        )
        for chart in charts
    ]


def side_by_side(count: int, position: int, among: int) -> FloatArray:
    """Places on a named axis for one of several series, so that they do not hide one another."""
    return np.arange(count, dtype=np.float64) + (position - (among - 1) / 2) * min(0.25, 0.7 / among)
