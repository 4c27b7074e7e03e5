"""What is true of a simulated heart, from its analytic map.

Nothing here uses `geometry`, `strain` or `motion`: these numbers are what those are tested against.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from myocohort.arrays import FloatArray, Points
from myocohort.simulate import anatomy, regions
from myocohort.simulate.anatomy import CENTRE, ENDOCARDIUM, EPICARDIUM
from myocohort.simulate.design import Design
from myocohort.simulate.heart import Heart
from myocohort.simulate.population import MIDDLE_AGE, typical_heart
from myocohort.simulate.surfaces import ReferenceSurface, reference_surface

_STEP_MM = 1e-3


def volume(heart: Heart, surface: ReferenceSurface, phase: ArrayLike) -> FloatArray:
    """Millilitres inside the surface at that phase, each rim closed by a fan to its centre."""
    points = heart.place(surface.points, phase) - heart.origin
    first, second, third = np.moveaxis(points[..., surface.triangles, :], -2, 0)
    total = np.sum(first * np.cross(second, third), axis=(-2, -1))
    for rim in surface.rims:
        ring = points[..., rim, :]
        total += np.sum(ring.mean(axis=-2) * np.cross(ring, np.roll(ring, -1, axis=-2)).sum(axis=-2), axis=-1)
    return total / 6000


def volumes(heart: Heart, surface: ReferenceSurface) -> dict[str, float]:
    """`edv` and `esv` in millilitres, and `ef` as a fraction."""
    full, empty = map(float, volume(heart, surface, [0, heart.cycle.end_systole]))
    return {"edv": full, "esv": empty, "ef": 1 - empty / full}


def lv_strain(heart: Heart, phase: float | None = None, *, wall: bool = False) -> dict[str, FloatArray]:
    """Green-Lagrange strain of the 17 segments, at end-systole unless a phase is given.

    `longitudinal`, `circumferential` and `radial` are means over the endocardium by area or over the wall
    by volume, and `weight` is each segment's share of that. Radial is along the normal of the wall's layer,
    and circumferential at right angles to it and to the long axis.
    """
    points, tangents = _wall_samples(wall)
    rest, moved = _derivatives(heart, points, tangents, phase)
    normal = np.cross(rest[:, 0], rest[:, 1])
    weights = np.linalg.det(rest) if wall else np.linalg.norm(normal, axis=1)
    around = np.cross(heart.rotation[:, 2], normal)
    directions = np.stack([np.cross(normal, around), around, normal], axis=1)
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    strains = (np.sum((directions @ np.linalg.solve(rest, moved)) ** 2, axis=2) - 1) / 2
    segment = anatomy.aha_segment(points) - 1
    total = np.bincount(segment, weights)
    means = {
        name: np.bincount(segment, weights * strain) / total
        for name, strain in zip(("longitudinal", "circumferential", "radial"), strains.T, strict=True)
    }
    return means | {"weight": total / total.sum()}


def midwall_strain(heart: Heart) -> dict[str, float]:
    """The end-systolic change of length of the rings and meridians halfway across the wall, as fractions."""
    radii = (ENDOCARDIUM + EPICARDIUM) / 2
    top = (anatomy.BASE - CENTRE[2]) / radii[2]
    azimuth = np.linspace(0, 2 * np.pi, 73)

    def change(heights: FloatArray, along: int) -> float:
        radius = np.sqrt(1 - heights**2)[:, None]
        parts = np.broadcast_arrays(radius * np.cos(azimuth), radius * np.sin(azimuth), heights[:, None])
        placed = heart.place(CENTRE + radii * np.stack(parts, axis=-1), [0, heart.cycle.end_systole])
        before, after = np.linalg.norm(np.diff(placed, axis=along), axis=-1).sum(axis=(1, 2))
        return float(after / before - 1)

    return {
        "circumferential": change((np.arange(40) + 0.5) / 40 * (1 + top) - 1, 2),
        "longitudinal": change(-np.cos(np.linspace(0, np.arccos(-top), 41)), 1),
    }


def age_slope(design: Design, *, wall: bool = False) -> dict[str, FloatArray]:
    """The planted change of each segment's end-systolic strain per year, in the typical heart."""
    young, old = (lv_strain(typical_heart(design, MIDDLE_AGE + years), wall=wall) for years in (-10, 10))
    return {name: (old[name] - young[name]) / 20 for name in young if name != "weight"}


def rv_area_strain(heart: Heart, coarse: bool = False) -> FloatArray:
    """End-systolic area strain of the smooth right ventricle, at each point of its mesh."""
    points = reference_surface("rv", coarse).points
    steps = _STEP_MM * np.eye(3)
    normal = anatomy.right_ventricle(points[:, None] + steps) - anatomy.right_ventricle(
        points[:, None] - steps
    )
    tangents = np.linalg.svd(normal[:, None])[2][:, 1:]
    rest, moved = (
        np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
        for edges in _derivatives(heart, points, tangents, None)
    )
    return moved / rest - 1


def rv_patch(coarse: bool = False) -> FloatArray:
    """The planted group difference at each point of the right ventricle, from 0 (none) to 1."""
    points = reference_surface("rv", coarse).points
    rays = (points - CENTRE) / EPICARDIUM
    radius = np.linalg.norm(rays, axis=1)
    lag = regions.free_wall_patch(rays.T / radius) * np.maximum(radius - 1.001, 0)
    return lag / lag.max()


def _derivatives(heart: Heart, points: Points, tangents: FloatArray, phase: float | None) -> FloatArray:
    """(2, point, tangent, 3): what the reference heart's tangents become at phase 0 and at that phase."""
    phases = [0, heart.cycle.end_systole if phase is None else phase]
    stepped = heart.place(
        points[:, None] + 1e-6 * np.concatenate([0 * tangents[:, :1], tangents], axis=1), phases
    )
    return (stepped[:, :, 1:] - stepped[:, :, :1]) / 1e-6


@cache
def _wall_samples(wall: bool) -> tuple[Points, FloatArray]:
    """A midpoint rule over azimuth, height and depth: its points, and their derivatives by those three."""
    depths = (np.arange(3) + 0.5) / 3 if wall else np.zeros(1)
    azimuth, share, depth = (
        axis.ravel()
        for axis in np.meshgrid((np.arange(24) + 0.5) * np.pi / 12, (np.arange(24) + 0.5) / 24, depths)
    )

    def point(azimuth: FloatArray, share: FloatArray, depth: FloatArray) -> Points:
        radii = ENDOCARDIUM + depth[:, None] * (EPICARDIUM - ENDOCARDIUM)
        height = share * (1 + (anatomy.BASE - CENTRE[2]) / radii[:, 2]) - 1
        radius = np.sqrt(1 - height**2)
        return CENTRE + radii * np.column_stack([radius * np.cos(azimuth), radius * np.sin(azimuth), height])

    at = np.stack([azimuth, share, depth])
    tangents = (
        np.stack([point(*(at + step[:, None])) - point(*at) for step in 1e-6 * np.eye(3)], axis=1) / 1e-6
    )
    return point(*at), tangents
