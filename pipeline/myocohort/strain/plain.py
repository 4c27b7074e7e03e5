"""Strain by its definitions, for one frame and in float64. `tensor.point_strain` is tested against it."""

import numpy as np

from myocohort.arrays import FloatArray, Points, Triangles
from myocohort.geometry.measures import triangle_areas


def triangle_strain(
    rest: Points, moved: Points, triangles: Triangles, longitudinal: FloatArray, circumferential: FloatArray
) -> dict[str, FloatArray]:
    """Each measure, (definition, triangle), for directions that are (definition, triangle, 3)."""
    before, after = ((each[triangles[:, 1:]] - each[triangles[:, :1]]).mT for each in (rest, moved))
    carried = after @ np.linalg.pinv(before) @ np.stack([longitudinal, circumferential], axis=-1)
    tensor = (carried.mT @ carried - np.eye(2)) / 2
    lengths, principal = np.linalg.norm(carried, axis=-2), np.linalg.eigvalsh(tensor)
    area = triangle_areas(moved, triangles) / triangle_areas(rest, triangles) - 1
    return {
        "longitudinal": tensor[..., 0, 0],
        "circumferential": tensor[..., 1, 1],
        "shear": tensor[..., 0, 1],
        "longitudinal_engineering": lengths[..., 0] - 1,
        "circumferential_engineering": lengths[..., 1] - 1,
        "area": np.broadcast_to(area, lengths.shape[:-1]),
        "min_principal": principal[..., 0],
        "max_principal": principal[..., 1],
    }
