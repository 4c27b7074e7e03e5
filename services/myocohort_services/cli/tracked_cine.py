"""One subject's cine tracked without a study, and the files that show the tracking."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import xarray as xr

from myocohort import location
from myocohort.analyses.cine.pictures import png_bytes
from myocohort.analyses.cine.route import FailedTrackingError
from myocohort.errors import InputError
from myocohort.inputs.images.formats import write_volume
from myocohort.inputs.images.image import Image
from myocohort.motion.cine.grid import Grid
from myocohort.outputs.new_files import local_folder, require_new


def track_one(track: Callable[[], xr.Dataset], name: str, out: str | None) -> tuple[xr.Dataset, list[str]]:
    """The ventricle, and the files written into `out`. A failed tracking leaves only its picture there."""
    written = [local_folder(out) / file for file in ("labels.nii.gz", "contours.png")] if out else []
    require_new(written)
    try:
        heart = track()
    except FailedTrackingError as failure:
        shown = "Give --out for a picture of it."
        if out:
            picture = local_folder(out) / "failed_contours.png"
            location.write_bytes(str(picture), png_bytes(failure.picture))
            shown = f"{picture} shows it."
        remedy = f"{shown} To keep it all the same, give --accept-tracking."
        raise InputError(f"{name}: {failure.problem}", remedy, failure.cause) from None
    if written:
        location.write_bytes(str(written[1]), png_bytes(heart["cine_picture"].values))
        _write_labels(heart, written[0])
    return heart, list(map(str, written))


def _write_labels(heart: xr.Dataset, path: Path) -> None:
    values, affine = heart["labels"].values, heart["affine"].values
    grid = Grid(values.shape[1:], affine[:3, 3], affine[:3, :3].T[::-1])
    write_volume(Image(values, grid, np.nan_to_num(heart["frame_ms"]).item() or None), path)
