"""What is measured between the wall's two tracked faces: thickness, volume, radial and mid-wall strain."""

import numpy as np
from scipy.spatial import KDTree

from myocohort.arrays import BoolArray, FloatArray, Points, Values
from myocohort.geometry.measures import MM3_PER_ML, capped_volume, point_areas, point_normals
from myocohort.motion.faces import Faces
from myocohort.motion.frame import AnatomicalFrame
from myocohort.motion.function import ring_and_meridian_strain
from myocohort.motion.segments import REGIONS, means_by_share, membership
from myocohort.motion.strain import at_end_systole, by_segment

_MOSTLY = 0.5
_NEIGHBOURS = 5


def between_the_faces(frame: AnatomicalFrame, faces: Faces, es: int) -> Values:
    """Variables of the group `motion`, in mm, ml and fractions. `es` is the frame of end-systole.

    Thickness is the distance from the endocardium to the outer faces, found anew in each frame, so that
    shear does not count as thickening, which is the engineering radial strain. A segment that mostly lacks an
    outer face has no thickness or radial strain, and the wall then has no volume, greatest thickness or
    mid-wall strain.
    """
    rest, ed = faces.inside[faces.ed], faces.ed
    across, covered = np.full(faces.inside.shape, np.nan), np.zeros(len(rest), bool)
    green = across[..., 0].T
    if len(faces.outer):
        green = faces.radial_green_strain().T
        across = faces.nearest - faces.inside
        covered = faces.overhead(across[ed], ed) & faces.overhead(across[es], es)
    thickness = np.linalg.norm(across, axis=-1).T

    segments = membership(frame.to_local(rest), frame.length)
    shares = segments.T * point_areas(rest, faces.inner)
    thick = shares @ covered > _MOSTLY * shares.sum(axis=1)
    shares *= covered * thick[:, None]
    radial = by_segment("radial_engineering_strain", shares, thickness / thickness[:, [ed]].clip(1e-9) - 1)
    radial |= by_segment("radial_strain", shares, green)

    volume, greatest, midwall = np.nan, np.nan, np.full((2, len(across)), np.nan)
    if thick.all():
        volume = _volume(faces, across[ed], covered)
        sides = covered & (segments.argmax(axis=1) < REGIONS - 1)
        greatest = _greatest(rest[sides], thickness[sides, ed])
        walled = faces.inner[covered[faces.inner].all(axis=1)]
        midwall = ring_and_meridian_strain(frame.to_local(faces.midwall()), walled, ed)
    return {
        **radial,
        **at_end_systole(radial, es),
        "wall_thickening": radial["global_radial_engineering_strain_curve"][es],
        "wall_thickness": means_by_share(shares, thickness)[:, ed],
        "max_wall_thickness": greatest,
        "wall_volume": volume,
        "global_midwall_circumferential_strain_curve": midwall[0],
        "global_midwall_longitudinal_strain_curve": midwall[1],
    }


def _greatest(points: Points, thickness: FloatArray) -> float:
    """The median of each place and its nearest neighbours, so that one stray point or voxel is not it."""
    return float(np.median(thickness[KDTree(points).query(points, _NEIGHBOURS)[1]], axis=1).max())


def _volume(faces: Faces, across: FloatArray, covered: BoolArray) -> float:
    """Beside the valves, and where the right ventricle joins, the wall is as thick as it is nearby."""
    rest = faces.inside[faces.ed]
    nearby = np.linalg.norm(across[covered], axis=1)[KDTree(rest[covered]).query(rest)[1]]
    shell = np.where(covered[:, None], across, nearby[:, None] * point_normals(rest, faces.inner))
    return float(capped_volume(rest + shell, faces.inner) - capped_volume(rest, faces.inner)) / MM3_PER_ML
