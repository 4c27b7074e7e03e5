"""What long-axis cines say: how far the mitral ring descends, and the apex rises.

In each view, the two ends of the wall are followed as patches of the image, and the cavity's tip as the
end of the blood. Between them a wall has no texture that would show its sliding.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, IntArray, Points
from myocohort.geometry.cycle import FEWEST_FRAMES
from myocohort.motion.cine.deformation import Deformation
from myocohort.motion.cine.guidance import guided
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.ventricle import RAYS
from myocohort.motion.cine.views import LongAxis

_MARGIN_MM, _MOST_SHIFT_MM = 35, 12
_LEAST_AGREEMENT = 0.5
_PATCH_MM, _STEP_MM, _BELOW_RIM_MM = 9, 6, 2.0
_TIP_SHADE = 0.3
_MOST_TIP_RISE = 0.1
_LAZY = 0.02
_DEPTH = 0.2
"""Of the followed points in the wall, from the endocardium."""
_SYSTOLE, _PART_OF_A_BEAT = 0.4, 1.6
_TILT_RIDGE = 0.3
_NEAR_THE_TOP_MM = 3


@dataclass(frozen=True)
class Plane:
    """A view, put in line with the stack and resampled at 1 mm with its rows along the axis.

    Pixel n of `images` (frame, row, column) is at origin + n @ axes, in the coordinates of `Ventricle`.
    `frames` tells which of its frames, as a fraction, shows each frame of the stack.
    """

    view: LongAxis
    origin: FloatArray
    axes: FloatArray
    index: FloatArray
    """Of each pixel in the view's own grid: (2, row, column)."""
    frames: FloatArray

    def showing(self, frame: int) -> int:
        """Its own frame that is nearest to that of the stack."""
        return round(self.frames[frame]) % len(self.view.cine)

    def image(self, frame: int) -> FloatArray:
        return self.resampled(self.view.cine[frame, 0])

    def resampled(self, values: NDArray[np.generic]) -> FloatArray:
        return ndimage.map_coordinates(values, self.index, float, order=1, mode="nearest")

    def pixel(self, points: Points) -> FloatArray:
        return (points - self.origin) @ self.axes.T


def planes_of(stack: Stack) -> list[Plane]:
    """The views that show what the stack does where they cross it."""
    slices = [stack.in_line(frame) for frame in range(len(stack.cine)) if stack.long_axes]
    return [plane for view in stack.long_axes if (plane := _plane(stack, slices, view))]


def tip_at_end_diastole(stack: Stack) -> float:
    """The height at which the blood ends, or NaN. Slices far apart leave the cavity's length open."""
    heights = [
        plane.origin[0] + rows[0] * plane.axes[0, 0]
        for plane in planes_of(stack)
        if (rows := _blood_tip(stack, plane, plane.image(plane.showing(stack.ed_frame))[None])) is not None
    ]
    return float(np.median(heights)) if heights else np.nan


def lengthwise_motion(stack: Stack, deformation: Deformation, planes: list[Plane]) -> FloatArray:
    """`Pose.lengthwise` for each frame of the stack, in the order acquired."""
    views = [_rises(stack, plane) for plane in planes]
    angles = np.concatenate([each.angles for each in views])
    design = np.column_stack([np.ones(len(angles)), RAYS[angles]])
    sureness = np.concatenate([each.sureness for each in views])
    weighted = design.T * sureness / sureness.mean()
    system = weighted @ design + np.diag([0, _TILT_RIDGE, _TILT_RIDGE])
    rims = np.linalg.solve(system, weighted @ np.hstack([each.rim for each in views]).T).T
    tips = [each.tip for each in views if each.tip is not None]
    if not tips:
        return np.array([deformation.lengthwise(rim) for rim in rims])
    # Where the cavity closes altogether, the blood ends far above the tissue's tip.
    most = _MOST_TIP_RISE * deformation.length
    rises = np.clip(np.median(tips, axis=0), -most, most)
    return np.array([deformation.lengthwise(*each) for each in zip(rims, rises, strict=True)])


def _plane(stack: Stack, slices: list[FloatArray], view: LongAxis) -> Plane | None:
    """`slices` are the frames of the stack, put in line."""
    ventricle = stack.ventricle
    normal = stack.grid.directions @ view.grid.directions[0]
    axis = ventricle.on_axis(np.array([ventricle.apex, ventricle.base]))
    off_axis = (axis - stack.to_local(view.grid.origin)) @ normal
    if len(view.cine) < min(len(stack.cine), 6):
        return None
    up = np.eye(3)[0] - normal[0] * normal
    axes = np.array([up, np.cross(normal, up)]) / np.linalg.norm(up)
    half = np.ceil([(ventricle.base - ventricle.apex) / 2 + _MARGIN_MM, ventricle.outer.max() + _MARGIN_MM])
    origin = axis.mean(axis=0) - off_axis.mean() * normal - half @ axes
    points = origin + np.moveaxis(np.indices((2 * half + 1).astype(int)), 0, -1) @ axes

    def moved(shift: FloatArray, frames: FloatArray) -> Plane:
        index = np.moveaxis(view.grid.index(stack.to_world(points + shift @ axes))[..., 1:], -1, 0)
        return Plane(view, origin, axes, index, frames)

    frames = _frames(stack, view)
    still = moved(np.zeros(2), frames)
    lines = _crossings(stack, still)
    seen = np.array([stack.value_at(each, stack.to_world(origin + lines @ axes)) for each in slices])
    full = seen[stack.ed_frame]
    # The mean over the beat is the same wherever the view starts.
    roughly = moved(_breath_hold_shift(still.resampled(view.cine.mean(axis=0)[0]), lines, full)[0], frames)
    if len(stack.cine) == 2:
        frames = _both_ends(stack, roughly, _agreement(roughly, lines, seen)[stack.ed_frame])
    elif len(stack.cine) >= FEWEST_FRAMES:
        frames = frames + _lag(frames, _agreement(roughly, lines, seen))
    first = replace(still, frames=frames).showing(stack.ed_frame)
    shift, agreement = _breath_hold_shift(still.image(first), lines, full)
    return moved(shift, frames) if agreement >= _LEAST_AGREEMENT else None


def _frames(stack: Stack, view: LongAxis) -> FloatArray:
    """Systole lasts as the square root of the heartbeat (Bazett), and diastole takes up the rest.

    A stack that is far shorter than the view holds only a part of a beat, and goes by the clock.
    """
    count, own = len(stack.cine), len(view.cine)
    longer = own * view.frame_ms / (count * stack.frame_ms) if view.frame_ms and stack.frame_ms else 1
    if longer > _PART_OF_A_BEAT:
        return own * np.arange(count) / count / longer
    systole = _SYSTOLE / np.sqrt(max(longer, 0.5))
    return own * np.interp(np.arange(count) / count, [0, _SYSTOLE, 1], [0, systole, 1])


def _lag(frames: FloatArray, agreement: FloatArray) -> int:
    """By how many of its own frames a view is late: a trigger or a converter may start it elsewhere."""
    count, nearest = agreement.shape[1], np.rint(frames).astype(int)
    lags = sorted(range(-(count // 4), count // 4 + 1), key=abs)
    return max(lags, key=lambda lag: agreement[np.arange(len(frames)), (nearest + lag) % count].sum())


def _both_ends(stack: Stack, plane: Plane, full: FloatArray) -> FloatArray:
    """The view's frames that show those of a stack of two, which has no clock.

    `full` is their agreement with end-diastole, and is least at end-systole. The wall looks much the same
    before the atrial kick, so end-diastole is sought in the half beat before, with the base near its highest.
    """
    count = len(full)
    before = (full.argmin() - 1 - np.arange((count + 1) // 2)) % count
    start = before[full[before].argmax()]
    heights = _rises(stack, replace(plane, frames=np.append([start] * 2, before))).rim[2:].mean(axis=1)
    highest = before[heights > heights.max() - _NEAR_THE_TOP_MM]
    return np.roll([highest[full[highest].argmax()], full.argmin()], stack.ed_frame).astype(float)


def _crossings(stack: Stack, plane: Plane) -> FloatArray:
    """The plane's pixels (slice, 48, 2) along the lines in which it cuts the ventricle's slices."""
    ventricle = stack.ventricle
    centres = plane.pixel(ventricle.on_axis(ventricle.heights))
    rows = (ventricle.heights - plane.origin[0]) / plane.axes[0, 0]
    reach = ventricle.outer.mean(axis=1, keepdims=True) + 10
    return np.dstack(np.broadcast_arrays(rows[:, None], centres[:, 1:] + reach * np.linspace(-1, 1, 48)))


def _agreement(plane: Plane, lines: FloatArray, seen: FloatArray) -> FloatArray:
    """Of each frame of the stack, as it is `seen` along the `lines`, with each of the view's own.

    Where the view cuts the slices, both show the same wall, so their changes over the beat must agree.
    """
    index = [ndimage.map_coordinates(each, np.moveaxis(lines, -1, 0), order=1) for each in plane.index]
    own = [
        ndimage.map_coordinates(each[0], index, float, order=1, mode="nearest") for each in plane.view.cine
    ]
    changes, expected = (each - each.mean(axis=0) for each in map(_standardised, map(np.array, (own, seen))))
    return np.einsum("asp,bsp->ab", expected, changes)


def _breath_hold_shift(image: FloatArray, lines: FloatArray, seen: FloatArray) -> tuple[FloatArray, float]:
    """Where a plane's image agrees best with what is `seen` in the slices along the `lines`, and how well."""
    shifts = np.moveaxis(np.indices((2 * _MOST_SHIFT_MM + 1,) * 2), 0, -1).reshape(-1, 2) - _MOST_SHIFT_MM
    image = ndimage.uniform_filter1d(image, 7, axis=0)
    tried = ndimage.map_coordinates(
        image, np.moveaxis(lines + shifts[:, None, None], -1, 0), order=1, mode="nearest"
    )
    agreement = np.mean(_standardised(tried) * _standardised(seen), axis=(1, 2))
    # Of shifts that agree about equally, the least is the likeliest.
    best = np.argmax(agreement - 0.05 * np.sum((shifts / _MOST_SHIFT_MM) ** 2, axis=1))
    return shifts[best].astype(float), float(agreement[best])


def _standardised(values: FloatArray) -> FloatArray:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / np.maximum(centred.std(axis=-1, keepdims=True), 1e-30)


@dataclass(frozen=True)
class _Rises:
    """Since end-diastole, in each frame of the stack. `rim` is (frame, end), at the two `angles` at which the
    plane cuts it, and `sureness` tells how well each end could be seen. The `tip` may not have been seen."""

    angles: IntArray
    rim: FloatArray
    sureness: FloatArray
    tip: FloatArray | None


def _rises(stack: Stack, plane: Plane) -> _Rises:
    ventricle, count = stack.ventricle, len(plane.view.cine)
    rim = (1 - _DEPTH) * ventricle.rings(outer=False)[-1] + _DEPTH * ventricle.rings(outer=True)[-1]
    columns, off_plane = plane.pixel(rim)[:, 1], np.abs((rim - plane.origin) @ np.cross(*plane.axes))
    angles = np.array(
        [np.where((columns > columns.mean()) == side, off_plane, np.inf).argmin() for side in (0, 1)]
    )

    first = plane.showing(stack.ed_frame)
    images = np.array([ndimage.gaussian_filter(plane.image(frame), 0.8) for frame in range(count)])
    images = np.roll(images, -first, axis=0)
    starts = plane.pixel(rim[angles]) - [_BELOW_RIM_MM, 0]
    paths, sureness = zip(*(_followed(images, start) for start in starts), strict=True)
    tip = _blood_tip(stack, plane, images)
    rows = np.roll(np.column_stack([*paths, np.zeros(count) if tip is None else tip]), first, axis=0)
    height = rows[:, :2].mean(axis=1)

    drawn = {each.frame: plane.resampled(each.cavity[0]) > 0.5 for each in plane.view.contours}
    known = {frame: _label_ends(mask) for frame, mask in drawn.items() if mask.any(axis=0).sum() > 10}
    if len(known) > 1:
        rows = guided(rows, known, height)

    rises = np.array([np.interp(plane.frames, np.arange(count), each, period=count) for each in rows.T]).T
    rises = (rises - rises[stack.ed_frame]) * plane.axes[0, 0]
    if len(known) > 1:
        return _Rises(angles, rises[:, :2], np.ones(2), rises[:, 2])
    return _Rises(angles, rises[:, :2], np.array(sureness), None if tip is None else rises[:, 2])


def _blood_tip(stack: Stack, plane: Plane, images: FloatArray) -> FloatArray | None:
    """The row in each image at which the blood ends, unless it runs on into the fat beyond the apex."""
    ventricle = stack.ventricle
    heights = ventricle.apex + (ventricle.base - ventricle.apex) * np.linspace(0.25, 0.6, 12)
    centres = plane.pixel(ventricle.on_axis(heights))
    inner, outer = (
        ventricle.radii(heights, outer=side).mean(axis=1, keepdims=True) for side in (False, True)
    )

    def pixels(offsets: FloatArray) -> tuple[IntArray, ...]:
        return tuple(
            np.rint(each).astype(int)
            for each in np.broadcast_arrays(centres[:, :1], centres[:, 1:] + offsets)
        )

    pool, wall = pixels(inner * np.linspace(-0.4, 0.4, 7)), pixels((inner + outer) / 2 * [-1, 1])
    last = int(plane.pixel(ventricle.on_axis(np.array([ventricle.outer_apex])))[0, 0]) - 6
    near = np.zeros(images.shape[1:], bool)
    near[last : int(centres[-1, 0]), int(centres[0, 1] - inner[0, 0]) : int(centres[0, 1] + inner[0, 0])] = (
        True
    )
    muscle, rows = np.percentile([image[wall] for image in images], 25), []
    for image in images:
        level = muscle + _TIP_SHADE * (np.percentile(image[pool], 75) - muscle)
        parts = ndimage.label((image > level) & near)[0]
        touched = parts[pool][parts[pool] > 0]
        if not len(touched):
            return None
        row, column = np.argwhere(parts == np.bincount(touched).argmax())[0]
        if row == last:
            return None
        inside, outside = image[row, column:][:5].max(), image[row - 1, column:][:5].max()
        rows.append(row - np.clip((inside - level) / max(inside - outside, 1e-30), 0, 1))
    return np.array(rows)


def _label_ends(mask: BoolArray) -> FloatArray:
    """The rows at which a labelled cavity ends: in each half of its base, and at its tip.

    Where the cavity is wider than its valve, the outer columns end at the wall, which slopes steeply.
    """
    rows = np.arange(len(mask))[:, None]
    tops, bottoms = np.where(mask, rows, 0).max(axis=0), np.where(mask, rows, len(mask)).min(axis=0)
    level = np.abs(ndimage.gaussian_filter1d(tops, 1.5, order=1, output=float)) < 1
    basal = tops[(level & (tops >= (tops.max() + bottoms.min()) / 2)) | (tops == tops.max())].repeat(2)
    return np.array([*map(np.median, np.array_split(basal, 2)), np.sort(bottoms)[:5].mean()])


def _followed(images: FloatArray, start: FloatArray) -> tuple[FloatArray, float]:
    """The row in each image of the patch at `start` in the first, and how much worse other rows match.

    Each image is compared with the one before, which is most alike, and with the first, which does not drift.
    """
    reach = _STEP_MM if len(images) > 15 else 3 * _STEP_MM if len(images) < 6 else 2 * _STEP_MM
    path, margins = [start], []
    for before, image in zip(images, [*images[1:], images[0]], strict=True):
        around = _patch(image, path[-1], _PATCH_MM + reach)
        scores = _correlation(around, _patch(before, path[-1], _PATCH_MM))
        scores += _correlation(around, _patch(images[0], start, _PATCH_MM))
        step, best = _peak(scores), scores.max(axis=1)
        margins.append(best.max() - best[np.abs(np.arange(len(best)) - step[0]) > 3].max())
        path.append(path[-1] + step - reach)
    rows, sureness = np.array(path)[:, 0], float(np.mean(margins)) + 1e-9
    if len(images) < 6:
        return rows[:-1], sureness
    # A heartbeat ends where it began. What is left over has gathered wherever the patch moved.
    travelled = np.append(0, np.cumsum(np.abs(np.diff(rows)) + 1e-9))
    return (rows - travelled / travelled[-1] * (rows[-1] - rows[0]))[:-1], sureness


def _patch(image: FloatArray, centre: FloatArray, half: int) -> FloatArray:
    index = np.indices((2 * half + 1,) * 2) - half + centre[:, None, None]
    return ndimage.map_coordinates(image, index, order=1, mode="nearest")


def _correlation(around: FloatArray, patch: FloatArray) -> FloatArray:
    """Of the patch with each window of its size, weighted toward its middle."""
    bell = np.exp(-2 * np.linspace(-1, 1, len(patch)) ** 2)
    weights = np.outer(bell, bell).ravel() / bell.sum() ** 2
    windows = sliding_window_view(around, patch.shape)
    flat, centred = windows.reshape(-1, patch.size), patch.ravel() - weights @ patch.ravel()
    variances = (flat**2 @ weights - (flat @ weights) ** 2) * (weights @ centred**2)
    return (flat @ (weights * centred) / np.sqrt(np.maximum(variances, 1e-60))).reshape(windows.shape[:2])


def _peak(scores: FloatArray) -> FloatArray:
    """Between pixels. Along an edge, where the scores are level, the least step is taken."""
    offsets = np.indices(scores.shape) - len(scores) // 2
    lazy = scores - _LAZY * np.sum(offsets**2, axis=0) / (len(scores) // 2) ** 2
    row, column = np.add(np.unravel_index(lazy[1:-1, 1:-1].argmax(), np.subtract(scores.shape, 2)), 1)
    lines = np.array([scores[row - 1 : row + 2, column], scores[row, column - 1 : column + 2]])
    bends = np.minimum(lines @ [1, -2, 1], -1e-9)
    return np.array([row, column]) + np.clip(lines @ [1, 0, -1] / (2 * bends), -1, 1)
