"""What the segmenter refuses, so that nothing but a whole beating ventricle gets a number."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import FloatArray
from myocohort.errors import InputError
from myocohort.segmentation.network import CAVITY, RIGHT, WALL, Probabilities
from myocohort.segmentation.slices import Labels

_FEWEST_SLICES, _WIDEST_MM = 4, 700
_LEAST_SURENESS = 0.8
_LEAST_BEAT, _STEADY_BLOOD, _STEADY_SIZE = 0.03, 0.5, 0.3
_LEFT_OUT = 0.1
GIVE_LABELS = "If it is a whole short-axis cine all the same, give its labels."


def no_heart(why: str) -> InputError:
    return InputError(
        f"no left ventricle was found in the cine: {why}.",
        f"Check that this is a bright-blood short-axis stack, with its true voxel size. {GIVE_LABELS}",
        "no heart found",
    )


def incomplete(why: str) -> InputError:
    return InputError(
        f"the cine does not show the whole left ventricle: {why}.",
        f"Export every slice from the valves to the apex, with the true voxel size. {GIVE_LABELS}",
        "incomplete stack",
    )


def require_a_stack(shape: tuple[int, ...], spacing: FloatArray) -> None:
    """`shape` is (frame, slice, row, column)."""
    if shape[1] < _FEWEST_SLICES:
        raise incomplete(f"it has fewer than {_FEWEST_SLICES} slices")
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
    raise InputError(f"this is no cine: {why}.", f"Give the short-axis cine. {GIVE_LABELS}", "not a cine")


def require_a_ventricle(labels: Labels, found: Probabilities) -> None:
    """The network's sureness is its mean probability of ventricle, within the ventricle."""
    cavity, left = labels == CAVITY, np.isin(labels, (CAVITY, WALL))
    areas = cavity.sum(axis=(1, 2))
    if (slices := np.count_nonzero(areas)) < _FEWEST_SLICES:
        if slices > 1 and areas[[0, -1]].any():
            raise incomplete(f"the stack ends after {slices} slices of it")
        raise no_heart(f"fewer than {_FEWEST_SLICES} slices in a row look like one")
    if (sureness := float((found[:, CAVITY] + found[:, WALL])[left].mean())) < _LEAST_SURENESS:
        raise no_heart(f"the network is only {100 * sureness:.0f} % sure of what looks most like one")
    if left[:, [0, -1]].any() or left[:, :, [0, -1]].any():
        raise incomplete("the edge of the pictures cuts it")
    beyond = found * (areas == 0)[:, None, None, None] * cavity.any(axis=0)
    if (beyond[:, CAVITY] > 0.9).sum() > _LEFT_OUT * cavity.sum():
        raise incomplete("it goes on beyond a slice that does not show it, or is out of line")
