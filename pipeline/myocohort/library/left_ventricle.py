"""One left ventricle from arrays: its arguments are checked, it takes a study's route, and is labelled."""

import xarray as xr
from numpy.typing import ArrayLike

from myocohort.analyses.lv.route import LeftRoute
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.analyses.lv.tissue import with_faces
from myocohort.analyses.lv.variables import MOTION, motion_labels
from myocohort.analyses.measures.sources import with_measures
from myocohort.errors import InputError
from myocohort.library.arguments import direction_of, stated_by, surface_arrays
from myocohort.motion.meshes.ventricle import Septum, Tracked, faces_of
from myocohort.threads import one_thread

Mesh = tuple[ArrayLike, ArrayLike]


@one_thread()
def lv_motion(
    endo: Mesh,
    epi: Mesh | None = None,
    *,
    rv: Mesh | None = None,
    septum: ArrayLike | None = None,
    frame_ms: float | None = None,
    ed_frame: int | None = None,
    es_frame: int | None = None,
    bsa: float | None = None,
    accept: bool = False,
) -> xr.Dataset:
    """The polyaffine motion, strain, volumes and clinical measures of one tracked left ventricle.

    Parameters
    ----------
    endo, epi
        The endocardium and, if there is one, the epicardium, which may wrap both ventricles. Each is
        `(points, triangles)`: (frame, point, 3) in millimetres, and (triangle, 3).
    rv, septum
        What shows the septum: a right ventricle of the same acquisition, or the direction (3,) from the
        cavity to mid-septum. By default the aortic rim does.
    frame_ms, ed_frame, es_frame, bsa, accept
        As for `rv_strain`.

    Returns
    -------
    xarray.Dataset
        One subject of the store's group `motion`, with the measures `lv_*` in clinical units. It has
        `unaligned_polyaffine` (affine, region, time), since only a cohort has a peak to align to.

    Examples
    --------
    >>> left = myocohort.read_meshes("meshes/site-1/sim-0001/lv_endo_*.vtp")
    >>> right = myocohort.read_meshes("meshes/site-1/sim-0001/rv_*.vtp")
    >>> ejection_fraction = float(myocohort.lv_motion(left, rv=right).lv_ef)
    """
    inner, outer = _tracked("endo", endo), None if epi is None else _tracked("epi", epi)
    stated = stated_by(ed_frame, es_frame, frame_ms, bsa, accept)
    route = LeftRoute.of(inner, outer, _septum(rv, septum), stated)
    fitted = MOTION.of_one(
        {**motion_labels(len(route.prepared["volume"])), **route.variables(MotionSettings())}
    )
    for face, name in enumerate(("endo", "epi")[: 2 if outer else 1]):
        meaning = f"Which points of `{name}` were fitted, as part of the left ventricle's wall"
        fitted[f"{name}_on_wall"] = (
            f"{name}_point",
            route.prepared[f"on_wall_{face}"],
            {"long_name": meaning},
        )
    return with_faces(with_measures(fitted, "motion", bsa), faces_of(route.prepared))


def _tracked(name: str, mesh: Mesh) -> Tracked:
    if not isinstance(mesh, tuple | list) or len(mesh) != 2:
        raise InputError(f"`{name}` is not a pair.", "Give (points, triangles), as `read_meshes` does.")
    return Tracked(*surface_arrays(*mesh))


def _septum(rv: Mesh | None, direction: ArrayLike | None) -> Septum:
    if direction is None:
        return None if rv is None else _tracked("rv", rv)
    if rv is not None:
        raise InputError("Both a right ventricle and a direction show the septum.", "Give one of them.")
    return direction_of(direction)
