"""How much each segment's affine motion counts at a point: Gaussians in prolate spheroidal coordinates.

Of those coordinates (mu, nu, phi), mu runs across the wall, which every segment spans. The other two enter as

    u = (sin nu cos phi, sin nu sin phi, cos nu) = (x / b, y / b, z / a)

with a and b the semi-axes of the spheroid through the point. So there is no seam and no pole. Between the
foci b would vanish; distances to them are therefore softened, which makes u smooth on the long axis too.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from myocohort.arrays import FloatArray, Points
from myocohort.errors import InputError
from myocohort.motion.segments import SEGMENT_NAMES, membership

_WIDENING = 2.0
_SOFTENING = 0.1
_LEAST_VARIANCE = 0.002
_LEAST_SHARE = 0.005
_ROWS, _COLUMNS = np.triu_indices(3)


class Spheroid(NamedTuple):
    """The foci lie on the long axis, at `centre` +- `focus`. All in millimetres."""

    centre: float
    focus: float
    softening: float

    def angles(self, points: Points) -> FloatArray:
        """u, (..., 3)."""
        (x, y, z), (major, minor, *_) = points.T, self._through(points)
        return np.array([x / minor, y / minor, (z - self.centre) / major]).T

    def angle_gradients(self, points: Points) -> FloatArray:
        """du_i / dx_j, (point, 3, 3). The gradient of a is the spheroid's outward normal."""
        major, minor, *distances = self._through(points)
        axes = np.column_stack([minor, minor, major])
        lower, upper = (
            (points - (0, 0, self.centre + side * self.focus)) / distance[:, None]
            for side, distance in zip((-1, 1), distances, strict=True)
        )
        normal = (lower + upper) / 2
        along_normal = self.angles(points) * axes[..., 2:] / axes**2
        return np.eye(3) / axes[..., None] - along_normal[..., None] * normal[..., None, :]

    def _through(self, points: Points) -> tuple[FloatArray, ...]:
        """a and b of the spheroid through each point, and the distances to the two foci, as `points.T[0]`."""
        x, y, z = points.T
        off_axis = x * x + y * y + self.softening**2
        lower, upper = (np.sqrt(off_axis + (z - self.centre - side * self.focus) ** 2) for side in (-1, 1))
        major = (lower + upper) / 2
        return major, np.sqrt(major**2 - self.focus**2), lower, upper


@dataclass(frozen=True)
class Weights:
    """w_i = g_i / sum_j g_j, with g_i = exp(-(u - mean_i)' precision_i (u - mean_i) / 2).

    Points are in anatomical coordinates.
    """

    spheroid: Spheroid
    means: FloatArray
    precisions: FloatArray

    @classmethod
    def of(cls, points: Points, measure: FloatArray, length: float) -> "Weights":
        """The weights of a wall, each of whose points stands for the area or volume `measure`."""
        shares = membership(points, length) * (measure / measure.sum())[:, None]
        _require_every_segment(shares.sum(axis=0))
        # A ventricle is widest about two thirds of the way up from its apex.
        radius = np.average(np.hypot(*points[:, :2].T), weights=shares[:, :12].sum(axis=1))
        focus = np.sqrt(max((2 * length / 3) ** 2 - radius**2, 0))
        spheroid = Spheroid(length / 6, float(focus), _SOFTENING * length)

        angles = spheroid.angles(points)
        shares /= shares.sum(axis=0)
        means = shares.T @ angles
        moments = (shares.T @ (angles[:, :, None] * angles[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
        # u lies close to a sphere, across which a segment has no extent. There it gets its mean variance.
        outward = means[:, :, None] * means[:, None]
        across = outward / np.sum(means**2, axis=1)[:, None, None]
        along = (np.eye(3) - across) @ (moments - outward) @ (np.eye(3) - across)
        covariances = along + across * np.trace(along, axis1=1, axis2=2)[:, None, None] / 2
        return cls(spheroid, means, np.linalg.inv(_WIDENING * covariances + _LEAST_VARIANCE * np.eye(3)))

    @cached_property
    def exponents(self) -> FloatArray:
        """log g_i as coefficients, (17, 10), of 1, u0, u1, u2, u0 u0, u0 u1, u0 u2, u1 u1, u1 u2, u2 u2."""
        linear = np.einsum("rij,rj->ri", self.precisions, self.means)
        constant = -np.sum(linear * self.means, axis=1) / 2
        quadratic = -self.precisions[:, _ROWS, _COLUMNS] * np.where(_ROWS == _COLUMNS, 0.5, 1)
        return np.ascontiguousarray(np.column_stack([constant, linear, quadratic]))

    def values(self, points: Points) -> FloatArray:
        """(..., 17)."""
        u = self.spheroid.angles(points.reshape(-1, 3)).T
        gaussians = np.exp(self.exponents @ np.concatenate([np.ones_like(u[:1]), u, u[_ROWS] * u[_COLUMNS]]))
        return (gaussians / gaussians.sum(axis=0)).T.reshape(*points.shape[:-1], len(gaussians))

    def gradients(self, points: Points) -> FloatArray:
        """(point, 17, 3), per millimetre."""
        values = self.values(points)[:, :, None]
        offsets = self.means[:, None] - self.spheroid.angles(points)
        slopes = (offsets @ self.precisions).swapaxes(0, 1) @ self.spheroid.angle_gradients(points)
        return values * (slopes - np.sum(values * slopes, axis=1, keepdims=True))


def _require_every_segment(shares: FloatArray) -> None:
    missing = [name for name, share in zip(SEGMENT_NAMES, shares, strict=True) if share < _LEAST_SHARE]
    if missing:
        raise InputError(
            f"Next to nothing of the wall lies in these segments: {', '.join(missing)}.",
            "Give the whole left ventricle, from the mitral valve to the apex.",
            "incomplete ventricle",
        )
