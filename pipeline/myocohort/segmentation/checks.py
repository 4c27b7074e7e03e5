"""What the segmenter refuses, so that nothing but a whole beating ventricle gets a number."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import FloatArray, IntArray
from myocohort.errors import InputError
from myocohort.segmentation.network import CAVITY, RIGHT, WALL, Probabilities
from myocohort.segmentation.slices import Labels

_FEWEST_SLICES, _WIDEST_MM = 4, 700
_LEAST_SURENESS = 0.8
_LEAST_BEAT, _STEADY_BLOOD, _STEADY_SIZE = 0.03, 0.5, 0.3
_LEFT_OUT, _END = 0.1, np.linspace(0.005, 0.15, 30)
# As shares of the widest section. The last 15 % of half an ellipsoid has 0.42 of it, on average.
_UNTAPERED, _BLUNT, _WIDENING = 0.7, 0.55, 0.15
_TOP_MM = 20
# Length over width, which is about 1.7 in health, and 1 in the roundest failing hearts.
_SHORT, _TOO_SHORT = 1.2, 0.8
# A cavity is too long only if it is so both for its width and for a human.
_TOO_LONG, _LONGEST_MM = 2.5, 140
_GIVE_LABELS = "If it is a whole short-axis cine all the same, give its labels."


def no_heart(why: str) -> InputError:
    return InputError(
        f"no left ventricle was found in the cine: {why}.",
        f"Check that this is a bright-blood short-axis stack, with its true voxel size. {_GIVE_LABELS}",
        "no heart found",
    )


def _incomplete(why: str) -> InputError:
    return InputError(
        f"the cine does not show the whole left ventricle: {why}.",
        f"Export every slice from the valves to the apex, with the true voxel size. {_GIVE_LABELS}",
        "incomplete stack",
    )


def require_a_stack(shape: tuple[int, ...], spacing: FloatArray) -> None:
    """`shape` is (frame, slice, row, column)."""
    if shape[1] < _FEWEST_SLICES:
        raise _incomplete(f"it has fewer than {_FEWEST_SLICES} slices")
    if (width := (shape[2:] * spacing[1:]).max()) > _WIDEST_MM:
        raise no_heart(f"its pictures are {width:.0f} mm wide, which is more than a scanner sees")


def require_a_beat(cine: NDArray[Any], found: Probabilities, areas: FloatArray) -> None:
    """Of some slices in every frame, with the network's answers, and the cavity's area in each frame."""
    if not areas.any():
        raise no_heart("nothing in it looks like one")
    left = (found[:, :, CAVITY] + found[:, :, WALL]).sum(axis=(1, 2, 3))
    pools = found[:, :, CAVITY] + found[:, :, RIGHT]
    blood = ((cine - float(cine.min())) * pools).sum(axis=(1, 2, 3)) / (pools.sum(axis=(1, 2, 3)) + 1)
    if blood.min() < _STEADY_BLOOD * blood.max() or left.min() < _STEADY_SIZE * left.max():
        why = "the contrast changes from frame to frame, as in perfusion or mapping"
    elif np.ptp(areas) < _LEAST_BEAT * areas.max():
        why = "the heart does not beat"
    else:
        return
    raise InputError(f"this is no cine: {why}.", f"Give the short-axis cine. {_GIVE_LABELS}", "not a cine")


def require_a_whole_ventricle(labels: Labels, found: Probabilities, spacing: FloatArray) -> float:
    """Returns the network's sureness: its mean probability of ventricle, within the ventricle."""
    cavity, left = labels == CAVITY, np.isin(labels, (CAVITY, WALL))
    areas = cavity.sum(axis=(1, 2)) * spacing[1:].prod()
    if (slices := np.count_nonzero(areas)) < _FEWEST_SLICES:
        if slices > 1 and areas[[0, -1]].any():
            raise _incomplete(f"the stack ends after {slices} slices of it")
        raise no_heart(f"fewer than {_FEWEST_SLICES} slices in a row look like one")
    if (sureness := float((found[:, CAVITY] + found[:, WALL])[left].mean())) < _LEAST_SURENESS:
        raise no_heart(f"the network is only {100 * sureness:.0f} % sure of what looks most like one")
    if left[:, [0, -1]].any() or left[:, :, [0, -1]].any():
        raise _incomplete("the edge of the pictures cuts it")
    beyond = found * (areas == 0)[:, None, None, None] * cavity.any(axis=0)
    if (beyond[:, CAVITY] > 0.9).sum() > _LEFT_OUT * cavity.sum():
        raise _incomplete("it goes on beyond a slice that does not show it, or is out of line")
    _require_both_ends(areas, (labels == RIGHT).sum(axis=(1, 2)) * spacing[1:].prod(), spacing[0])
    return sureness


def _require_both_ends(left: FloatArray, right: FloatArray, step_mm: float) -> None:
    """From the area of each cavity in each slice.

    Many whole stacks end at the ventricle's last slice, so a lost base shows only in the shape.
    """
    length, width = np.count_nonzero(left) * step_mm, 2 * np.sqrt(left.max() / np.pi)
    left, right = left / left.max(), right / max(right.max(), 1)
    # The right ventricle narrows toward the apex even where the left has an aneurysm.
    if np.subtract(*(left + right)[_ends(left)].mean(axis=1)) > 0:
        left, right = left[::-1], right[::-1]
    apex = _ends(left)[0]
    if left[0] > _BLUNT or (left[apex].mean() > _UNTAPERED and right[apex].mean() > _UNTAPERED / 2):
        raise _incomplete("the cavity does not narrow to an apex")
    below = np.interp(len(left) - 1 - _TOP_MM / step_mm, np.arange(len(left)), left)
    if length < (_SHORT if left[-1] - below > _WIDENING else _TOO_SHORT) * width:
        raise _incomplete(f"the cavity is {width:.0f} mm wide, but ends after {length:.0f} mm")
    if length > max(_TOO_LONG * width, _LONGEST_MM):
        raise InputError(
            f"the cavity would be {length:.0f} mm long, and only {width:.0f} mm wide.",
            f"Check the header's slice spacing, and that no slice is there twice. {_GIVE_LABELS}",
            "no heart found",
        )


def _ends(areas: FloatArray) -> IntArray:
    """The slices (2, n) of each end, as a share of the volume, so that a sliver counts for little."""
    return np.searchsorted(np.cumsum(areas) / areas.sum(), [_END, 1 - _END])
