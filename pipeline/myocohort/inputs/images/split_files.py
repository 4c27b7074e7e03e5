"""Cines and labels that lie in several image files: one to each frame, to each slice, or to each view."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from myocohort.errors import InputError
from myocohort.inputs.frame_numbers import PHASE, sequences_among
from myocohort.inputs.images.dcm2niix import TRIGGER_TIME
from myocohort.inputs.images.files import ImageFiles
from myocohort.inputs.images.formats import read_volume
from myocohort.inputs.images.image import Image, frame_duration, matching_layout
from myocohort.inputs.images.labels import FEWEST_SLICES, are_labels
from myocohort.inputs.images.limits import check_size
from myocohort.inputs.images.stacking import (
    are_parallel,
    height,
    on_one_matrix,
    regridded,
    require_even,
    spanned,
)
from myocohort.location import Entry

Named = dict[str, Image]
"""Images by the names of their files, without the extension."""

NAME_ONE = "Name one file, or one subject's frames with a pattern such as folder/p01_*.nii.gz."

_END_OF_THE_BEAT = re.compile(r"(?<=frame_\d{3})_E[DS]$")
_ACDC_LABELS = re.compile(r"_frame\d+_gt$")


def by_grid(source: ImageFiles, *, labels: bool) -> list[Named]:
    """The files that hold labels, or those that hold pictures, with the files of one grid together."""
    groups: list[Named] = []
    for part in source.parts or [source]:
        image = read_volume(part)
        if len(source.parts) < 2 or are_labels(image.values) == labels:
            same = (each for each in groups if matching_layout(image.grid, _first(each).grid))
            if (group := next(same, None)) is None:
                groups.append(group := {})
            name = part.stem
            group[name + "'" * (name in group)] = image.stored_as(_first(group).grid) if group else image
            check_size(len(group), image.grid.shape)
    return groups


def cines_among(groups: Sequence[Named]) -> Named:
    """Each grid's 4D images, or else its 3D images as the frames of one."""
    found: Named = {}
    for group in groups:
        moving = {name: image for name, image in group.items() if len(image.values) > 1}
        found |= moving or {next(iter(group)): _as_frames(group)}
    return found


def stacks_among(cines: Named) -> Named:
    """The cines of several slices, with those of one slice stacked where enough of them are parallel."""
    found = {name: image for name, image in cines.items() if image.grid.shape[0] > 1}
    single = {name: image for name, image in cines.items() if name not in found}
    while single:
        like = _first(single).grid
        names = [name for name, image in single.items() if are_parallel(like, image.grid)]
        names.sort(key=lambda name: height(single[name].grid, like))
        slices = [single.pop(name) for name in names]
        if len(slices) < FEWEST_SLICES:
            continue
        grids = on_one_matrix([each.grid for each in slices])
        require_even(grids, names)
        counts = {len(each.values): name for name, each in zip(names, slices, strict=True)}
        if len(counts) > 1:
            raise InputError(
                f"{' and '.join(f'{name} has {count} frames' for count, name in counts.items())}.",
                "Give the DICOM files instead, whose trigger times tell which frames belong together.",
                "missing frame",
            )
        durations = [each.frame_ms for each in slices if each.frame_ms]
        found[names[0]] = Image(
            np.stack([regridded(i.values[:, 0], i.grid, g) for i, g in zip(slices, grids, strict=True)], 1),
            spanned(grids),
            float(np.mean(durations)) if durations else None,
        )
    return found


def labels_in_frames(group: Named, frames: int) -> Image:
    """Numbered files go to the frames of a cine: in their order if all are there, else by their numbers."""
    if len(group) == 1:
        return _first(group)
    numbers = _numbers([_END_OF_THE_BEAT.sub("", name) for name in group])
    if any(len(each.values) > 1 for each in group.values()) or not (numbers or len(group) == 2):
        raise _unordered(group)
    if not numbers:
        return replace(_first(group), values=np.concatenate([group[name].values for name in sorted(group)]))
    if len(group) == frames:
        places = np.argsort(np.argsort(numbers))
    else:
        from_one = max(numbers) == frames or all(map(_ACDC_LABELS.search, group))
        places = np.array(numbers, int) - from_one
    if places.min() < 0 or places.max() >= frames:
        raise InputError(
            f"the {len(group)} files are numbered {min(numbers):g} to {max(numbers):g}, but the cine has "
            f"frames 0 to {frames - 1}.",
            "Give one file for each frame, or number the files as their frames.",
            "no such frame",
        )
    given = np.concatenate([each.values for each in group.values()])
    values = np.zeros((frames, *given.shape[1:]), given.dtype)
    values[places] = given
    return replace(_first(group), values=values)


def _as_frames(group: Named) -> Image:
    if len(group) == 1:
        return _first(group)
    numbers = _numbers(list(group))
    if not numbers and len(group) == len({PHASE.sub("", name) for name in group}) + 1 == 2:
        numbers = [sorted(group).index(name) for name in group]
    if not numbers:
        raise _unordered(group)
    ordered = sorted(zip(numbers, group, strict=True))
    step = float(np.median(np.diff(sorted(numbers))))
    for (before, earlier), (after, later) in pairwise(ordered):
        if after - before > 1.6 * step:
            raise InputError(
                f"a frame is missing between {earlier} and {later}.",
                "Copy or convert it again.",
                "missing frame",
            )
    timed = any(map(TRIGGER_TIME.search, group))
    frame_ms = frame_duration((max(numbers) - min(numbers)) / (len(group) - 1)) if timed else None
    return Image(np.concatenate([group[name].values for _, name in ordered]), _first(group).grid, frame_ms)


def _numbers(names: list[str]) -> list[float]:
    """The number in which the names differ; none unless they differ in numbers alone, which rise together."""
    if len({TRIGGER_TIME.sub("", name) for name in names}) == 1:
        return [float(found[1]) if (found := TRIGGER_TIME.search(name)) else 0 for name in names]
    sequence, *others = sequences_among(Entry(name, is_folder=False) for name in names)
    if others or len(set(sequence.numbers)) < len(names):
        return []
    numbers = {entry.name: number for entry, number in zip(sequence.entries, sequence.numbers, strict=True)}
    return [numbers[name] for name in names]


def _unordered(group: Named) -> InputError:
    return InputError(
        f"{', '.join(list(group)[:4])}{', ..' if len(group) > 4 else ''} are on one grid, but are not the "
        "numbered frames of one cine.",
        NAME_ONE,
        "several sequences",
    )


def _first(group: Named) -> Image:
    return next(iter(group.values()))
