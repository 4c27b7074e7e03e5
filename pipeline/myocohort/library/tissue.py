"""Following the user's own points through the beat."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from myocohort.analyses.lv.tissue import faces_in
from myocohort.arrays import Points
from myocohort.errors import InputError

# Of the ventricle's length. The middle of the cavity is nearer the wall than that.
_FARTHEST = 0.6


def move_points(heart: xr.Dataset, points: ArrayLike) -> Points:
    """Where the tissue of the left ventricle's wall goes, from end-diastole.

    Points on the tracked faces move with them, and the layers between keep their shares of the wall's volume.
    A point outside the wall moves as the nearest place on it does. In a cine without long axes, the motion
    along the ventricle's axis is assumed, and not measured.

    Parameters
    ----------
    heart
        What `lv_motion` or `track_cine` gave.
    points
        (point, 3) at end-diastole, in millimetres in the input's coordinates, which for images are RAS.

    Returns
    -------
    numpy.ndarray
        (frame, point, 3) in the same coordinates, with the frames in the order acquired.

    Examples
    --------
    >>> left = myocohort.read_meshes("meshes/site-1/sim-0001/lv_endo_*.vtp")
    >>> heart = myocohort.lv_motion(left, rv=myocohort.read_meshes("meshes/site-1/sim-0001/rv_*.vtp"))
    >>> tracks = myocohort.move_points(heart, left[0][int(heart.ed_frame), :10])
    """
    if not isinstance(heart, xr.Dataset) or "wall_points" not in heart:
        raise InputError("`heart` has no tracked wall.", "Give what `lv_motion` or `track_cine` returned.")
    try:
        given = np.asarray(points, dtype=float)
    except (TypeError, ValueError):
        given = np.empty(0)
    if given.ndim != 2 or given.shape[1] != 3 or not np.isfinite(given).all():
        raise InputError("`points` is not (point, 3) finite numbers.", "Give x, y and z for each point.")
    faces = faces_in(heart)
    away = KDTree(faces.points[faces.ed]).query(given)[0]
    if (away > _FARTHEST * float(heart["length"])).any():
        raise InputError(
            f"Point {away.argmax()} of `points` is {away.max():.0f} mm from the left ventricle's wall.",
            "Give millimetres in the meshes' coordinates, or for images in RAS, not in voxels or LPS.",
        )
    return faces.move(given)
