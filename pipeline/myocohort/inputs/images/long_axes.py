"""The cines that cut the left ventricle along its axis, with their labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray
from myocohort.errors import InputError, about
from myocohort.geometry.cycle import ends_on_a_copy
from myocohort.inputs.images import cleaning
from myocohort.inputs.images.closing_copy import without_last_frame
from myocohort.inputs.images.contours import edge_contrast
from myocohort.inputs.images.image import Image, compact, slices_first
from myocohort.inputs.images.labels import label_numbers
from myocohort.motion.cine.grid import Grid
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.views import Contours, LongAxis

MOST_TILT = np.sin(np.radians(30))
"""The largest cosine between the normals of a long-axis plane and of the short-axis slices."""

_MARGIN_MM = 45
_LEAST_SECTION, _LEAST_COVER = 0.7, 0.4
_LEAST_CONTRAST, _ABOUT_AS_WELL = 0.3, 0.9


def long_axes_of(stack: Stack, cines: Sequence[Image], labels: Sequence[Image]) -> tuple[LongAxis, ...]:
    """Each label image belongs to the cine that has its voxels. A cine may hold several planes."""
    drawn: list[list[Image]] = [[] for _ in cines]
    for image in labels:
        spread = [image.spread_over(cine.grid) for cine in cines]
        if not any(spread):
            raise InputError(
                f"the long-axis labels of {image} are on the grid of no long-axis cine.",
                "Save them with the spacing, origin and orientation of their cine, and give that cine too.",
                "labels on another grid",
            )
        for each, placed in zip(drawn, spread, strict=True):
            each += [placed] if placed else []
    views = []
    for cine, its_labels in zip(map(_planes_first, cines), drawn, strict=True):
        if ends_on_a_copy(cine.values):
            cine, *its_labels = (without_last_frame(each, len(cine.values)) for each in [cine, *its_labels])
        numbers = [
            label_numbers(each.stored_as(cine.grid).values) for each in its_labels if each.values.any()
        ]
        for index in range(cine.grid.shape[0]):
            plane = (slice(index, index + 1), *(slice(0, size) for size in cine.grid.shape[1:]))
            image = replace(cine, values=cine.values[:, *plane], grid=cine.grid.cropped(plane))
            with about(f"the long axis of {cine}"):
                views.append(_view(stack, image, [each[:, *plane] for each in numbers]))
    found = [view for view in views if view]
    return tuple(sorted(found, key=lambda view: view.grid.directions[0].round(3).tolist()))


def _planes_first(cine: Image) -> Image:
    """With the normal that follows from the rows and columns, whichever way the file has it."""
    turned = slices_first(cine, int(np.argmin(cine.grid.shape)))
    return turned.reordered((0, 1, 2), (bool(np.linalg.det(turned.grid.steps) < 0), False, False))


def _view(stack: Stack, cine: Image, labels: list[NDArray[Any]]) -> LongAxis | None:
    if abs(cine.grid.directions[0] @ stack.grid.directions[0]) > MOST_TILT:
        return None
    section = _section(stack, stack.cavity, cine.grid)
    diameters = 2 * np.sqrt(stack.cavity.sum(axis=(1, 2)) * stack.grid.spacing[1:].prod() / np.pi)
    if (
        section.sum() * cine.grid.spacing[1:].prod()
        < _LEAST_SECTION * diameters.sum() * stack.grid.spacing[0]
    ):
        return None
    if len(cine.values) < 2:
        raise InputError("it has one frame.", "Give the whole cine, as a 4D image.", "not a cine")
    box = cleaning.extent(section, (0, *np.ceil(_MARGIN_MM / cine.grid.spacing[1:] - 0.01).astype(int)))
    view = LongAxis(compact(cine.values[:, *box]), cine.grid.cropped(box), cine.frame_ms)
    at_ed = round(stack.ed_frame * len(cine.values) / len(stack.cine)) % len(cine.values)
    contours = {
        each.frame: each
        for numbers in labels
        for each in _contours(view, numbers[:, *box], section[box], at_ed)
    }
    return replace(view, contours=tuple(contours[frame] for frame in sorted(contours)))


def _section(stack: Stack, mask: BoolArray, plane: Grid) -> BoolArray:
    """Where the plane cuts a mask of the stack."""
    index = np.moveaxis(stack.grid.index(plane.centres()), -1, 0)
    return ndimage.map_coordinates(mask, index, order=0, mode="grid-constant")


def _contours(view: LongAxis, numbers: NDArray[Any], section: BoolArray, at_ed: int) -> list[Contours]:
    """A view has its own numbering, so its cavity is the label that lies where the stack's does."""
    frames, spacing = len(view.cine), view.grid.spacing
    if len(numbers) not in (1, 2, frames):
        raise InputError(
            f"it has {frames} frames, but its labels have {len(numbers)}.",
            "Give the labels of one frame, or of all with the unlabelled ones empty.",
            "labels on another grid",
        )
    if not numbers.any():
        return []
    fullest = numbers[np.count_nonzero(numbers[:, section], axis=1).argmax()]
    # At end-systole the wall covers more of the section than the cavity does, but not its middle.
    depth = ndimage.distance_transform_edt(section[0], spacing[1:])[None]
    middle = np.bincount(fullest[depth > depth.max() / 2], minlength=2)
    cavity = int(middle[1:].argmax()) + 1
    if middle[cavity] < _LEAST_COVER * middle.sum():
        raise _misfit("no label lies where the short-axis labels have the cavity")
    wall = _wall_number(fullest, cavity)
    found, least = [], np.count_nonzero(fullest == cavity) / 20
    for frame, each in enumerate(numbers):
        if np.count_nonzero(each == cavity) > least:
            left = cleaning.without_strays(np.isin(each, (cavity, wall or cavity)), spacing)
            blood = cleaning.filled(left & (each == cavity))
            found.append(Contours(frame, blood, left & ~blood))
    largest = max(found, key=lambda each: each.cavity.sum())
    contrast = edge_contrast(view.cine, largest.cavity, spacing)
    if (contrast[largest.frame] if len(numbers) == frames else contrast.max()) < _LEAST_CONTRAST:
        raise _misfit("the labelled cavity is not a bright pool of blood")
    return found if len(numbers) == frames else [_placed(view, each, at_ed) for each in found]


def _wall_number(labels: NDArray[Any], cavity: int) -> int:
    """The label along most of the cavity's outline, or 0. An atrium touches only its base."""
    blood = labels == cavity
    around = np.bincount(labels[ndimage.binary_dilation(blood, cleaning.IN_PLANE) & ~blood])
    return int(around.argmax()) if around.max() > around.sum() / 2 else 0


def _placed(view: LongAxis, contours: Contours, at_ed: int) -> Contours:
    """Labels that do not say their frame are of end-diastole, unless they fit another clearly better."""
    contrast = edge_contrast(view.cine, contours.cavity, view.grid.spacing)
    fits = contrast[at_ed] >= _ABOUT_AS_WELL * contrast.max()
    return replace(contours, frame=at_ed if fits else int(contrast.argmax()))


def _misfit(problem: str) -> InputError:
    return InputError(f"{problem}.", "Check that the labels were drawn on this cine.", "labels do not fit")
