"""A cine with its labelled ventricle, ready to be tracked."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import Arrays, BoolArray, FloatArray, Points, Values
from myocohort.geometry.measures import MM3_PER_ML
from myocohort.motion.cine.grid import Grid
from myocohort.motion.cine.ventricle import Ventricle
from myocohort.motion.cine.views import Contours, LongAxis
from myocohort.motion.frame import AnatomicalFrame, anatomical_frame
from myocohort.motion.summary import Cavity
from myocohort.motion.wall import Wall


@dataclass(frozen=True)
class Stack:
    """`cine` is (frame, slice, row, column), in the order acquired and with the apex toward slice 0.

    The masks belong to `ed_frame`. `wall` is empty where only the cavity is labelled. `contours` are
    the labels of every labelled frame, end-diastole among them. `seen_tip` is the height at which long
    axes show the cavity to end then, in the coordinates of `Ventricle`.
    """

    cine: NDArray[Any]
    grid: Grid
    cavity: BoolArray
    wall: BoolArray
    ed_frame: int
    contours: tuple[Contours, ...] = ()
    long_axes: tuple[LongAxis, ...] = ()
    frame_ms: float | None = None
    seen_tip: float = np.nan

    @cached_property
    def ventricle(self) -> Ventricle:
        return Ventricle.of(self.cavity, self.wall, self.grid.spacing, self.seen_tip)

    @cached_property
    def shifts(self) -> FloatArray:
        """How many pixels, (slice, 2), each slice shows the heart from where it belongs.

        World coordinates are those of the heart with the slices put back in line.
        """
        return self.ventricle.shifts(self.grid.shape[0]) / self.grid.spacing[1:]

    def centres(self) -> Points:
        """Which point of the heart each voxel shows: (slice, row, column, 3)."""
        return self.grid.centres() - (self.shifts @ self.grid.steps[1:])[:, None, None]

    def to_world(self, points: Points) -> Points:
        """From the coordinates of `ventricle`."""
        return self.grid.position(points / self.grid.spacing)

    def to_local(self, points: Points) -> Points:
        return self.grid.index(points) * self.grid.spacing

    def in_line(self, frame: int) -> FloatArray:
        """One frame, with its slices put back in line."""
        slices = zip(self.cine[frame], self.shifts, strict=True)
        return np.array(
            [ndimage.shift(each, -shift, float, order=1, mode="nearest") for each, shift in slices]
        )

    def value_at(self, image: FloatArray, points: Points) -> FloatArray:
        """Of an image on the grid, at world points. It is interpolated linearly, as ITK does."""
        from myocohort.motion.cine.kernel import interpolate

        index = np.ascontiguousarray(self.grid.index(points).reshape(-1, 3).T)
        return interpolate(np.ascontiguousarray(image, float), index).reshape(points.shape[:-1])

    def labelled_volumes(self) -> tuple[FloatArray, FloatArray]:
        """Of the left ventricle and of the right in each frame, in millilitres. NaN without labels."""
        left, right = np.full((2, len(self.cine)), np.nan)
        left[self.ed_frame] = self.millilitres(self.cavity)
        for each in self.contours:
            left[each.frame], right[each.frame] = self.millilitres(each.cavity), each.right_ml
        return left, right

    def wall_volume(self) -> float:
        """Of the wall's label at end-diastole, in millilitres. NaN unless every slice has one."""
        wall = next((each.wall for each in self.contours if each.frame == self.ed_frame), self.wall)
        return self.millilitres(wall) if wall[self.ventricle.slices].any(axis=(1, 2)).all() else np.nan

    def millilitres(self, mask: BoolArray) -> float:
        return float(mask.sum() * self.grid.spacing.prod() / MM3_PER_ML)

    def frame(self, septum: FloatArray, *, mirrored: bool = False) -> AnatomicalFrame:
        """Its x is toward `septum`. In a `mirrored` world it is left-handed, so that y is anterior."""
        apex, base = self.to_world(
            self.ventricle.on_axis(np.array([self.ventricle.apex, self.ventricle.base]))
        )
        frame = anatomical_frame(apex, base, septum)
        return replace(frame, axes=frame.axes * [[1], [-1 if mirrored else 1], [1]])

    def myocardium(self, septum: FloatArray, *, mirrored: bool = False) -> Wall:
        """The wall in its anatomical `frame`."""
        points, volumes, normals = self.ventricle.myocardium()
        frame = self.frame(septum, mirrored=mirrored)
        return Wall.of(frame, self.to_world(points), volumes, normals @ self.grid.directions, solid=True)

    def blood(self) -> Cavity:
        """With the volume of the labelled voxels."""
        points, triangles = self.ventricle.cavity()
        return Cavity(self.to_world(points), triangles, self.labelled_volumes()[0][self.ed_frame])

    def arrays(self) -> Values:
        """What `of` takes."""
        arrays = {**_view_arrays(self), "cavity": self.cavity, "wall": self.wall, "ed_frame": self.ed_frame}
        arrays["seen_tip"] = self.seen_tip
        for number, view in enumerate(self.long_axes):
            arrays |= {f"{name}_{number}": each for name, each in _view_arrays(view).items()}
        return arrays

    @classmethod
    def of(cls, arrays: Arrays) -> "Stack":
        own, count = _view_of(arrays, ""), sum(name.startswith("cine_") for name in arrays)
        views = tuple(_view_of(arrays, f"_{number}") for number in range(count))
        masks = arrays["cavity"], arrays["wall"]
        frame, tip = int(arrays["ed_frame"]), float(arrays.get("seen_tip", np.nan))
        return cls(own.cine, own.grid, *masks, frame, own.contours, views, own.frame_ms, tip)


def _view_arrays(view: Stack | LongAxis) -> Values:
    return {
        "cine": view.cine,
        "origin": view.grid.origin,
        "steps": view.grid.steps,
        "frame_ms": view.frame_ms or 0.0,
        "labelled": np.array([each.frame for each in view.contours], int),
        "masks": np.packbits(np.array([(each.cavity, each.wall) for each in view.contours], bool)),
        "right_ml": np.array([each.right_ml for each in view.contours], float),
    }


def _view_of(arrays: Arrays, suffix: str) -> LongAxis:
    cine, origin, steps, frame_ms = (
        arrays[name + suffix] for name in ("cine", "origin", "steps", "frame_ms")
    )
    contours: tuple[Contours, ...] = ()
    if len(frames := arrays.get(f"labelled{suffix}", np.empty(0))):
        shape = (len(frames), 2, *cine.shape[1:])
        masks = np.unpackbits(arrays[f"masks{suffix}"], count=np.prod(shape)).reshape(shape).astype(bool)
        contours = tuple(
            map(Contours, frames.tolist(), masks[:, 0], masks[:, 1], arrays[f"right_ml{suffix}"])
        )
    return LongAxis(cine, Grid(cine.shape[1:], origin, steps), float(frame_ms) or None, contours)
