"""One right ventricle from arrays: its arguments are checked, it takes a study's route, and is labelled."""

from collections.abc import Sequence

import xarray as xr
from numpy.typing import ArrayLike

from myocohort.analyses.measures.sources import with_measures
from myocohort.analyses.rv.meshes import mesh_name
from myocohort.analyses.rv.route import RightRoute
from myocohort.analyses.rv.stored_template import rv_labels, template_variables
from myocohort.analyses.rv.variables import RV
from myocohort.errors import InputError
from myocohort.library.arguments import stated_by, surface_arrays
from myocohort.strain.ventricle import Landmarks


def rv_strain(
    points: ArrayLike,
    triangles: ArrayLike,
    *,
    frame_ms: float | None = None,
    ed_frame: int | None = None,
    es_frame: int | None = None,
    bsa: float | None = None,
    apex: int | None = None,
    tricuspid: Sequence[int] = (),
    pulmonary: Sequence[int] = (),
    accept: bool = False,
) -> xr.Dataset:
    """Strain, volumes and clinical measures of one tracked right ventricle.

    Parameters
    ----------
    points, triangles
        (frame, point, 3) in millimetres, and (triangle, 3), as `read_meshes` gives them.
    frame_ms
        The time from one frame to the next. Strain rates and times need it.
    ed_frame, es_frame
        End-diastole and end-systole, from zero. By default they have the largest and the smallest volume.
    bsa
        Body surface area in m², for the indexed volumes.
    apex, tricuspid, pulmonary
        Point numbers of the landmarks, which by default are found. Give both valves or neither.
    accept
        Keep a ventricle whose frames, size or shape would have it refused.

    Returns
    -------
    xarray.Dataset
        One subject of the store's group `rv`, in which strain is a fraction, with the measures `rv_*` in
        clinical units. A measure's attributes give its `route`, or why it is `missing`.

    Examples
    --------
    >>> heart = myocohort.rv_strain(*myocohort.read_meshes("meshes/site-1/sim-0001/rv_*.vtp"))
    >>> by_zone = heart.regional_strain_es.sel(measure="longitudinal_engineering")
    """
    if bool(len(tricuspid)) != bool(len(pulmonary)):
        raise InputError("Only one valve is given.", "Give both the tricuspid and the pulmonary, or neither.")
    stated = stated_by(ed_frame, es_frame, frame_ms, bsa, accept)
    landmarks = Landmarks(apex, list(tricuspid), list(pulmonary))
    route = RightRoute.of(*surface_arrays(points, triangles), stated, landmarks)
    template = route.placed.template
    values = {
        **template_variables(template),
        **rv_labels(template, len(route.points)),
        **route.variables(bsa, template.shape),
        "mesh_name": mesh_name(route.prepared["triangles"]),
    }
    return with_measures(RV.of_one(values), "rv", bsa)
