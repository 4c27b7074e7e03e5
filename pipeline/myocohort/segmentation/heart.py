"""The ventricles at end-diastole in a whole short-axis cine, or the reason why they cannot be found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import FloatArray
from myocohort.segmentation import checks
from myocohort.segmentation.ends import require_both_ends
from myocohort.segmentation.network import CAVITY, Network, Probabilities
from myocohort.segmentation.slices import Labels, largest_pool, one_heart

# The first holds both ventricles of the largest hearts, and the second the left one.
_HEART_MM, _LEFT_MM = 200, 134
_SLICES_SEARCHED, _SLICES_FOLLOWED = 8, 3

Box = tuple[slice, slice]


@dataclass(frozen=True)
class FoundHeart:
    """`labels` (slice, row, column) are of `ed_frame`: 1 cavity, 2 wall and 3 right ventricle."""

    labels: Labels
    ed_frame: int


def find_heart(
    cine: NDArray[Any], spacing: FloatArray, network: Network, ed_frame: int | None = None
) -> FoundHeart:
    """From a cine (frame, slice, row, column) with any field of view, and its `spacing` in mm.

    End-diastole, unless it is stated, is the frame with the widest cavity. Raises `InputError` for anything
    but a whole, beating left ventricle in a bright-blood short-axis stack.
    """
    checks.require_a_stack(cine.shape, spacing)
    pixel_mm = spacing[1:]
    centre, levels = _located(cine[ed_frame or 0], pixel_mm, network)

    middle = cine[:, levels][..., *_box(centre, _LEFT_MM, pixel_mm)]
    cycle = np.array([network.probabilities(frame, pixel_mm) for frame in middle])
    pools = np.array([largest_pool(frame) for frame in cycle])
    areas = (cycle[:, :, CAVITY] * ndimage.maximum_filter(pools, 3, axes=(2, 3))).sum(axis=(1, 2, 3))
    if ed_frame is None:
        ed_frame = _fullest(areas)
    checks.require_a_beat(middle, cycle, areas)

    box = _box(centre, _HEART_MM, pixel_mm)
    found: Probabilities = network.probabilities(cine[ed_frame][:, *box], pixel_mm, mirrors=True)
    heart = one_heart(found, pixel_mm)
    checks.require_a_ventricle(heart, found)
    require_both_ends(heart, cine[..., *box][[ed_frame, int(areas.argmin())]], spacing, network)
    labels = np.zeros(cine.shape[1:], np.uint8)
    labels[:, *box] = heart
    return FoundHeart(labels, ed_frame)


def _located(frame: NDArray[Any], pixel_mm: FloatArray, network: Network) -> tuple[FloatArray, NDArray[Any]]:
    """The left cavity's centre in pixels, and some slices through its middle."""
    searched = _spread(0, len(frame) - 1, _SLICES_SEARCHED)
    pool = largest_pool(network.probabilities(frame[searched], pixel_mm))
    if not pool.any():
        raise checks.no_heart("nothing in it looks like one")
    # Half of the volume lies between these. Nearer the base, the valve passes through the slices.
    first, last = np.quantile(searched[np.nonzero(pool)[0]], [0.25, 0.75])
    return np.array(ndimage.center_of_mass(pool)[1:]), _spread(first, last, _SLICES_FOLLOWED)


def _spread(first: float, last: float, most: int) -> NDArray[Any]:
    return np.unique(np.rint(np.linspace(first, last, most)).astype(int))


def _box(centre: FloatArray, side_mm: float, pixel_mm: FloatArray) -> Box:
    sides = (side_mm / pixel_mm).astype(int)
    starts = np.rint(centre - sides / 2).astype(int)
    rows, columns = map(slice, starts.clip(0), starts + sides)
    return rows, columns


def _fullest(areas: FloatArray) -> int:
    """Each frame's neighbours steady it, with too little weight to move the peak of a short cycle."""
    return int(ndimage.convolve1d(areas, [1, 6, 1], mode="wrap").argmax())
