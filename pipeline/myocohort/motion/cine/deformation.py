"""How the two faces of the wall may move, in the coordinates of `Ventricle`.

A point of a face lies at rest at height h, at radius r0 along the ray e(phi) from the axis. It moves to

    axis(h) + c(h) + r0 (1 + s(h, phi)) e(phi)

The shift c is shared by the faces, and each has its own stretch s. Both are quadratic splines in h, and s is
a short Fourier series in phi. Along the axis, each face is stretched between its tip and the rim.
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from myocohort.arrays import BoolArray, FloatArray, Points
from myocohort.motion.cine.ventricle import ANGLES, RAYS, Ventricle

INNER, OUTER = FACES = range(2)
RIM = 2
"""`lengthwise` holds how far the tips of the faces have risen, then the rim's rise and its tilt."""

_KNOTS, _ORDER = 8, 4
_ORDERS = np.arange(1, 2 * _ORDER + 2) // 2
_HARMONICS = np.cos(ANGLES[:, None] * _ORDERS - np.append(0, np.tile([0, np.pi / 2], _ORDER)))
_STRETCH = [slice(2 + face * len(_ORDERS), 2 + (face + 1) * len(_ORDERS)) for face in FACES]
_TERMS = _STRETCH[OUTER].stop

# Weights of squared millimetres, where one ray through one slice of a ten-slice ventricle weighs 1.
_BENDING, _SLOPE, _SHIFT, _ROUNDNESS, _WALL_VOLUME, _HOLDING = 8.0, 1.0, 2.0, 0.8, 0.3, 10.0
_LOPSIDED = (0.8, 0.25)
_USUAL_RADIUS_MM = 25.0
_CAP = 1.3
_ALONG = np.linspace(-0.5, 1.5, 81)
_LEAST_SCALE = 0.05
_USUAL_SHORTENING, _USUAL_TIP = 0.8, 0.3
"""Of the long axis, as a share of that of the mid-wall's circumference; and the share of it at the tip."""


@dataclass(frozen=True)
class Pose:
    """One frame, or with a leading dimension all frames. `valve` is the height at which the cavity ends."""

    coefficients: FloatArray
    lengthwise: FloatArray
    valve: FloatArray

    def __getitem__(self, frame: int) -> "Pose":
        return Pose(self.coefficients[frame], self.lengthwise[frame], self.valve[frame])


@dataclass(frozen=True)
class Rings:
    """Rings of one face, which at rest lie at `sources`, and now have `centres` and `radii` (ring, angle)."""

    face: int
    sources: FloatArray
    splines: FloatArray
    rest: FloatArray
    centres: FloatArray
    radii: FloatArray

    def slopes(self) -> FloatArray:
        """How far each point moves along its ray with each term of its ring: (ring, angle, term)."""
        slopes = np.zeros((*self.rest.shape, _TERMS))
        slopes[..., :2] = RAYS
        slopes[..., _STRETCH[self.face]] = self.rest[..., None] * _HARMONICS
        return slopes


@dataclass(frozen=True)
class Wish:
    """That `slopes` times the change of each ring's terms be `gaps` (ring, angle) millimetres."""

    splines: FloatArray
    slopes: FloatArray
    gaps: FloatArray
    weights: FloatArray

    def times(self, factors: FloatArray) -> "Wish":
        """With each ring's weights scaled by its factor."""
        return replace(self, weights=self.weights * factors[:, None])


class Deformation:
    def __init__(self, ventricle: Ventricle) -> None:
        self.ventricle = ventricle
        self.tips = np.array([ventricle.apex, ventricle.outer_apex])
        self.length = ventricle.base - ventricle.outer_apex
        self.rest = Pose(np.zeros((_KNOTS, _TERMS)), np.zeros(5), np.array(ventricle.base))
        self._levels = np.linspace(ventricle.apex + 0.08 * self.length, ventricle.base, 12)
        self._firm, self._supple = (_stiffness(lopsided) for lopsided in _LOPSIDED)
        # Most rings are asked for again and again, at the same few heights.
        self._at_rest = lru_cache(maxsize=16)(partial(_rings_at_rest, ventricle))

    def rings(self, coefficients: FloatArray, sources: FloatArray, face: int) -> Rings:
        """Above the rim, a face goes on as a tube."""
        splines, rest, axis = self._at_rest(sources.astype(float).tobytes(), face)
        terms = splines @ coefficients
        radii = rest * (1 + terms[:, _STRETCH[face]] @ _HARMONICS.T)
        return Rings(face, sources, splines, rest, axis + terms[:, :2], radii)

    def sections(self, pose: Pose, heights: FloatArray, face: int) -> Rings:
        """The rings that are now at these heights."""
        tip, base = self.tips[face], self.ventricle.base
        rest = tip + (base - tip) * _ALONG
        now = (
            rest
            + pose.lengthwise[face]
            + (pose.lengthwise[RIM] - pose.lengthwise[face]) * _shortening(_ALONG)
        )
        return self.rings(pose.coefficients, np.interp(heights, np.maximum.accumulate(now), rest), face)

    def face(self, pose: Pose, face: int) -> Points:
        """Where `Ventricle.rings` are now: (ring, angle, 3)."""
        rings = self.rings(pose.coefficients, self.ventricle.ring_heights(outer=face == OUTER), face)
        radii = np.maximum(rings.radii, _LEAST_SCALE * rings.rest)
        along = _shortening((rings.sources - self.tips[face]) / (self.ventricle.base - self.tips[face]))[
            :, None
        ]
        rise = pose.lengthwise[RIM] + RAYS @ pose.lengthwise[RIM + 1 :]
        heights = rings.sources[:, None] + (1 - along) * pose.lengthwise[face] + along * rise
        return np.dstack([heights, rings.centres[:, None] + radii[..., None] * RAYS])

    def distance(self, first: Pose, second: Pose) -> float:
        """About how far apart two poses put the endocardium: RMS in millimetres."""
        change = (second.coefficients - first.coefficients)[1:-1]
        shifts, stretches = change[:, :2], change[:, _STRETCH[INNER]] @ _HARMONICS.T
        return float(np.sqrt(np.mean((shifts @ RAYS.T + _USUAL_RADIUS_MM * stretches) ** 2)))

    def inside(self, pose: Pose, points: Points, face: int) -> BoolArray:
        """Which points (..., 3) the face encloses below the valve."""
        return (self.beyond(pose, points, face) < 0) & (points[..., 0] < pose.valve)

    def beyond(self, pose: Pose, points: Points, face: int) -> FloatArray:
        """How many millimetres points (..., 3) lie outside the face, along their rays."""
        tenths = np.rint(10 * points[..., 0]).astype(int)
        lowest = tenths.min()
        rings, ring = self.sections(pose, np.arange(lowest, tenths.max() + 1) / 10, face), tenths - lowest
        down, along = (points[..., 1 + axis] - rings.centres[:, axis].take(ring) for axis in range(2))
        turn = np.arctan2(along, down) / ANGLES[1] + len(ANGLES)
        # Twice round, so that no angle has to be wrapped.
        before, radii = turn.astype(int), np.tile(rings.radii, 2)
        at = ring * radii.shape[1] + before
        first, second = radii.take(at, mode="clip"), radii.take(at + 1, mode="clip")
        return np.sqrt(down**2 + along**2) - (first + (turn - before) * (second - first))

    def cavity_size(self, pose: Pose) -> float:
        """In cubic millimetres."""
        tip = self.tips[INNER] + pose.lengthwise[INNER]
        heights = tip + (pose.valve - tip) * (np.arange(40) + 0.5) / 40
        radii = np.maximum(self.sections(pose, heights, INNER).radii, 0)
        return float(np.pi * np.mean(radii**2) * (pose.valve - tip))

    def usual_lengthwise(self, coefficients: FloatArray) -> FloatArray:
        """What stands in for long-axis images: the ventricle shortens as its wall narrows."""
        sources = self.ventricle.outer_apex + self.length * np.linspace(0.3, 0.9, 5)
        faces = [self.rings(coefficients, sources, face) for face in FACES]
        narrowing = 1 - sum(each.radii.sum() for each in faces) / sum(each.rest.sum() for each in faces)
        shortening = _USUAL_SHORTENING * np.clip(narrowing, -0.2, 0.3) * self.length
        return self.lengthwise(np.array([(_USUAL_TIP - 1) * shortening, 0, 0]), _USUAL_TIP * shortening)

    def lengthwise(self, rim: FloatArray, tip: float | None = None) -> FloatArray:
        """From the rise of the rim and of the cavity's tip.

        The apex thickens as the wall shortens. Unless that tip is given, its outer face stays still.
        """
        stretch = max(1 + (rim[0] - (tip or 0) / 2) / self.length, 0.5)
        thickening = (self.tips[INNER] - self.tips[OUTER]) * (stretch**-2 - 1)
        inner = thickening if tip is None else tip
        return np.array([inner, inner - thickening, *rim])

    def granted(self, pose: Pose, wishes: list[Wish]) -> FloatArray:
        """The coefficients that best meet the wishes with a smooth wall that keeps its volume."""
        return self._solved(pose, wishes, self._firm)

    def nudged(self, pose: Pose, wishes: list[Wish]) -> Pose:
        """Moved as the wishes ask, without being smoothed a second time."""
        unmoved = [replace(each, gaps=0 * each.gaps) for each in wishes]
        change = self.granted(pose, wishes) - self.granted(pose, unmoved)
        return replace(pose, coefficients=pose.coefficients + change)

    def slid(self, pose: Pose) -> Pose:
        """The same faces, with the tissue slid round them so that the wall shortens where it thickens.

        An outline alone cannot tell a weak segment from a shift of the whole heart. Allowed during the
        tracking, that freedom would let a lost epicardium drag the cavity along.
        """
        faces = [self.rings(pose.coefficients, self._levels, face) for face in FACES]
        held = [Wish(each.splines, each.slopes(), 0 * each.rest, 0 * each.rest + _HOLDING) for each in faces]
        return replace(pose, coefficients=self._solved(pose, held, self._supple))

    def _solved(self, pose: Pose, wishes: list[Wish], stiffness: FloatArray) -> FloatArray:
        parts = [vars(each).values() for each in (*wishes, self._keeping_volume(pose))]
        splines, slopes, gaps, weights = map(np.concatenate, zip(*parts, strict=True))
        weighted = (slopes * weights[..., None]).mT
        pairs = (splines[:, :, None] * splines[:, None]).reshape(len(splines), -1)
        blocks = (pairs.T @ (weighted @ slopes).reshape(len(splines), -1)).reshape(_KNOTS, _KNOTS, _TERMS, -1)
        system = stiffness + blocks.swapaxes(1, 2).reshape(stiffness.shape)
        pull = (
            splines.T @ (weighted @ gaps[..., None])[..., 0]
        ).ravel() - stiffness @ pose.coefficients.ravel()
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        change = cho_solve(factor, pull, check_finite=False)
        return pose.coefficients + change.reshape(_KNOTS, _TERMS)

    def _keeping_volume(self, pose: Pose) -> Wish:
        """Ray by ray, the wall thickens as it shortens."""
        inner, outer = (self.rings(pose.coefficients, self._levels, face) for face in FACES)
        radii = np.maximum(inner.radii, 0)
        wanted = np.sqrt(radii**2 + (outer.rest**2 - inner.rest**2) / self._stretch(pose.lengthwise, OUTER))
        slopes = outer.slopes() - inner.slopes() * (radii / wanted)[..., None]
        slopes[..., :2] = 0
        return Wish(inner.splines, slopes, wanted - outer.radii, np.full(radii.shape, _WALL_VOLUME))

    def _stretch(self, lengthwise: FloatArray, face: int) -> float:
        return max(1 + (lengthwise[RIM] - lengthwise[face]) / (self.ventricle.base - self.tips[face]), 0.3)


def _rings_at_rest(
    ventricle: Ventricle, heights: bytes, face: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Their splines, their radii and their centres."""
    sources = np.frombuffer(heights)
    along = np.clip((sources - ventricle.outer_apex) / (ventricle.base - ventricle.outer_apex), 0, 1)
    away = np.abs(along[:, None] * (_KNOTS - 2) + 0.5 - np.arange(_KNOTS))
    splines = np.where(away < 0.5, 0.75 - away**2, np.maximum(1.5 - away, 0) ** 2 / 2)
    return splines, ventricle.radii(sources, outer=face == OUTER), ventricle.on_axis(sources)[:, 1:]


def _shortening(along: FloatArray) -> FloatArray:
    """How much of a face's shortening lies below each share of its length. The cap lies across the axis."""
    return np.minimum(np.clip(along, 0, None) ** _CAP, along.clip(0))


@cache
def _stiffness(lopsided: float) -> FloatArray:
    """It costs nothing to shift the heart, or to narrow it evenly by any amount."""
    slope, bend = (np.diff(np.eye(_KNOTS), order, axis=0) for order in (1, 2))
    along = _BENDING * bend.T @ bend + _SLOPE * slope.T @ slope
    around = np.where(_ORDERS == 1, lopsided, _ROUNDNESS * _ORDERS**2) * _USUAL_RADIUS_MM**2
    sizes = np.append([_SHIFT] * 2, np.full(_TERMS - 2, _USUAL_RADIUS_MM**2))
    return np.kron(along, np.diag(sizes)) + np.diag(np.tile(np.r_[0, 0, around, around] + 1e-3, _KNOTS))
