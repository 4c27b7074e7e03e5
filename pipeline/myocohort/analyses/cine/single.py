"""One subject's cine outside a study: what its route gives, as one Dataset."""

from dataclasses import replace

import numpy as np
import xarray as xr

from myocohort.analyses.cine.cohort import cine_row
from myocohort.analyses.cine.pictures import PALETTE
from myocohort.analyses.cine.route import CineRoute, FailedTrackingError
from myocohort.analyses.cine.settings import CineSettings
from myocohort.analyses.cine.variables import CINE
from myocohort.analyses.lv.tissue import with_faces
from myocohort.analyses.lv.variables import MOTION, motion_labels
from myocohort.analyses.measures.sources import with_measures
from myocohort.arrays import Arrays, as_arrays
from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.inputs.images.cine import Cine
from myocohort.inputs.images.image import Image
from myocohort.motion.cine.faces import faces_as_imaged
from myocohort.motion.cine.tracker import Tracking


def tracked_heart(cine: Cine, stated: Stated, bsa: float | None, accept_tracking: bool) -> xr.Dataset:
    """What `myocohort.track_cine` gives."""
    route, limits = CineRoute.of(cine, stated), CineSettings().limits
    try:
        fitted = route.variables(stated, None if accept_tracking else limits)
    except FailedTrackingError as failure:
        row = as_arrays(cine_row(route.tracked, limits, stated.es_frame, kept=False))
        raise _with_what_outlives(failure, row) from None

    heart = MOTION.of_one({**motion_labels(len(cine.stack.cine)), **fitted})
    checks = CINE.of_one({**cine_row(route.tracked, limits, stated.es_frame, kept=True), "palette": PALETTE})
    heart = with_faces(with_measures(heart, "motion", bsa, cine=checks), faces_as_imaged(route.tracking))
    labels = _tracked_labels(cine, route.tracking)
    affine = np.vstack([np.column_stack([*labels.grid.steps[::-1], labels.grid.origin]), [0, 0, 0, 1]])
    return heart.assign({f"cine_{name}": each for name, each in checks.items()}).assign(
        labels=(("frame", "slice", "row", "column"), labels.values, {"long_name": "The tracked labels"}),
        affine=(
            ("affine_row", "affine_column"),
            affine,
            {"long_name": "From (column, row, slice, 1) to RAS"},
        ),
    )


def _with_what_outlives(failure: InputError, row: Arrays) -> FailedTrackingError:
    volumes = [
        f"{side.upper()} {row[f'{side}_end_diastolic_volume']:.1f} and {empty:.1f} ml"
        for side in ("lv", "rv")
        if np.isfinite(empty := row[f"{side}_end_systolic_volume"])
    ]
    own = f" The labels' own volumes are {', '.join(volumes)}." if volumes else ""
    remedy = "To keep it all the same, give `accept_tracking`."
    reworded = FailedTrackingError(failure.problem + own, remedy, failure.cause)
    reworded.picture = row["picture"]
    return reworded


def _tracked_labels(cine: Cine, tracking: Tracking) -> Image:
    """In the grid of the labels, whose contours are kept. End-diastole alone has the right ventricle."""
    drawn, given = cine.labels.values[0], {each.frame: each for each in cine.stack.contours}
    values = np.zeros((len(cine.stack.cine), *drawn.shape), np.min_scalar_type(drawn.max()))
    for frame, each in enumerate(values):
        cavity, wall = tracking.masks(frame)
        if own := given.get(frame):
            cavity, wall = own.cavity, own.wall if own.wall.any() else wall | cavity
        each[cine.box] = np.select([cavity, wall], [cine.roles.cavity, cine.roles.wall])
    values[cine.stack.ed_frame] = drawn
    return replace(cine.labels, values=values).stored_as(cine.stored)
