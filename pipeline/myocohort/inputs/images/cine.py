"""A cine and its labels, brought to one orientation and checked against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, Points
from myocohort.errors import InputError, about
from myocohort.geometry.cycle import ends_on_a_copy
from myocohort.geometry.measures import MM3_PER_ML
from myocohort.geometry.plausibility import ACCEPT, OFF_THE_EXTREME
from myocohort.inputs.images import cleaning
from myocohort.inputs.images.apex import apex_is_first
from myocohort.inputs.images.closing_copy import without_last_frame
from myocohort.inputs.images.contours import Ventricles, edge_contrast
from myocohort.inputs.images.image import Image, compact, slices_first
from myocohort.inputs.images.labels import FEWEST_SLICES, Roles, find_roles, label_numbers, slice_axis
from myocohort.inputs.images.limits import require_frame
from myocohort.inputs.images.long_axes import long_axes_of
from myocohort.inputs.subject import CineChoices
from myocohort.motion.cine import landmarks
from myocohort.motion.cine.grid import Grid
from myocohort.motion.cine.long_axis import tip_at_end_diastole
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.surroundings import Surroundings
from myocohort.motion.cine.tracker import track
from myocohort.motion.cine.walls import NO_SEPTUM, shows_a_mirror_image

_MARGIN_MM = 35
_LEAST_CONTRAST, _LEAST_CONTRAST_AT_ES, _FITS = 0.5, 0.2, 0.7
_CAVITY_ML = (3, 1000)
_ABOUT_EQUAL = 0.95
_NEAR_IN_CYCLE = 0.16
# Of the end-diastolic volume.
_FOUND_AS_EMPTY, _STATED_AS_EMPTY = 0.005, 0.02


@dataclass(frozen=True)
class Cine:
    """`stack` is the part `box` of the `labels` at end-diastole, which are whole and turned as it is.

    `stored` is the cine's grid, with its axes as in the labels' file. `septum` is a direction in RAS.
    `mirrored` is whether the header mirrors the heart, and None where that is in doubt. `segmenter` names
    the network that found the labels, unless they are the user's.
    """

    stack: Stack
    labels: Image
    box: tuple[slice, ...]
    stored: Grid
    roles: Roles
    septum: FloatArray
    septum_source: str
    frame_ms: float | None
    mirrored: bool | None
    surroundings: Surroundings
    segmenter: str = ""


def combine(
    moving: Image,
    drawn: Image,
    choices: CineChoices,
    ed_frame: int | None = None,
    septum: tuple[float, float, float] | None = None,
    right: Points | None = None,
    *,
    es_labels: Image | None = None,
    es_frame: int | None = None,
    long_axes: Sequence[Image] = (),
    long_axis_labels: Sequence[Image] = (),
    accept: bool = False,
) -> Cine:
    """A short-axis cine with its cleaned labels, and the long axes that run along its left ventricle.

    `drawn` has the labels of end-diastole, of it and end-systole, or of every frame, with any of them empty.
    Labels lie on the voxels of their cine, or on a box of them. `septum` is a direction in RAS, and `right` a
    right ventricle's points, (frame, point, 3). `accept` keeps stated frames that are no extremes.
    """
    frames = len(moving.values)
    if ends_on_a_copy(moving.values):
        moving, drawn = (without_last_frame(each, frames) for each in (moving, drawn))
        es_labels = es_labels and without_last_frame(es_labels, frames)
        right = right[:-1] if right is not None and len(right) == frames else right
        frames -= 1
        ed_frame = 0 if ed_frame == frames else ed_frame
    if frames < 2:
        raise InputError("the cine has one frame.", "Give the whole cine, as a 4D image.", "not a cine")
    for name, stated in (("end-diastole", ed_frame), ("end-systole", es_frame)):
        if stated is not None:
            require_frame(name, stated, frames)
    drawn = _on_the_cine(drawn, moving)
    labels = slices_first(drawn, slice_axis(drawn.values.max(axis=0), drawn.grid.spacing))
    spacing, placed = labels.grid.spacing, len(labels.values) == frames
    most = labels.values[np.count_nonzero(labels.values, axis=(1, 2, 3)).argmax()]
    roles = find_roles(most, spacing, choices.cavity_label, choices.wall_label, choices.rv_label)
    hearts = _labelled_frames(labels.values, roles, spacing)
    first = _end_diastole(hearts, ed_frame if placed else None, accept)
    at_ed = hearts.pop(first)
    _require_whole(at_ed, roles, spacing)

    unplaced = [] if placed else [hearts.pop(frame) for frame in list(hearts)]
    if es_labels is not None:
        with about("end-systole"):
            numbers = _on_the_cine(es_labels, moving).stored_as(labels.grid).values
            more = _labelled_frames(numbers, _roles_in(numbers, roles), spacing)
        if len(numbers) == frames:
            hearts |= {frame: each for frame, each in more.items() if not placed or frame != first}
        else:
            unplaced = [min(more.values(), key=lambda each: each.cavity.sum())]

    labels = replace(labels, values=labels.values[[first]])
    apex = choices.apex_slice == "first" if choices.apex_slice else None
    if not apex_is_first(at_ed.cavity, at_ed.wall, at_ed.right, labels.grid, apex):
        labels, at_ed = labels.reordered((0, 1, 2), (True, False, False)), at_ed.turned_over()
        hearts = {frame: each.turned_over() for frame, each in hearts.items()}
        unplaced = [each.turned_over() for each in unplaced]

    box = _around([at_ed, *hearts.values(), *unplaced], spacing)
    # The outlines of the model would reach out to a detached piece.
    body = cleaning.joined(at_ed.cavity[box], at_ed.wall[box])
    turned = moving.stored_as(labels.grid).values
    values = compact(turned[:, *box])
    cavity = cleaning.unbroken(at_ed.cavity[box] & body)
    stack = Stack(values, labels.grid.cropped(box), cavity, at_ed.wall[box] & body, 0)
    stack = replace(stack, ed_frame=_labelled_frame(stack, first if placed else ed_frame))
    for frame, each in hearts.items():
        with about(f"frame {frame}"):
            each.require_same_heart(at_ed, spacing)
    for each in unplaced:
        with about("end-systole"):
            hearts[_end_systole(stack, each.cavity[box], es_frame, accept)] = each
            each.require_same_heart(at_ed, spacing)
    hearts[stack.ed_frame] = at_ed
    stack = replace(
        stack, contours=tuple(hearts[frame].contours(frame, box, spacing) for frame in sorted(hearts))
    )
    stack = replace(stack, long_axes=long_axes_of(stack, long_axes, long_axis_labels))
    stack = replace(stack, seen_tip=tip_at_end_diastole(replace(stack, frame_ms=moving.frame_ms)))

    if septum:
        toward, source = np.array(septum, float), "direction"
    elif right is not None:
        points = right[stack.ed_frame if len(right) == frames else 0]
        toward, source = landmarks.septum_from_surface(stack, points), "right ventricle"
    elif at_ed.right.any():
        toward, source = landmarks.septum_from_label(stack, at_ed.right[box]), "right-ventricle label"
    elif (usual := landmarks.septum_from_orientation(stack)) is not None:
        toward, source = usual, "patient orientation"
    else:
        toward, source = stack.grid.directions[1], NO_SEPTUM
    mirrored = False if stack.grid.is_oblique and choices.mirrored is None else choices.mirrored
    if mirrored is None:
        voxels = (np.argwhere(at_ed.right) - [part.start for part in box]) * spacing
        mirrored = shows_a_mirror_image(stack, voxels, toward)
    rights = {frame: each.right for frame, each in hearts.items()}
    wide = Surroundings.around(turned, labels.grid, box, rights, moving.grid)
    return Cine(stack, labels, box, drawn.grid, roles, toward, source, moving.frame_ms, mirrored, wide)


def _on_the_cine(labels: Image, cine: Image) -> Image:
    spread = replace(labels, values=label_numbers(labels.values)).spread_over(cine.grid)
    if spread is None:
        alike = sorted(labels.grid.shape) == sorted(cine.grid.shape)
        raise InputError(
            f"the labels ({labels}) are not on the grid of the cine ({cine})"
            f"{': their headers put them in different places' if alike else ''}.",
            "Save the labels with the spacing, origin and orientation of the cine.",
            "labels on another grid",
        )
    if len(spread.values) not in (1, 2, len(cine.values)):
        raise InputError(
            f"the labels have {len(spread.values)} frames, but the cine has {len(cine.values)}.",
            "Give the labels of one frame, or of all with the unlabelled ones empty.",
            "labels on another grid",
        )
    return spread


def _roles_in(numbers: NDArray[Any], at_ed: Roles) -> Roles:
    """A second file that has the cavity alone often numbers it 1 or 255, whatever the first does."""
    present = np.unique(numbers[numbers > 0])
    return Roles(int(present[0]), 0, 0) if len(present) == 1 else at_ed


def _labelled_frames(numbers: NDArray[Any], roles: Roles, spacing: FloatArray) -> dict[int, Ventricles]:
    found = {}
    for frame in np.flatnonzero((numbers == roles.cavity).any(axis=(1, 2, 3))).tolist():
        try:
            found[frame] = Ventricles.of(numbers[frame], roles, spacing)
        except InputError as fault:
            raise (fault.at(f"frame {frame}") if len(numbers) > 1 else fault) from None
    fullest = max(found.values(), key=lambda each: each.cavity.sum(), default=None)
    if fullest is None or not fullest.cavity.any():
        raise InputError(
            f"the heart has no cavity with label {roles.cavity}.",
            "Give the cavity the same number in all labels, and state it as `cavity_label`.",
            "unclear labels",
        )
    return {frame: each for frame, each in found.items() if not each.are_specks(fullest)}


def _end_diastole(hearts: dict[int, Ventricles], stated: int | None, accept: bool) -> int:
    sizes = {frame: each.cavity.sum() for frame, each in hearts.items()}
    fullest = max(sizes, key=sizes.__getitem__)
    if stated is None:
        return fullest
    if stated not in sizes:
        problem, otherwise = "has no labels", ""
    elif sizes[stated] < (1 - OFF_THE_EXTREME) * sizes[fullest] and not accept:
        problem = f"holds only {100 * sizes[stated] / sizes[fullest]:.0f} % of the largest volume"
        otherwise = ACCEPT
    else:
        return stated
    raise InputError(
        f"frame {stated} is stated as end-diastole, but {problem}; the fullest is frame {fullest}.",
        f"State the frame counting from zero, or none. {otherwise}".strip(),
        "not end-diastole",
    )


def _require_whole(heart: Ventricles, roles: Roles, spacing: FloatArray) -> None:
    slices = heart.cavity.any(axis=(1, 2)).sum()
    volume = heart.cavity.sum() * spacing.prod() / MM3_PER_ML
    if slices < FEWEST_SLICES or not _CAVITY_ML[0] <= volume <= _CAVITY_ML[1]:
        raise InputError(
            f"the cavity (label {roles.cavity}) holds {volume:.3g} ml in {slices} slices.",
            f"Label the whole left ventricle, in {FEWEST_SLICES} slices or more.",
            "incomplete ventricle",
        )


def _around(hearts: list[Ventricles], spacing: FloatArray) -> tuple[slice, ...]:
    left = np.logical_or.reduce([each.cavity | each.wall for each in hearts])
    return cleaning.extent(left, tuple(np.ceil(_MARGIN_MM / spacing - 0.01).astype(int).tolist()))


def _labelled_frame(stack: Stack, stated: int | None) -> int:
    best, contrast = landmarks.labelled_frame(stack.cine, stack.ventricle)
    return _fitting(best, stated, contrast, _LEAST_CONTRAST, "end-diastole")


def _end_systole(stack: Stack, cavity: NDArray[np.bool_], stated: int | None, accept: bool) -> int:
    if cavity.sum() >= stack.cavity.sum():
        raise InputError(
            "the labelled cavity is no smaller than at end-diastole.",
            "Check that `labels` and `es_labels` are two files, and are not swapped.",
            "labels do not fit",
        )
    if stated == stack.ed_frame:
        raise InputError(
            f"frame {stated} is stated, but the labels of end-diastole fit it.",
            "State the frame counting from zero, or none.",
            "labels do not fit",
        )
    contrast = edge_contrast(stack.cine, cavity, stack.grid.spacing)
    contrast[stack.ed_frame] = -np.inf
    # Several frames of late systole fit about equally. Of those, end-systole has the least blood.
    blood = stack.cine[:, ndimage.binary_dilation(cavity, cleaning.IN_PLANE, 2)].mean(axis=1)
    best = int(np.where(contrast >= _ABOUT_EQUAL * contrast.max(), blood, np.inf).argmin())
    if len(stack.cine) > 2 and not (accept and stated is not None):
        given, slack = (best, _FOUND_AS_EMPTY) if stated is None else (stated, _STATED_AS_EMPTY)
        stated = _emptiest_near(stack, given, slack, contrast >= _FITS * contrast.max(), otherwise=stated)
    frame = _fitting(best, stated, contrast, _LEAST_CONTRAST_AT_ES, "end-systole")
    # A weak heart's outline fits most frames. Six real cines had lost 87 % as much or more at their own.
    lost = blood[stack.ed_frame] - blood
    if not accept and lost[best] > 0 and lost[frame] < lost[best] / 2:
        raise InputError(
            f"frame {frame} is stated, but the ventricle has emptied under half as far as in frame {best}.",
            f"Frames count from zero: correct it, or leave it to be found. {ACCEPT}",
            "not end-systole",
        )
    return frame


def _emptiest_near(
    stack: Stack, given: int, slack: float, fits: BoolArray, otherwise: int | None
) -> int | None:
    """The frame nearest to `given` that `fits`, and whose tracked cavity is within `slack` of its smallest.

    An outline fits the frames around its own about as well, while the volume has one clear minimum.
    """
    volumes, count = track(stack)[0].volumes, len(stack.cine)
    away = np.abs((np.arange(count) - given + count / 2) % count - count / 2)
    excess = (volumes - volumes.min()) / volumes[stack.ed_frame]
    if excess[given] <= slack:
        return given
    candidates = np.flatnonzero(fits & (excess <= _FOUND_AS_EMPTY) & (away <= _NEAR_IN_CYCLE * count))
    return int(candidates[away[candidates].argmin()]) if len(candidates) else otherwise


def _fitting(best: int, stated: int | None, contrast: FloatArray, least: float, phase: str) -> int:
    frame = best if stated is None else stated
    if contrast.max() < least:
        raise InputError(
            "the labelled cavity is not a bright pool of blood in any frame of the cine.",
            "Check that the labels were drawn on this cine, and which is the cavity (`cavity_label`).",
            "labels do not fit",
        )
    if contrast[frame] < _FITS * contrast.max():
        raise InputError(
            f"the labels do not fit frame {frame}, which is given as {phase}, but frame {best}.",
            "State the frame on which they were drawn, counting from zero, or none.",
            "labels do not fit",
        )
    return frame
