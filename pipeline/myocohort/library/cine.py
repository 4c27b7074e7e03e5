"""One subject's cine MRI, from files, images or arrays."""

import os
from collections.abc import Sequence
from typing import Literal, TypeAlias, cast

import numpy as np
import xarray as xr
from nibabel.spatialimages import SpatialImage
from numpy.typing import ArrayLike

from myocohort import location
from myocohort.analyses.cine.single import tracked_heart
from myocohort.errors import InputError
from myocohort.inputs.images.exam import Direction, ImageInputs
from myocohort.inputs.images.image import Image, check_grid, frame_duration, require_real
from myocohort.inputs.images.segmenter import Segmenter, labelled_cine
from myocohort.inputs.subject import CineChoices
from myocohort.library.arguments import direction_of, stated_by
from myocohort.motion.cine.grid import Grid
from myocohort.threads import one_thread

File: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = File | SpatialImage | ArrayLike


@one_thread()
def track_cine(
    cine: Source,
    labels: Source | None = None,
    *,
    es_labels: Source | None = None,
    long_axis: File | Sequence[Source] = (),
    long_axis_labels: File | Sequence[Source] = (),
    spacing: ArrayLike | None = None,
    septum: File | ArrayLike | None = None,
    frame_ms: float | None = None,
    ed_frame: int | None = None,
    es_frame: int | None = None,
    bsa: float | None = None,
    cavity_label: int | None = None,
    wall_label: int | None = None,
    rv_label: int | None = None,
    apex_slice: Literal["first", "last"] | None = None,
    series: str | None = None,
    mirrored: bool | None = None,
    segmenter: File | None = None,
    accept: bool = False,
    accept_tracking: bool = False,
) -> xr.Dataset:
    """The motion, strain, volumes and clinical measures of one left ventricle, from cine MRI.

    For example, from a DICOM exam alone, and with labels at both phases:

        heart = myocohort.track_cine("exams/0001")
        heart = myocohort.track_cine("cine.nii.gz", "ed.nii.gz", es_labels="es.nii.gz")
        ejection_fraction, strain = float(heart.lv_ef), float(heart.lv_gcs)

    Parameters
    ----------
    cine, labels
        A short-axis cine, and its labels at end-diastole or in any frames. All images are given in one way:
        as files, folders or patterns; as nibabel images; or as arrays (frame, slice, row, column) with
        `spacing`. Labels of one frame are (slice, row, column). Without labels, the contours are found.
    es_labels
        The labels at end-systole.
    long_axis, long_axis_labels
        Long-axis cines and their labels, as files or nibabel images. Longitudinal strain needs the cines.
    spacing
        Of arrays: the millimetres between slices, between rows and between columns.
    septum
        Without a right-ventricle label: the direction (3,) from the cavity to mid-septum, in RAS, or for
        arrays along (column, row, slice). With files it may be a right ventricle's mesh.
    frame_ms, ed_frame, es_frame, bsa, accept
        As for `rv_strain`. Frames are found from the labels, and all but arrays give their own `frame_ms`.
    cavity_label, wall_label, rv_label, apex_slice, series, mirrored, segmenter, accept_tracking
        As in the study file's `[cine]`. A tracking that fails its checks raises `InputError`.

    Returns
    -------
    xarray.Dataset
        One subject of the store's group `motion`, that of `cine` with the prefix `cine_`, and the measures
        in clinical units. `labels` (frame, slice, row, column) is the tracking, and `affine` places it.
    """
    stated = stated_by(ed_frame, es_frame, frame_ms, bsa, accept)
    choices = CineChoices(cavity_label, wall_label, rv_label, apex_slice, series, mirrored=mirrored)
    views, drawn = (
        [each] if _is_one(each) else list(cast(Sequence[Source], each))
        for each in (long_axis, long_axis_labels)
    )
    given = [each for each in (cine, labels, es_labels, *views, *drawn) if each is not None]
    network = Segmenter.find(None if segmenter is None else _place(segmenter))
    if all(map(_is_file, given)):
        toward: Direction | str | None = None
        if septum is not None:
            toward = _place(septum) if _is_file(septum) else direction_of(cast(ArrayLike, septum))
        read = ImageInputs.find(
            *(_place(cine), network if labels is None else _place(labels), choices, stated.ed_frame, toward),
            es_labels=None if es_labels is None else _place(es_labels),
            es_frame=stated.es_frame,
            long_axis=list(map(_place, views)),
            long_axis_labels=list(map(_place, drawn)),
            accept=accept,
        ).read()
    elif any(map(_is_file, [*given, septum])):
        raise InputError("Files are given beside images or arrays.", "Give all of them in one way.")
    else:
        read = labelled_cine(
            *(
                _image(cine, spacing),
                network if labels is None else _image(labels, spacing),
                choices,
                stated.ed_frame,
            ),
            None if septum is None else direction_of(cast(ArrayLike, septum)),
            es_labels=None if es_labels is None else _image(es_labels, spacing),
            es_frame=stated.es_frame,
            long_axes=[_image(each, None) for each in views],
            long_axis_labels=[_image(each, None) for each in drawn],
            accept=accept,
        )
    return tracked_heart(read, stated, bsa, accept_tracking)


def _is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_one(source: object) -> bool:
    return _is_file(source) or isinstance(source, SpatialImage)


def _place(source: object) -> str:
    return location.absolute(os.fspath(cast(File, source)))


def _image(source: object, spacing: ArrayLike | None) -> Image:
    if isinstance(source, SpatialImage):
        values, affine = np.asarray(source.dataobj).T, source.affine
        frame_ms = frame_duration(*map(float, source.header.get_zooms()[3:4]))
    elif np.shape(spacing if spacing is not None else ()) == (3,):
        values, affine, frame_ms = np.asarray(source), np.diag([*np.asarray(spacing, float)[::-1], 1]), None
    else:
        raise InputError(
            "An array does not say where its voxels are.",
            "Give `spacing` as three numbers, and long axes as files or nibabel images.",
        )
    values = values.astype(np.uint8) if values.dtype == bool else values
    if values.ndim not in (3, 4) or not values.size:
        raise InputError(f"An image has shape {values.shape}.", "Give it as (frame, slice, row, column).")
    require_real(values.dtype)
    grid = Grid(values.shape[-3:], affine[:3, 3], affine[:3, :3].T[::-1])
    check_grid(grid)
    return Image(values.reshape(-1, *grid.shape), grid, frame_ms)
