"""The images that each column of a cine subject stands for, be it a file, a folder or a DICOM exam."""

from collections.abc import Sequence
from dataclasses import replace

from myocohort.errors import InputError, about
from myocohort.inputs.images import dicom, split_files
from myocohort.inputs.images.files import SEVERAL, ImageFiles, no_image
from myocohort.inputs.images.formats import read_volume
from myocohort.inputs.images.frame_order import require_frame_order
from myocohort.inputs.images.image import Image, enclosing
from myocohort.motion.cine.grid import Grid


def short_axis_labels(source: ImageFiles) -> split_files.Named:
    groups = split_files.by_grid(source, labels=True)
    stacks = [group for group in groups if min(next(iter(group.values())).grid.shape) > 1] or groups
    if len(stacks) != 1:
        held = f"labels on {len(stacks)} different grids" if stacks else "no labels"
        raise InputError(f"{source.location} holds {held}.", split_files.NAME_ONE, "unclear labels")
    return stacks[0]


def short_axis(
    source: ImageFiles, labels: Grid | None, series: str | None, *, views: bool
) -> tuple[list[Image], list[Image]]:
    """Its passes and, with `views`, the long axes of a whole exam. Any `labels` help to find it."""
    planes = dicom.planes_in(source)
    if planes and (not source.parts or dicom.has_cine(planes)):
        with about(source.location):
            stack, across = dicom.cines_in(planes, labels, series, views=views)
            if labels:
                _require_labelled_slices(stack, labels)
            passes, others = stack.images(), [image for _, image in across]
    else:
        passes, others = [_stack_among(source, labels) if source.form == SEVERAL else read_volume(source)], []
    if source.parts or not planes:
        with about(source.location):
            require_frame_order(passes[0].values)
    return passes, others


def _stack_among(source: ImageFiles, labels: Grid | None) -> Image:
    groups = split_files.by_grid(source, labels=False) if source.parts else []
    with about(source.location):
        if not groups:
            raise no_image()
        stacks = split_files.stacks_among(split_files.cines_among(groups))
        fitting = {name: each for name, each in stacks.items() if labels and enclosing(each.grid, labels)}
        fitting = fitting or stacks
        if len(fitting) != 1:
            raise InputError(
                f"it holds {len(fitting)} stacks that could be the short axis"
                f"{': ' if fitting else ''}{', '.join(fitting)}.",
                "Name the file of the short-axis cine, or its files with a pattern.",
                "cine not identified",
            )
    return next(iter(fitting.values()))


def _require_labelled_slices(stack: dicom.DicomStack, labels: Grid) -> None:
    """A slice that is lost at an end of the stack leaves no gap."""
    beyond = enclosing(labels, stack.grid)
    if beyond and beyond.shape[0] > len(stack.slices):
        raise InputError(
            f"a slice is missing at an end of {stack}: the labels have {beyond.shape[0]} slices.",
            "Export the whole stack.",
            "missing slice",
        )


def long_axes(source: ImageFiles, short: Grid) -> list[Image]:
    planes = dicom.planes_in(replace(source, parts=()))
    groups = split_files.by_grid(source, labels=False) if source.form != SEVERAL or source.parts else []
    with about(source.location):
        if not (planes or groups):
            raise no_image()
        others = [group for group in groups if not enclosing(next(iter(group.values())).grid, short)]
        return [
            *(image for _, image in dicom.long_axes(planes, None)),
            *split_files.cines_among(others).values(),
        ]


def long_axis_labels(source: ImageFiles, views: Sequence[Image], short: Image) -> list[Image]:
    found = []
    for group in split_files.by_grid(source, labels=True):
        grid = next(iter(group.values())).grid
        frames = next((len(view.values) for view in views if enclosing(view.grid, grid)), None)
        if frames:
            with about(source.location):
                found.append(split_files.labels_in_frames(group, frames))
        elif not enclosing(short.grid, grid):
            raise InputError(
                f"{source.location}: {next(iter(group))} is on the grid of no long-axis cine.",
                "Save them with the spacing, origin and orientation of their cine, and give that too.",
                "labels on another grid",
            )
    if not found:
        raise InputError(
            f"{source.location} holds no labels of a long axis.",
            "Correct it, or leave it out.",
            "unclear labels",
        )
    return found
