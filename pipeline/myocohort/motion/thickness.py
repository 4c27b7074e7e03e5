"""The left ventricle's wall, measured between its two tracked faces: thickness, thickening and volume."""

import numpy as np
from scipy.spatial import KDTree

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.geometry.closest import closest_points
from myocohort.geometry.measures import MM3_PER_ML, capped_volume, point_areas, point_normals, unit
from myocohort.motion.frame import AnatomicalFrame
from myocohort.motion.segments import REGIONS, membership

# The cosine between the endocardium's normal and the way to the outer face, where that lies over it.
_OVERHEAD = 0.8
_MOSTLY = 0.5


def wall_geometry(
    frame: AnatomicalFrame, points: Points, triangles: Triangles, face: IntArray, *, whole: bool = False
) -> dict[str, FloatArray | float]:
    """The wall's thickness (region,) in mm and volume in ml, at end-diastole, and its relative thickening.

    `points` is (2, point, 3), at end-diastole and end-systole. The endocardium, `face` 0, comes first and is
    wound outward. Thickness is the distance from it to the outer faces, found anew in each frame, so that
    shear does not count as thickening. A segment that mostly lacks an outer face has no thickness, and the
    wall then has no volume. An outer face that is known to be `whole` is not searched for gaps.
    """
    inner, outer = (triangles[(face[triangles[:, 0]] == 0) == wanted] for wanted in (True, False))
    if not len(outer):
        return {"wall_thickness": np.full(REGIONS, np.nan), "wall_thickening": np.nan, "wall_volume": np.nan}
    inside = points[:, face == 0]
    across = np.array([closest_points(*each, outer) for each in zip(inside, points, strict=True)]) - inside
    normals = np.array([point_normals(each, inner) for each in inside])
    covered = (np.einsum("fpi,fpi->fp", unit(across), normals) > _OVERHEAD).all(axis=0) | whole
    before, after = np.linalg.norm(across, axis=-1)

    shares = membership(frame.to_local(inside[0]), frame.length).T * point_areas(inside[0], inner)
    thick = shares @ covered > _MOSTLY * shares.sum(axis=1)
    shares *= covered * np.where(thick, 1, np.nan)[:, None]
    thickness, thickening, volume = shares @ before / shares.sum(axis=1), np.nan, np.nan
    if thick.any():
        thickening = np.average((after / np.maximum(before, 1e-9) - 1), weights=shares[thick].sum(axis=0))
    if thick.all():
        # Beside the valves, and where the right ventricle joins, the wall is as thick as it is nearby.
        nearby = before[covered][KDTree(inside[0, covered]).query(inside[0])[1]]
        shell = np.where(covered[:, None], across[0], nearby[:, None] * normals[0])
        volume = float(capped_volume(inside[0] + shell, inner) - capped_volume(inside[0], inner)) / MM3_PER_ML
    return {"wall_thickness": thickness, "wall_thickening": thickening, "wall_volume": volume}
