"""What a label image shows: which axis runs across the slices, and which number is which structure.

Labels are (slice, row, column), with `spacing` in millimetres along those axes, and `pixel` within a slice.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.errors import InputError
from myocohort.inputs.images.cleaning import IN_PLANE, extent, filled, with_papillary_muscles, without_strays

MOST_LABELS = 32
FEWEST_SLICES = 4

_ROUND, _CLEARLY_ROUNDER = 0.75, 0.05
_ENCLOSED = 0.6
_BESIDE_MM, _LEAST_BESIDE_MM2 = 20, 200
_MOST_MUSCLE = 1.25
_THICK = 1.2
_STATE = "State the numbers as `cavity_label`, `wall_label` and `rv_label`."


@dataclass(frozen=True)
class Roles:
    """The label numbers. 0 stands for a structure that is not labelled."""

    cavity: int
    wall: int
    rv: int


def are_labels(values: NDArray[Any]) -> bool:
    """Whether these are a few whole numbers, and not a picture's brightnesses."""
    if len(np.unique(values.flat[::101])) > MOST_LABELS:
        return False
    found = np.unique(values[values != 0]) if values.any() else np.zeros(1)
    return bool(
        len(found) < MOST_LABELS
        and 0 <= found[0] <= found[-1] < 2**16
        and np.abs(found - np.rint(found)).max() < 0.01
    )


def label_numbers(values: NDArray[Any]) -> NDArray[Any]:
    """(frame, slice, row, column) as small integers. One-hot channels become one frame, numbered from 1."""
    if not are_labels(values):
        raise InputError(
            f"it is not a label image, which holds up to {MOST_LABELS} whole numbers from 0.",
            "Check that the cine and the labels are not swapped, and that the labels were not interpolated.",
            "unclear labels",
        )
    if not values.any():
        raise InputError(
            "nothing is labelled.", "Label the left ventricle at end-diastole.", "unclear labels"
        )
    numbers = np.rint(values) if values.dtype.kind == "f" else values
    numbers = numbers.astype(np.min_scalar_type(int(numbers.max())), copy=False)
    # The frames of one heart overlap, and each channel holds one value.
    sizes = np.count_nonzero(numbers, axis=(1, 2, 3))
    if np.count_nonzero(sizes) > 1 and sizes.sum() == np.count_nonzero(numbers.max(axis=0)):
        # A channel that takes in the corner is the background's.
        channels = numbers[numbers[:, 0, 0, 0] == 0] > 0
        if len(channels) < MOST_LABELS and len(np.unique(numbers)) == 2:
            return np.einsum("c,c...->...", np.arange(1, len(channels) + 1, dtype=np.uint8), channels)[None]
    return numbers


def thick_axis(spacing: FloatArray) -> int | None:
    return int(spacing.argmax()) if spacing.max() > _THICK * np.median(spacing) else None


def slice_axis(labels: IntArray, spacing: FloatArray) -> int:
    """The axis with the thick voxels; in a resampled image, the one across which a label is roundest."""
    if (thick := thick_axis(spacing)) is not None:
        return thick
    labels = _tidy(labels, spacing)
    masks = [labels == number for number in _large(labels, np.unique(labels[labels > 0]).tolist())]
    return max(
        range(3),
        key=lambda axis: max(_roundness(np.moveaxis(m, axis, 0), np.delete(spacing, axis)) for m in masks),
    )


def find_roles(
    labels: IntArray, spacing: FloatArray, cavity: int | None, wall: int | None, rv: int | None
) -> Roles:
    """The cavity is round, the wall surrounds it, and the right ventricle lies beside them."""
    labels, pixel = _tidy(labels, spacing), spacing[1:]
    present = [int(number) for number in np.unique(labels) if number]
    stated = [number for number in (cavity, wall, rv) if number]
    if len(set(stated)) < len(stated) or not set(stated) <= set(present):
        raise InputError(
            f"it has the labels {_listed(present)}, but {_listed(stated)} are stated.",
            "State a different one of its labels for each structure.",
            "unclear labels",
        )
    free = [number for number in present if number not in stated]
    if cavity is None:
        cavity = _cavity(labels, spacing, free)
    if wall is None:
        around = _surrounding(labels, cavity)
        wall = around if around in free else 0
    if rv is None:
        others = [number for number in free if number not in (cavity, wall)]
        rv = _beside(labels, pixel, cavity, wall, others)
    return Roles(cavity, wall, rv)


def _tidy(labels: IntArray, spacing: FloatArray) -> IntArray:
    """Cropped, and each number without its stray voxels."""
    labels = labels[extent(labels > 0)].copy()
    for number in np.unique(labels[labels > 0]):
        labels[(labels == number) & ~without_strays(labels == number, spacing)] = 0
    return np.pad(labels, ((0, 0), (1, 1), (1, 1)))


def _cavity(labels: IntArray, spacing: FloatArray, candidates: list[int]) -> int:
    roundness = {
        number: _roundness(_as_a_cavity(labels == number, spacing), spacing[1:])
        for number in _large(labels, candidates)
    }
    round_ones = sorted((n for n in roundness if roundness[n] >= _ROUND), key=lambda n: -roundness[n])
    best = [number for number in round_ones if _surrounding(labels, number)] or round_ones
    if not best or (len(best) > 1 and roundness[best[0]] - roundness[best[1]] < _CLEARLY_ROUNDER):
        problem = f"the labels {_listed(best)} all look" if best else "no label looks"
        raise InputError(f"{problem} like the left-ventricular cavity.", _STATE, "unclear labels")
    return best[0]


def _as_a_cavity(mask: BoolArray, spacing: FloatArray) -> BoolArray:
    """With its papillary muscles. A ring stays one, or the wall would look like the cavity."""
    whole = with_papillary_muscles(mask, np.zeros_like(mask), spacing)
    return whole if whole.sum() < _MOST_MUSCLE * mask.sum() else mask


def _large(labels: IntArray, numbers: list[int]) -> list[int]:
    """Papillary muscles are round and enclosed too, but small."""
    sizes = {number: np.count_nonzero(labels == number) for number in numbers}
    return [number for number in numbers if sizes[number] >= max(sizes.values()) / 10]


def _roundness(mask: BoolArray, pixel: FloatArray) -> float:
    """The moment of inertia of discs of the same areas, over that of the slices: 1 for discs, else less."""
    least = actual = 0.0
    for each in mask[mask.any(axis=(1, 2))]:
        points = np.argwhere(each) * pixel
        least += len(points) ** 2 * pixel.prod() / (2 * np.pi)
        actual += len(points) * (points.var(axis=0).sum() + pixel @ pixel / 12)
    return least / actual


def _surrounding(labels: IntArray, number: int) -> int:
    """The label along most of this one's outline, or 0."""
    mask = filled(labels == number)
    numbers, counts = np.unique(labels[ndimage.binary_dilation(mask, IN_PLANE) & ~mask], return_counts=True)
    return int(numbers[counts.argmax()]) if counts.max() >= _ENCLOSED * counts.sum() else 0


def _beside(labels: IntArray, pixel: FloatArray, cavity: int, wall: int, others: list[int]) -> int:
    """The largest label next to the middle of the left ventricle, where no atrium or artery is."""
    slices = np.flatnonzero((labels == cavity).any(axis=(1, 2)))
    near = dict.fromkeys(others, 0)
    for each in labels[slices[len(slices) // 3 : len(slices) - len(slices) // 3]]:
        ventricle = filled(np.isin(each, (cavity, wall or cavity)))
        distances = ndimage.distance_transform_edt(~ventricle, pixel)
        for number in others:
            near[number] += int(((each == number) & (distances > 3) & (distances < _BESIDE_MM)).sum())
    large = [number for number in others if near[number] * pixel.prod() > _LEAST_BESIDE_MM2]
    return max(large, key=near.__getitem__, default=0)


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers))
