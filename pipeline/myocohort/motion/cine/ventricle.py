"""The left ventricle at end-diastole, from its outline in each slice.

Everything is in the stack's own millimetres: (height above slice 0, along rows, along columns), with the apex
toward slice 0. An outline is its distance from the slice's centre in each of `ANGLES`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, Points, Triangles

ANGLES = np.arange(48) * 2 * np.pi / 48
RAYS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
SHELL_MM = 8.0

_RINGS = 20
_LAYERS = (np.arange(3) + 0.5) / 3
_RAY_STEP, _RAY_LENGTH = 0.5, 90
_THINNEST_MM = 1.0
_APEX_THICKNESS = 0.7
_WHOLE_SLICE, _NARROWEST_BASE = 0.6, 0.3
_NARROW_MM = 14
"""ACDC's readers leave out the last slice at end-systole only where its radius was under 13 mm."""


@dataclass(frozen=True)
class Ventricle:
    """`slices` hold the cavity. For each, `centres` is where it was imaged and `axis` where it belongs.

    Each slice is acquired in its own breath-hold, which moves it by some millimetres. A real ventricle's
    centres lie on a smooth curve, so their departure from one is taken as that shift.
    """

    spacing: FloatArray
    slices: range
    centres: FloatArray
    axis: FloatArray
    inner: FloatArray
    outer: FloatArray
    base: float
    seen_tip: float = np.nan

    @classmethod
    def of(
        cls, cavity: BoolArray, wall: BoolArray, spacing: FloatArray, seen_tip: float = np.nan
    ) -> "Ventricle":
        """From masks (slice, row, column). Where a slice has no wall, a shell stands for it."""
        whole, top = top_of(cavity)
        held = np.arange(np.flatnonzero(cavity.any(axis=(1, 2)))[0], whole + 1)
        base = top * spacing[0]
        centres = np.array([np.argwhere(cavity[k]).mean(axis=0) for k in held]) * spacing[1:]
        inner, outer = [], []
        for k, centre in zip(held, centres, strict=True):
            inner.append(_outline(cavity[k], centre, spacing))
            both = _outline(cavity[k] | wall[k], centre, spacing)
            outer.append(
                np.maximum(both, inner[-1] + _THINNEST_MM) if wall[k].any() else inner[-1] + SHELL_MM
            )
        axis = _smooth_curve(centres, np.sqrt(np.mean(inner, axis=1)))
        return cls(
            spacing,
            range(held[0], held[-1] + 1),
            centres,
            axis,
            np.array(inner),
            np.array(outer),
            base,
            seen_tip,
        )

    @cached_property
    def heights(self) -> FloatArray:
        return np.array(self.slices) * self.spacing[0]

    @cached_property
    def apex(self) -> float:
        """Where the cavity's area, falling as it does between the last two slices, would reach zero.

        That overshoots a blunt apex, while the blood that long axes show ends short of a trabeculated one.
        Where they have seen it, the tip lies midway between the two.
        """
        last, before = np.mean(self.inner[:2] ** 2, axis=1)
        extrapolated = np.clip(last / max(before - last, 1e-9), 0.5, 1)
        seen = np.clip((self.heights[0] - self.seen_tip) / self.spacing[0], 0, 1)
        return self.heights[0] - self.spacing[0] * np.nanmean([extrapolated, seen])

    @property
    def first_sure_slice(self) -> int:
        """From here on, a reader can be relied on to draw the cavity in every frame.

        In systole, the last slice that shows it may or may not be drawn. That is the last one of
        end-diastole, or the next if the rising apex leaves a narrow one behind.
        """
        return self.slices[0] + (2 if self.inner[0].mean() < _NARROW_MM else 1)

    @cached_property
    def outer_apex(self) -> float:
        return self.apex - _APEX_THICKNESS * float(np.mean(self.outer - self.inner))

    @cached_property
    def widest(self) -> FloatArray:
        """The direction (2,) in which the basal cavity bulges, as it does into the outflow tract."""
        return RAYS[self.inner[-1].argmax()]

    def shifts(self, count: int) -> FloatArray:
        """Of each of the stack's `count` slices, in millimetres."""
        shifts = np.zeros((count, 2))
        shifts[self.slices] = self.centres - self.axis
        return shifts

    def on_axis(self, heights: FloatArray) -> Points:
        return np.array([heights, *(np.interp(heights, self.heights, each) for each in self.axis.T)]).T

    def radii(self, heights: FloatArray, *, outer: bool) -> FloatArray:
        """(height, angle). Areas are linear between slices, which keeps the volume of the labels."""
        levels, numbers, squares = self._outlines[outer]
        place = np.interp(heights, levels, numbers)
        return np.sqrt(np.maximum(1 - np.abs(place[:, None] - numbers[1:]), 0) @ squares)

    @cached_property
    def _outlines(self) -> list[tuple[FloatArray, FloatArray, FloatArray]]:
        """Of each face: the heights of its tip and its slices, their numbers, and the squared radii."""
        return [
            (np.append(tip, self.heights), np.arange(-1.0, len(radii)), radii**2)
            for tip, radii in ((self.apex, self.inner), (self.outer_apex, self.outer))
        ]

    def ring_heights(self, *, outer: bool) -> FloatArray:
        tip = self.outer_apex if outer else self.apex
        return tip + (self.base - tip) * np.linspace(0, 1, _RINGS + 1) ** 1.5

    def rings(self, *, outer: bool) -> Points:
        """(ring, angle, 3), from the apex, where the ring is a point, to the base."""
        heights = self.ring_heights(outer=outer)
        offsets = self.radii(heights, outer=outer)[..., None] * np.pad(RAYS, ((0, 0), (1, 0)))
        return self.on_axis(heights)[:, None] + offsets

    def cavity(self) -> tuple[Points, Triangles]:
        """A closed surface. Its lid has no points of its own: they would be in the untracked blood."""
        rings = self.rings(outer=False)[::2]
        numbers = np.arange(rings[..., 0].size).reshape(rings.shape[:2])
        beside, across = np.roll(numbers, -1, axis=1), numbers[-1, ::-1]
        half = len(ANGLES) // 2
        strips = [
            (numbers[:-1], beside[1:], numbers[1:]),
            (numbers[:-1], beside[:-1], beside[1:]),
            (numbers[-1, : half - 1], beside[-1, : half - 1], across[1:half]),
            (numbers[-1, : half - 1], across[1:half], across[: half - 1]),
        ]
        return rings.reshape(-1, 3), np.concatenate(
            [np.stack(each, axis=-1).reshape(-1, 3) for each in strips]
        )

    def myocardium(self) -> tuple[Points, FloatArray, FloatArray]:
        """Points through the wall, the volume that each stands for, and the direction across the wall."""
        inner, outer = self.rings(outer=False), self.rings(outer=True)
        layers = inner + _LAYERS[:, None, None, None] * (outer - inner)
        points = (layers[:, 1:] + layers[:, :-1]) / 2
        across = ((outer - inner)[1:] + (outer - inner)[:-1]) / 2 / len(_LAYERS)
        around = (np.roll(points, -1, axis=2) - np.roll(points, 1, axis=2)) / 2
        normals = np.cross(around, np.diff(layers, axis=1))
        volumes = np.abs(np.sum(normals * across, axis=-1))
        return points.reshape(-1, 3), volumes.ravel(), normals.reshape(-1, 3)

    def carried(self, faces: Points) -> Points:
        """The points of `myocardium` between faces (frame, face, ring, angle, 3) that have moved.

        Each layer keeps its share of the wall's volume, so the inner ones thicken most.
        """
        rest = np.array([self.rings(outer=False), self.rings(outer=True)])
        was, now = (
            np.linalg.norm(each - each.mean(axis=-2, keepdims=True), axis=-1) for each in (rest, faces)
        )
        depth = _LAYERS[:, None, None]
        share = depth * (2 * was[0] + depth * (was[1] - was[0])) / np.maximum(was[0] + was[1], 1e-9)
        inner, outer = now[:, :1], now[:, 1:]
        middle = np.sqrt(inner**2 + share * (outer**2 - inner**2))
        depths = np.where(
            inner + middle > 1e-6, share * (inner + outer) / np.maximum(inner + middle, 1e-9), depth
        )
        layers = faces[:, :1] + depths[..., None] * (faces[:, 1:] - faces[:, :1])
        return ((layers[:, :, 1:] + layers[:, :, :-1]) / 2).reshape(len(faces), -1, 3)


def top_of(cavity: BoolArray) -> tuple[int, float]:
    """The last slice that cuts the whole cavity, and where the cavity ends, in slices.

    A slice that cuts the valves shows a sliver of the cavity, off its axis. Only its volume counts.
    """
    areas = cavity.sum(axis=(1, 2))
    whole = int(np.flatnonzero(areas > _WHOLE_SLICE * areas.max())[-1])
    # A thick wall narrows the base too, but by degrees.
    while whole + 1 < len(areas) and areas[whole + 1] > max(
        _WHOLE_SLICE * areas[whole], _NARROWEST_BASE * areas.max()
    ):
        whole += 1
    return whole, whole - 0.5 + areas[whole:].sum() / areas[whole]


def along_rays(
    image: FloatArray, centre: FloatArray, distances: FloatArray, spacing: FloatArray
) -> FloatArray:
    """One slice's values at `distances` (angle, step) from `centre`."""
    index = (centre[:, None, None] + distances * RAYS.T[..., None]) / spacing[1:, None, None]
    return ndimage.map_coordinates(image, index, order=1, output=float)


def _outline(mask: BoolArray, centre: FloatArray, spacing: FloatArray) -> FloatArray:
    """The length of each ray that lies inside, so that the outline moves smoothly with the mask."""
    rows, columns = np.nonzero(mask)
    farthest = np.sqrt(((rows * spacing[1] - centre[0]) ** 2 + (columns * spacing[2] - centre[1]) ** 2).max())
    distances = np.arange(_RAY_STEP / 2, min(farthest + spacing[1:].sum(), _RAY_LENGTH), _RAY_STEP)
    inside = along_rays(mask.astype(float), centre, distances[None], spacing)
    lengths = np.maximum.accumulate(inside[:, ::-1], axis=1).sum(axis=1) * _RAY_STEP
    return ndimage.gaussian_filter1d(lengths, 0.7, mode="wrap")


def _smooth_curve(centres: FloatArray, weights: FloatArray) -> FloatArray:
    heights = np.linspace(-1, 1, len(centres))
    degree = 2 if len(centres) > 6 else 1
    powers = np.vander(heights, degree + 1)
    return powers @ np.linalg.lstsq(powers * weights[:, None], centres * weights[:, None])[0]
