"""A cine and its labels, brought to one orientation and checked against each other."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, Points
from myocohort.errors import InputError, about
from myocohort.inputs.images import labels as labelling
from myocohort.inputs.images.dicom import read_dicom
from myocohort.inputs.images.files import DICOM, ImageFiles
from myocohort.inputs.images.image import Image, matching_layout
from myocohort.inputs.images.limits import require_frame
from myocohort.inputs.images.volumes import read_volume
from myocohort.inputs.subject import CineChoices
from myocohort.motion.demons import landmarks
from myocohort.motion.demons.grid import Grid
from myocohort.motion.demons.stack import Stack

_MARGIN_MM = 35
_LEAST_CONTRAST = 0.5
_CAVITY_ML = (3, 1000)
# Any direction will do that no scanner's axes are likely to be at right angles to.
_TIE_BREAK = np.array([0.31, 0.57, 0.76])


@dataclass(frozen=True)
class Cine:
    """`stack` is the part `box` of the `labels`, which are whole and turned as it is.

    `stored` is the grid of the labels' file. `septum` is a direction in RAS.
    """

    stack: Stack
    labels: Image
    box: tuple[slice, ...]
    stored: Grid
    roles: labelling.Roles
    septum: FloatArray
    septum_source: str
    frame_ms: float | None


def read_cine(
    cine: ImageFiles,
    labels: ImageFiles,
    choices: CineChoices,
    ed_frame: int | None = None,
    septum: tuple[float, float, float] | None = None,
    right: Points | None = None,
) -> Cine:
    """`septum` is a direction in RAS, and `right` a right ventricle's points, (frame, point, 3)."""
    if labels.form == DICOM:
        raise InputError(
            f"{labels.location} is a folder.",
            "Give the labels as one NIfTI, NRRD or MetaImage file.",
            "unknown format",
        )
    drawn = read_volume(labels)
    moving = read_dicom(cine, drawn.grid, choices.series) if cine.form == DICOM else read_volume(cine)
    _check_pair(moving, drawn, ed_frame, cine.location, labels.location)
    with about(labels.location):
        return combine(moving, drawn, choices, ed_frame, septum, right)


def _check_pair(moving: Image, drawn: Image, ed_frame: int | None, cine: str, labels: str) -> None:
    frames = len(moving.values)
    if frames < 2:
        raise InputError(f"{cine} has one frame.", "Give the whole cine, as a 4D image.", "not a cine")
    if ed_frame is not None:
        require_frame("end-diastole", ed_frame, frames)
    if matching_layout(drawn.grid, moving.grid) is None or len(drawn.values) not in (1, frames):
        ours, theirs = _described(drawn), _described(moving)
        alike = sorted(drawn.grid.shape) == sorted(moving.grid.shape) and len(drawn.values) in (1, frames)
        raise InputError(
            f"{labels} ({ours}) is not on the grid of {cine} ({theirs})"
            f"{': their headers put them in different places' * alike}.",
            "Save the labels with the size, spacing, origin and orientation of the cine.",
            "labels on another grid",
        )


def _described(image: Image) -> str:
    size = " x ".join(map(str, (*image.grid.shape[::-1], len(image.values))))
    return f"{size} voxels of {' x '.join(f'{step:.3g}' for step in image.grid.spacing[::-1])} mm"


def combine(
    moving: Image,
    drawn: Image,
    choices: CineChoices,
    ed_frame: int | None = None,
    septum: tuple[float, float, float] | None = None,
    right: Points | None = None,
) -> Cine:
    """A cine and its labels, which are on one grid."""
    numbers = _whole_numbers(drawn.values)
    if len(numbers) > 1 and ed_frame is None:
        ed_frame = _fullest_frame(numbers, drawn.grid, choices)
    labels = replace(drawn, values=numbers[[(ed_frame or 0) % len(numbers)]])
    labels = _turned(labels)
    roles, cavity = _cavity(labels.values[0], labels.grid, choices)
    first = choices.apex_slice == "first" if choices.apex_slice else labelling.apex_is_first(cavity)
    if choices.apex_slice:
        labelling.require_taper(cavity if first else cavity[::-1])
    if not first:
        labels, cavity = labels.reordered((0, 1, 2), (True, False, False)), cavity[::-1]

    wall = (labels.values[0] == roles.wall) & (roles.wall > 0) & ~cavity
    parts = ndimage.label(labelling.filled(cavity | wall), np.ones((3, 3, 3)))[0]
    wall &= np.isin(parts, np.unique(parts[cavity]))
    box = _around(cavity | wall, labels.grid)
    values = moving.stored_as(labels.grid).values[(slice(None), *box)]
    values = np.ascontiguousarray(values, None if values.itemsize <= 2 else np.float32)
    if not np.isfinite(values).all():
        raise InputError("the cine has NaN around the labels.", "Export it again.", "not a number")
    stack = Stack(values, labels.grid.cropped(box), cavity[box], wall[box], 0)
    stack = replace(stack, ed_frame=_labelled_frame(stack, ed_frame))

    if septum:
        toward, source = np.array(septum, float), "direction"
    elif right is not None:
        at_ed = right[stack.ed_frame if len(right) == len(values) else 0]
        toward, source = landmarks.septum_from_surface(stack, at_ed), "right ventricle"
    elif roles.rv:
        toward, source = (
            landmarks.septum_from_label(stack, labels.values[0][box] == roles.rv),
            "right-ventricle label",
        )
    else:
        toward, source = landmarks.septum_from_orientation(stack), "patient orientation"
    return Cine(stack, labels, box, drawn.grid, roles, toward, source, moving.frame_ms)


def _whole_numbers(values: NDArray[Any]) -> NDArray[np.uint16]:
    found = np.unique(values)
    if not (
        len(found) <= labelling.MOST_LABELS
        and 0 <= found[0] <= found[-1] < 2**16
        and np.abs(found - np.rint(found)).max() < 0.01
    ):
        raise InputError(
            f"it is not a label image, which holds up to {labelling.MOST_LABELS} whole numbers from 0.",
            "Check that the cine and the labels are not swapped, and that the labels were not interpolated.",
            "unclear labels",
        )
    return (np.rint(values) if values.dtype.kind == "f" else values).astype(np.uint16)


def _fullest_frame(numbers: NDArray[np.uint16], grid: Grid, choices: CineChoices) -> int:
    """Some data sets keep the labels of end-diastole and end-systole in one 4D image."""
    turned = _turned(Image(numbers, grid))
    roles, _ = _cavity(
        turned.values[np.count_nonzero(numbers, axis=(1, 2, 3)).argmax()], turned.grid, choices
    )
    return int(np.count_nonzero(numbers == roles.cavity, axis=(1, 2, 3)).argmax())


def _turned(labels: Image) -> Image:
    """Slices first, in the file's order. Rows and columns follow from their directions alone."""
    if not labels.values.any():
        raise InputError(
            "nothing is labelled.", "Label the left ventricle at end-diastole.", "unclear labels"
        )
    across = labelling.slice_axis(labels.values.max(axis=0), labels.grid.spacing)
    leaning = labels.grid.directions @ _TIE_BREAK
    within = sorted(set(range(3)) - {across}, key=lambda axis: abs(leaning[axis]))
    return labels.reordered((across, *within), (False, *(bool(leaning[axis] < 0) for axis in within)))


def _cavity(labels: NDArray[Any], grid: Grid, choices: CineChoices) -> tuple[labelling.Roles, BoolArray]:
    roles = labelling.find_roles(
        labels, grid.spacing[1:], choices.cavity_label, choices.wall_label, choices.rv_label
    )
    cavity = labelling.main_part(labels == roles.cavity)
    slices, volume = cavity.any(axis=(1, 2)).sum(), cavity.sum() * grid.spacing.prod() / 1000
    if slices < labelling.FEWEST_SLICES or not _CAVITY_ML[0] <= volume <= _CAVITY_ML[1]:
        raise InputError(
            f"the cavity (label {roles.cavity}) holds {volume:.3g} ml in {slices} slices.",
            f"Label the whole left ventricle, in {labelling.FEWEST_SLICES} slices or more.",
            "incomplete ventricle",
        )
    return roles, cavity


def _around(mask: BoolArray, grid: Grid) -> tuple[slice, ...]:
    margins = np.ceil(_MARGIN_MM / grid.spacing - 0.01).astype(int).tolist()
    return tuple(
        slice(max(part.start - margin, 0), min(part.stop + margin, size))
        for part, margin, size in zip(ndimage.find_objects(mask * 1)[0], margins, grid.shape, strict=True)
    )


def _labelled_frame(stack: Stack, stated: int | None) -> int:
    best, contrast = landmarks.labelled_frame(stack.cine, stack.ventricle)
    frame = best if stated is None else stated
    if contrast.max() < _LEAST_CONTRAST:
        raise InputError(
            "the labelled cavity is not a bright pool of blood in any frame of the cine.",
            "Check that the labels were drawn on this cine, and which is the cavity (`cavity_label`).",
            "labels do not fit",
        )
    if contrast[frame] < 0.7 * contrast.max():
        raise InputError(
            f"the labels do not fit frame {frame}, which is stated as end-diastole, but frame {best}.",
            "State the frame on which they were drawn, counting from zero, or none.",
            "labels do not fit",
        )
    return frame
