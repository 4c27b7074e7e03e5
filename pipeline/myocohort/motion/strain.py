"""Strain of the left ventricle by segment. That along the wall comes from the model's flow."""

from collections.abc import Mapping

import numpy as np

from myocohort.arrays import FloatArray
from myocohort.motion.segments import means_by_share, membership
from myocohort.motion.wall import Wall

DIRECTIONS = ("longitudinal", "circumferential", "radial")


def wall_directions(normals: FloatArray) -> FloatArray:
    """Longitudinal and circumferential unit vectors, (2, place, 3), from unit normals (place, 3).

    Longitudinal is the long axis, projected into the wall.
    """
    around = np.cross(normals, (0, 0, 1))
    # At the very apex every direction in the wall is as longitudinal as any other.
    around[np.linalg.norm(around, axis=1) < 1e-9] = (0, 1, 0)
    around /= np.linalg.norm(around, axis=1, keepdims=True)
    return np.stack([np.cross(around, normals), around])


def segmental_strain(wall: Wall, jacobians: FloatArray) -> dict[str, FloatArray]:
    """Longitudinal and circumferential strain as fractions, `by_segment`.

    With F from `jacobians` (frame, point, 3, 3), a unit direction h is stretched by s = |F h|. Green-Lagrange
    strain is (s^2 - 1) / 2 and engineering strain s - 1. One affine map cannot thicken the wall as it really
    does, so radial strain is measured between its faces instead.
    """
    shares = membership(wall.points, wall.frame.length).T * wall.measure
    strains: dict[str, FloatArray] = {}
    for name, direction in zip(DIRECTIONS, wall_directions(wall.normals), strict=False):
        stretched = sum(jacobians[..., axis] * direction[:, axis, None] for axis in range(3))
        squared = np.einsum("fpi,fpi->pf", stretched, stretched)
        strains |= by_segment(f"{name}_strain", shares, (squared - 1) / 2)
        strains |= by_segment(f"{name}_engineering_strain", shares, np.sqrt(squared) - 1)
    return strains


def by_segment(name: str, shares: FloatArray, strain: FloatArray) -> dict[str, FloatArray]:
    """Means of `strain` (point, frame) over each segment, (region, frame), and over the wall, (frame).

    `shares` is (region, point).
    """
    return {
        name: means_by_share(shares, strain),
        f"global_{name}_curve": means_by_share(shares.sum(axis=0), strain),
    }


def at_end_systole(strains: Mapping[str, FloatArray], frame: int) -> dict[str, FloatArray]:
    """One frame of the curves of `by_segment`, under the store's names."""
    return {
        name.removesuffix("_curve") if name.startswith("global") else f"{name}_es": each[..., frame]
        for name, each in strains.items()
    }
