"""The tracked faces of the left ventricle's wall, and how the tissue between them moves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myocohort.arrays import BoolArray, FloatArray, IntArray, Points, Triangles
from myocohort.geometry.closest import closest_places
from myocohort.geometry.measures import incidence, point_normals, triangle_areas, unit
from myocohort.motion.closest_in_frames import closest_in_frames

# The cosine between the endocardium's normal and the way to the outer face, where that lies over it.
_OVERHEAD = 0.8


@dataclass(frozen=True)
class Faces:
    """`points` is (frame, point, 3) in mm, in the order acquired, and `ed` the frame of end-diastole.

    The endocardium, `face` 0, comes first and is wound outward. Any other face bounds the wall from outside.
    An outer face that is known to be `whole` is not searched for gaps.
    """

    points: Points
    triangles: Triangles
    face: IntArray
    ed: int
    whole: bool = False

    @cached_property
    def inside(self) -> Points:
        """The endocardium's points, (frame, point, 3)."""
        return self.points[:, self.face == 0]

    @cached_property
    def inner(self) -> Triangles:
        return self.triangles[self.face[self.triangles[:, 0]] == 0]

    @cached_property
    def outer(self) -> Triangles:
        return self.triangles[self.face[self.triangles[:, 0]] != 0]

    @cached_property
    def nearest(self) -> Points:
        """The place on the outer faces that is nearest each point of `inside`, found anew in each frame."""
        return closest_in_frames(self.inside, self.points, self.outer)

    @cached_property
    def opposite(self) -> Points:
        """The tissue of the outer face that lies across from each point of `inside` at end-diastole.

        The way there leaves the endocardium at a right angle, and from halfway takes the shortest.
        """
        rest, inside = self.points[self.ed], self.inside[self.ed]
        thickness = np.linalg.norm(self.nearest[self.ed] - inside, axis=1, keepdims=True)
        halfway = inside + thickness / 2 * point_normals(inside, self.inner)
        return closest_places(halfway, rest, self.outer).on(self.points)

    def overhead(self, across: FloatArray, frame: int) -> BoolArray:
        """Where the way `across` (point, 3) from the endocardium meets an outer face that lies over it."""
        normals = point_normals(self.inside[frame], self.inner)
        return (np.einsum("pi,pi->p", unit(across), normals) > _OVERHEAD) | self.whole

    def midwall(self) -> Points:
        """The tissue that is halfway across the wall at end-diastole, with the triangles `inner`."""
        return self.inside + _depths(0.5, self._flare, self.ed)[..., None] * (self.opposite - self.inside)

    def radial_green_strain(self) -> FloatArray:
        """(|F n|^2 - 1) / 2 of the tissue across the wall from each point of `inside`: (frame, point).

        It is the mean over the layers by their volume. As a component of the tensor, it counts shear.
        """
        squared = np.sum((self.opposite - self.inside) ** 2, axis=-1)
        layers = np.diff([_depths(depth, self._flare, self.ed) for depth in np.linspace(0, 1, 4)], axis=0)
        flare, middles = self._flare[self.ed], (np.arange(3)[:, None, None] + 0.5) / 3
        volumes = 2 / 3 * (1 - flare + (2 * flare - 1) * middles)
        return (np.sum(volumes * (3 * layers) ** 2, axis=0) * squared / squared[self.ed].clip(1e-18) - 1) / 2

    def move(self, points: Points) -> Points:
        """Where the tissue at these end-diastolic points (point, 3) is in each frame.

        A point of a face moves with it exactly, and one outside the wall with the nearest place on the wall.
        """
        rest = self.points[self.ed]
        below = closest_places(points, rest, self.inner)
        inner = below.on(self.points)
        if not len(self.outer):
            return points + inner - inner[self.ed]
        across = closest_places(points, rest, self.outer).on(self.points) - inner
        span = across[self.ed]
        depth = np.sum((points - inner[self.ed]) * span, axis=1) / np.maximum(np.sum(span**2, axis=1), 1e-12)
        walled = self.overhead((self.opposite - self.inside)[self.ed], self.ed)[below.corners].any(axis=1)
        flare = below.on(self._flare[..., None])[..., 0]
        tracks = inner + _depths(depth.clip(0, 1) * walled, flare, self.ed)[..., None] * across
        return points + tracks - tracks[self.ed]

    @cached_property
    def _flare(self) -> FloatArray:
        """The outer face's share in the area of both, around each point of `inside`: (frame, point)."""
        around = incidence(self.inner, np.ones(len(self.inner)))
        inner, outer = (triangle_areas(each, self.inner) @ around.T for each in (self.inside, self.opposite))
        return outer / np.maximum(inner + outer, 1e-12)


def _depths(at_rest: FloatArray | float, flare: FloatArray, ed: int) -> FloatArray:
    """How far across the wall, from 0 to 1, the tissue lies in each frame that is `at_rest` across at `ed`.

    A column of the wall has the section (1 - f) + (2 f - 1) s at depth s, where f is its `flare`. Each layer
    keeps its share of the column's volume, so the inner ones thicken most, and the middle moves outward.
    """
    share = np.clip(at_rest * (2 * (1 - flare[ed]) + (2 * flare[ed] - 1) * at_rest), 0, 1)
    section = np.sqrt((1 - share) * (1 - flare) ** 2 + share * flare**2)
    return share / np.maximum(1 - flare + section, 1e-12)
