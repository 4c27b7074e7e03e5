"""Strain of the left ventricle, from the derivative of the model's flow."""

import numpy as np

from myocohort.arrays import BoolArray, FloatArray
from myocohort.motion.segments import means_by_share, membership
from myocohort.motion.wall import Wall

DIRECTIONS = ("longitudinal", "circumferential", "radial")


def wall_directions(wall: Wall) -> FloatArray:
    """Unit vectors, (point, 3, direction). Longitudinal is the long axis, projected into the wall."""
    around = np.cross(wall.normals, (0, 0, 1))
    # At the very apex every direction in the wall is as longitudinal as any other.
    around[np.linalg.norm(around, axis=1) < 1e-9] = (0, 1, 0)
    around /= np.linalg.norm(around, axis=1, keepdims=True)
    return np.stack([np.cross(around, wall.normals), around, wall.normals], axis=-1)


def segmental_strain(wall: Wall, jacobians: FloatArray, thick: BoolArray) -> dict[str, FloatArray]:
    """Means over each segment, (region, frame), and over the wall, (frame), of strain as a fraction.

    With F from `jacobians` (frame, point, 3, 3), a unit direction h is stretched by s = |F h|. Green-Lagrange
    strain is (s^2 - 1) / 2 and engineering strain s - 1. Radial strain needs both faces of the wall: it
    is NaN in segments that are not `thick`, and its global value is that of the others.
    """
    shares = membership(wall.points, wall.frame.length).T * wall.measure
    strains = {}
    for name, direction in zip(DIRECTIONS, np.moveaxis(wall_directions(wall), -1, 0), strict=True):
        stretched = sum(jacobians[..., axis] * direction[:, axis, None] for axis in range(3))
        squared = np.einsum("fpi,fpi->pf", stretched, stretched)
        counted = shares * thick[:, None] if name == "radial" else shares
        for kind, strain in (("strain", (squared - 1) / 2), ("engineering_strain", np.sqrt(squared) - 1)):
            strains[f"{name}_{kind}"] = means_by_share(counted, strain)
            strains[f"global_{name}_{kind}_curve"] = means_by_share(counted.sum(axis=0), strain)
    return strains
