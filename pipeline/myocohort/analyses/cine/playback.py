"""One subject's beat as the review page plays it: pixels as they were acquired, and contours as lines.

The page draws the lines at the screen's resolution, so they stay whole however small a panel is.
"""

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import contourpy
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from myocohort.analyses.cine.route import CineRoute
from myocohort.arrays import BoolArray, FloatArray
from myocohort.motion.cine.deformation import INNER, OUTER
from myocohort.motion.cine.long_axis import Plane, planes_of
from myocohort.motion.cine.surroundings import Surroundings, as_greys
from myocohort.motion.cine.ventricle import RAYS
from myocohort.motion.cine.views import LongAxis

_STEPS_PER_PIXEL, _QUALITY, _MARGIN_MM = 8, 82, 14
_IN_A_ROW = 10
# Fat near the coil sets the brightest grey, and would leave the wall dark.
_LIGHTER = np.rint(255 * np.linspace(0, 1, 256) ** 0.75).astype(int).tolist()


@dataclass(frozen=True)
class Panel:
    """`image` has its frames in rows of ten, each of `size` (columns, rows). `frames` says which shows
    each frame of the stack. `matrix` takes (column, row) to a square from -1 to 1, as a canvas takes it.

    `lines` has, for each kind of contour and frame of the stack, an SVG path in eighths of a pixel.
    """

    title: str
    image: str
    size: tuple[int, int]
    frames: list[int]
    matrix: list[float]
    lines: dict[str, list[str]]


def panels(route: CineRoute) -> list[Panel]:
    """The slices from base to apex, seen from the apex with the septum on the left, then the long axes."""
    stack = route.stack
    planes = {id(plane.view): plane for plane in planes_of(stack)}
    views = (_long_axis(route, view, planes.get(id(view))) for view in stack.long_axes)
    return [*_slices(route), *views]


def _slices(route: CineRoute) -> Iterator[Panel]:
    stack, wide = route.stack, Surroundings.of(route.prepared)
    first, *corner = np.rint(wide.grid.index(stack.grid.origin)).astype(int)
    septum, anterior, _ = route.frame.axes @ wide.grid.directions[1:].T
    right = -septum / np.linalg.norm(septum)
    down = np.array([right[1], -right[0]])
    turn = wide.grid.spacing[1:, None] * np.column_stack([right, -np.sign(down @ anterior) * down])
    left = {each.frame: each for each in stack.contours}
    heart = np.logical_or.reduce([wide.placed(stack.cavity | stack.wall, stack.grid), *wide.right.values()])
    matrix = _framing(turn, np.argwhere(heart.any(axis=0)))
    tracked = {name: _sections(route, face) + corner for name, face in _faces(route)}
    frames, count = range(len(stack.cine)), wide.grid.shape[0]
    for at in reversed(range(count)):
        k = at - first
        lines = {"right": [_outline([wide.right[n][at]]) if n in wide.right else "" for n in frames]}
        if 0 <= k < stack.grid.shape[0]:
            lines |= {name: _paths(rings[:, k], "z") for name, rings in tracked.items()}
            masks = {n: (each.cavity[k], each.cavity[k] | each.wall[k]) for n, each in left.items()}
            lines["labels"] = [_outline(masks[n], corner) if n in masks else "" for n in frames]
        title = f"slice {count - at}" + {0: ", apex", count - 1: ", base"}.get(at, "")
        yield _panel(title, wide.pixels[:, at], list(frames), matrix, lines)


def _faces(route: CineRoute) -> list[tuple[str, int]]:
    """A shell that stands for the wall is not drawn."""
    return [("endocardium", INNER), *([("epicardium", OUTER)] if route.stack.wall.any() else [])]


def _sections(route: CineRoute, face: int) -> FloatArray:
    """The face in the stack's pixels, (frame, slice, angle, 2); NaN where it does not reach a slice."""
    stack, tracking = route.stack, route.tracking
    heights, found = np.arange(stack.grid.shape[0]) * stack.grid.spacing[0], []
    for frame in range(len(stack.cine)):
        pose = tracking.poses[frame]
        rings = tracking.deformation.sections(pose, heights, face)
        points = rings.centres[:, None] + np.maximum(rings.radii, 0)[..., None] * RAYS
        points[(heights >= pose.valve) | (rings.radii.mean(axis=1) < 0.5)] = np.nan
        found.append(points / stack.grid.spacing[1:] + stack.shifts[:, None])
    return np.array(found)


def _long_axis(route: CineRoute, view: LongAxis, plane: Plane | None) -> Panel:
    """With the base on top. A view that the tracker left out has no contours."""
    stack, pixels = route.stack, as_greys(view.cine)[:, 0]
    septum, anterior, base = route.frame.axes @ view.grid.directions[1:].T
    down = -base / np.linalg.norm(base)
    right = np.array([down[1], -down[0]])
    across = max(septum, anterior, key=lambda each: abs(each @ right))
    turn = view.grid.spacing[1:, None] * np.column_stack([-np.sign(across @ right) * right, down])
    frames = range(len(stack.cine))
    if plane is None:
        shown = [frame * len(pixels) // len(frames) for frame in frames]
        matrix = _framing(turn, view.grid.corners[:, 1:], 0)
        return _panel("long axis, not used", pixels, shown, matrix, {})
    origin = plane.index[:, 0, 0]
    to_view = np.array([plane.index[:, 1, 0], plane.index[:, 0, 1]]) - origin
    cuts = {
        name: [origin + _cut(each, plane) @ to_view for each in route.tracking.faces[:, face]]
        for name, face in _faces(route)
    }
    shown = [plane.showing(frame) for frame in frames]
    lines = {name: [_path([each]) for each in cut] for name, cut in cuts.items()}
    drawn = {each.frame: (each.cavity[0], each.cavity[0] | each.wall[0]) for each in view.contours}
    lines["labels"] = [_outline(drawn[n]) if n in drawn else "" for n in shown]
    matrix = _framing(turn, np.vstack([each for cut in cuts.values() for each in cut]), 1.5 * _MARGIN_MM)
    return _panel("long axis", pixels, shown, matrix, lines)


def _cut(rings: FloatArray, plane: Plane) -> FloatArray:
    """Where the plane cuts a face (ring, angle, 3): from the rim round the apex to the rim, in its pixels."""
    off = (rings - plane.origin) @ np.cross(*plane.axes)
    after, later = np.roll(rings, -1, axis=1), np.roll(off, -1, axis=1)
    sides = []
    for crossing in ((off < 0) & (later >= 0), (off >= 0) & (later < 0)):
        at = np.flatnonzero(crossing.any(axis=1)), crossing.argmax(axis=1)[crossing.any(axis=1)]
        share = (off[at] / (off[at] - later[at]))[:, None]
        sides.append(plane.pixel(rings[at] + share * (after[at] - rings[at])))
    sides = [side[np.argsort(side[:, 0])] for side in sides]
    return np.vstack([sides[0][::-1], sides[1]])


def _framing(turn: FloatArray, points: NDArray[np.number], margin: float = _MARGIN_MM) -> list[float]:
    """`turn` takes (row, column) to millimetres right and down. The square holds all `points`."""
    placed = points @ turn
    middle, half = (placed.max(axis=0) + placed.min(axis=0)) / 2, np.ptp(placed, axis=0).max() / 2 + margin
    return (np.vstack([turn[::-1], -middle]) / half).round(6).ravel().tolist()


def _panel(
    title: str, pixels: NDArray[np.uint8], frames: list[int], matrix: list[float], lines: dict[str, list[str]]
) -> Panel:
    count, rows, columns = pixels.shape
    padded = np.pad(pixels, [(0, -count % _IN_A_ROW if count > _IN_A_ROW else 0), (0, 0), (0, 0)])
    sheet = np.vstack([np.hstack(list(padded[at : at + _IN_A_ROW])) for at in range(0, count, _IN_A_ROW)])
    Image.fromarray(sheet).point(_LIGHTER).save(content := io.BytesIO(), "JPEG", quality=_QUALITY)
    image = f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
    return Panel(title, image, (columns, rows), frames, matrix, lines)


def _outline(masks: Iterable[BoolArray], corner: Sequence[int] = (0, 0)) -> str:
    lines: list[FloatArray] = []
    for mask in (each for each in masks if each.any()):
        (top, bottom), (left, right) = (np.flatnonzero(mask.any(axis=at))[[0, -1]] for at in (1, 0))
        boxed = np.zeros((bottom - top + 3, right - left + 3))
        boxed[1:-1, 1:-1] = mask[top : bottom + 1, left : right + 1]
        found = contourpy.contour_generator(z=boxed).lines(0.5)
        lines += [np.asarray(line)[:, ::-1] + (top - 1, left - 1) + corner for line in found]
    return _path(lines, "z")


def _path(lines: Iterable[FloatArray], ending: str = "") -> str:
    """Of lines of (row, column)."""
    return "".join(_paths(line[None], ending)[0] for line in lines if len(line) > 1)


def _paths(lines: FloatArray, ending: str) -> list[str]:
    """One for each of (line, point, 2). It is empty where a point is not known."""
    known = np.isfinite(lines.sum(axis=(1, 2)))
    steps = np.rint(np.where(known[:, None, None], lines, 0)[..., ::-1] * _STEPS_PER_PIXEL).astype(int)
    steps[:, 1:] = np.diff(steps, axis=1)
    form = "M%d %dl" + " ".join(["%d"] * (steps[0].size - 2)) + ending
    rows = zip(steps.reshape(len(steps), -1).tolist(), known, strict=True)
    return [(form % tuple(row)).replace(" -", "-") if is_known else "" for row, is_known in rows]
