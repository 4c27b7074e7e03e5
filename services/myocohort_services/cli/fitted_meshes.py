"""One subject's meshes fitted without a study, and the model's own tracking of them."""

from pathlib import Path

import numpy as np
import xarray as xr

from myocohort import lv_motion
from myocohort.analyses.lv.prepare import MeshInputs, read_surfaces
from myocohort.analyses.tracked_meshes import completed_by
from myocohort.arrays import BoolArray
from myocohort.geometry.cycle import ends_on_a_copy
from myocohort.inputs.mesh_sequence import MILLIMETRES_IN, MeshSequence
from myocohort.motion.model import Anatomy, from_tensor
from myocohort.motion.segments import segment_numbers
from myocohort.outputs.new_files import local_folder, require_new
from myocohort.outputs.series import series_paths, write_series
from myocohort_services.cli.measures import end_files

_SURFACES = ("endo", "epi")


def fit_one(
    inputs: MeshInputs, bsa: float | None, out: str | None
) -> tuple[xr.Dataset, dict[str, str], list[str]]:
    """The ventricle, its `end_files`, and the tracking's files that were written into `out`."""
    inner, outer, right = read_surfaces(inputs)
    assert inner is not None
    frames = len(inner.points) - ends_on_a_copy(inner.points)
    series = (
        [series_paths(local_folder(out), name, frames) for name in _SURFACES[: 2 if outer else 1]]
        if out
        else []
    )
    require_new(path for paths in series for path in paths)
    stated = completed_by(inputs.stated, inner)
    heart = lv_motion(
        (inner.points, inner.triangles),
        (outer.points, outer.triangles) if outer else None,
        rv=(right.points, right.triangles) if right else None,
        septum=inputs.septum,
        frame_ms=stated.frame_ms,
        ed_frame=stated.ed_frame,
        es_frame=stated.es_frame,
        bsa=bsa,
        accept=stated.accept,
    )
    for name, paths, surface in zip(_SURFACES, series, filter(None, (inner, outer)), strict=False):
        _write_tracking(paths, surface, heart, heart[f"{name}_on_wall"].values)
    return heart, end_files(heart, inner.locations), [str(paths[0]) for paths in series]


def _write_tracking(paths: list[Path], surface: MeshSequence, fitted: xr.Dataset, on_wall: BoolArray) -> None:
    """Every point of the files, in their unit. Those that were not fitted are in segment 0."""
    anatomy, rest = Anatomy.of(fitted), surface.points[int(fitted["ed_frame"])]
    moved = anatomy.carry(from_tensor(fitted["frame_polyaffine"].values), rest)
    segment = on_wall * segment_numbers(anatomy.frame.to_local(rest), anatomy.frame.length)
    error = np.linalg.norm(moved - surface.points[: len(moved)], axis=-1).astype(np.float32)
    unit = MILLIMETRES_IN[surface.units]
    write_series(
        paths,
        rest / unit,
        moved / unit,
        surface.triangles,
        lambda frame: {"segment": segment, "error_mm": error[frame]},
    )
