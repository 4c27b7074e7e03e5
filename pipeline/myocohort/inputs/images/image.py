"""An image with its place in the patient, and the 48 ways to store one grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import BoolArray, FloatArray
from myocohort.errors import InputError
from myocohort.motion.cine.grid import Grid

LPS_TO_RAS = np.array([-1.0, -1.0, 1.0])
"""ITK and DICOM count toward the patient's left and back, NIfTI to the right and front. Its own inverse."""

# Two programs round one header differently; no real difference between grids is this small.
SAME_WITHIN_VOXELS = 0.2
_ROUNDING = 0.005
_FRAME_MS = (5, 200)
# Any direction will do that no scanner's axes are likely to be at right angles to.
_TIE_BREAK = np.array([0.31, 0.57, 0.76])

Layout = tuple[tuple[int, ...], tuple[bool, ...]]


@dataclass(frozen=True)
class Image:
    """`values` is (frame, *grid.shape). The grid is in RAS patient coordinates."""

    values: NDArray[Any]
    grid: Grid
    frame_ms: float | None = None

    def __str__(self) -> str:
        size = " x ".join(map(str, (*self.grid.shape[::-1], len(self.values))))
        return f"{size} voxels of {' x '.join(f'{step:.3g}' for step in self.grid.spacing[::-1])} mm"

    def reordered(self, order: tuple[int, ...], flips: tuple[bool, ...]) -> "Image":
        """The same image, whose new axis a is the old axis order[a], reversed where flips[a]."""
        values = self.values.transpose(0, *(axis + 1 for axis in order))
        values = np.flip(values, tuple(axis + 1 for axis in range(3) if flips[axis]))
        return replace(self, values=values, grid=self.grid.reordered(order, flips))

    def stored_as(self, grid: Grid) -> "Image":
        """The same image with its axes as in `grid`, which has the same voxels."""
        layout = matching_layout(self.grid, grid)
        if layout is None:
            raise ValueError("the grids differ")
        return replace(self.reordered(*layout), grid=grid)

    def spread_over(self, grid: Grid) -> "Image | None":
        """With all the voxels of `grid`, zero where it had none, and its own order of axes.

        None unless its voxels are among those of `grid`.
        """
        whole = enclosing(grid, self.grid)
        if whole is None:
            return None
        middle = (np.array(self.grid.shape) - 1) / 2
        before = np.rint(whole.index(self.grid.position(middle)) - middle).astype(int)
        after = np.array(whole.shape) - self.grid.shape - before
        return replace(
            self, values=np.pad(self.values, [(0, 0), *zip(before, after, strict=True)]), grid=whole
        )


def slices_first(image: Image, across: int) -> Image:
    """With the axis `across` first, in the file's order. Rows and columns follow from their directions."""
    leaning = image.grid.directions @ _TIE_BREAK
    within = sorted(set(range(3)) - {across}, key=lambda axis: abs(leaning[axis]))
    return image.reordered((across, *within), (False, *(bool(leaning[axis] < 0) for axis in within)))


def smallest(values: NDArray[Any]) -> NDArray[Any]:
    """As 16-bit integers, if they are wider and that loses nothing."""
    if values.itemsize <= 2:
        return values
    whole = np.clip(np.nan_to_num(values), -(2**15), 2**15 - 1).astype(np.int16)
    return whole if np.array_equal(whole, values) else values


def compact(values: NDArray[Any]) -> NDArray[Any]:
    """The part of a cine that is kept, in at most four bytes a voxel, and in two where that loses nothing."""
    values = smallest(values)
    values = np.ascontiguousarray(values, None if values.itemsize <= 2 else np.float32)
    if not np.isfinite(values).all():
        raise InputError("the cine has NaN around the heart.", "Export it again.", "not a number")
    return values


def flattened(masks: Sequence[BoolArray] | BoolArray, numbers: Sequence[int]) -> NDArray[np.uint16]:
    """Segments as one label image. Where they overlap the smaller wins, as a cavity within its wall."""
    flat = np.zeros(masks[0].shape, np.uint16)
    for mask, number in sorted(zip(masks, numbers, strict=True), key=lambda each: -each[0].sum()):
        flat[mask] = number
    return flat


def matching_layout(grid: Grid, target: Grid) -> Layout | None:
    """How to reorder `grid` so that its voxels fall on those of `target`; None if they cannot."""
    whole = enclosing(grid, target)
    return _layout(grid, target) if whole and whole.shape == target.shape else None


def enclosing(grid: Grid, part: Grid) -> Grid | None:
    """`grid` with its axes as in `part`, if the voxels of `part` are a box of its own."""
    layout = _layout(grid, part)
    if layout is None:
        return None
    turned = grid.reordered(*layout)
    offsets = turned.index(part.position(part.corners)) - part.corners
    start = np.rint(offsets.mean(axis=0))
    inside = (start >= 0).all() and (start + part.shape <= turned.shape).all()
    meet = np.abs(offsets - start).max(axis=1).min() < SAME_WITHIN_VOXELS
    drift = np.linalg.norm((offsets - offsets[0]) @ turned.steps, axis=1).max()
    return (
        turned if inside and meet and drift < _ROUNDING * np.linalg.norm(part.shape * part.spacing) else None
    )


def _layout(grid: Grid, target: Grid) -> Layout | None:
    cosines = target.directions @ grid.directions.T
    order = tuple(int(axis) for axis in np.abs(cosines).argmax(axis=1))
    if len(set(order)) < 3:
        return None
    return order, tuple(bool(cosines[axis, order[axis]] < 0) for axis in range(3))


def check_grid(grid: Grid) -> None:
    if not (np.isfinite(grid.steps).all() and np.isfinite(grid.origin).all()) or not (
        grid.spacing.min() >= 0.1 and grid.spacing.max() <= 30
    ):
        raise InputError(
            f"its voxels measure {' x '.join(f'{step:.3g}' for step in grid.spacing[::-1])} mm, "
            "which no cine's do, or have no position.",
            "Export the image again with its spacing in millimetres.",
            "implausible spacing",
        )
    if not is_square(grid.steps):
        raise sheared()


def is_square(steps: FloatArray) -> bool:
    """Whether the axes are at right angles, but for the rounding of a header."""
    directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    return bool(np.abs(directions @ directions.T - np.eye(3)).max() < 0.02)


def require_real(voxel: np.dtype[Any]) -> None:
    if voxel.kind not in "iuf":
        raise InputError("its voxels are colours or complex.", "Export the magnitude image.", "not a cine")


def frame_duration(step: float = 0) -> float | None:
    """In ms. Headers give seconds, milliseconds or a meaningless 1; only one reading suits a heartbeat."""
    return next((ms for ms in (step, 1000 * step) if _FRAME_MS[0] <= ms <= _FRAME_MS[1]), None)


def damaged() -> InputError:
    return InputError(
        "the file is cut short or damaged, or is not of the format that its name says.",
        "Copy or export it again.",
        "truncated file",
    )


def sheared() -> InputError:
    return InputError(
        "its axes are not at right angles.", "Resample it on a rectangular grid.", "sheared image"
    )
