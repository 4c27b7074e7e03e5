"""What a segmentation network sees in one frame, along the same rays as the tracker.

The two err differently. The tracker knows the heart's own labels, but must guess how much trabecular tissue
a reader leaves in a small cavity. The network has learnt that from readers, but sees each slice alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import FloatArray
from myocohort.motion.cine.kernel import look_up
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.ventricle import RAYS

Segmenter: TypeAlias = Callable[[NDArray[Any], FloatArray], NDArray[np.float32]]
"""From pictures (slice, row, column) and their pixel's size to probabilities (slice, class, row, column).
Class 1 is the cavity and class 2 its wall."""

_SHARES = (np.arange(48) + 0.5) / 48
_BEYOND_MM = 4.0
_OPEN, _WHOLE = 0.7, 0.95
_DOUBT = np.array([0.2, 0.3, 0.45])
"""Fitted to the manual contours of ACDC (Bernard et al., IEEE TMI 2018), and rounded."""


@dataclass(frozen=True)
class Opinion:
    """`radii` (slice, ray) enclose the cavity. `closed` (slice) is the share of rays that meet a wall.

    `hesitation` is 1 less the expected Dice of two cavities that are drawn from its probabilities.
    """

    radii: FloatArray
    closed: FloatArray
    hesitation: float

    @classmethod
    def of(
        cls,
        segmenter: Segmenter,
        stack: Stack,
        frame: int,
        slices: range,
        centres: FloatArray,
        reach: FloatArray,
    ) -> "Opinion":
        """Along rays from `centres` (slice, 2), as imaged, to just beyond `reach` (slice, ray), in mm."""
        pixel, ends = stack.grid.spacing[1:], np.maximum(reach, 0) + _BEYOND_MM
        classes = _probabilities(segmenter, stack, frame, slices)
        cavity, wall = (
            look_up(each, np.arange(len(slices)), centres / pixel, RAYS / pixel, ends[..., None] * _SHARES)
            for each in (classes[:, 1].copy(), classes[:, 2].copy())
        )
        radii = ends * np.sqrt(cavity @ _SHARES / _SHARES.sum())
        hesitation = 1 - np.sum(classes[:, 1] ** 2) / max(classes[:, 1].sum(), 1e-9)
        return cls(radii, wall.max(axis=-1).mean(axis=-1), float(hesitation))

    @property
    def whole(self) -> FloatArray:
        """Of each slice: 1 within a ring of muscle, and 0 at the valves, above them or beyond the apex."""
        return np.interp(self.closed, (_OPEN, _WHOLE), (0, 1))


@dataclass(frozen=True)
class Comparison:
    """The network's overlap with the labels `at_ed` and the tracker `at_es`, and its `hesitation` then."""

    at_ed: float
    at_es: float
    hesitation: float

    @property
    def doubt(self) -> float:
        """By how much the tracked cavity's Dice with a reader's is expected to fall short of 1."""
        return float(_DOUBT @ [1 - self.at_ed, 1 - self.at_es, self.hesitation])


def overlap(first: FloatArray, second: FloatArray) -> float:
    """The Dice coefficient of two cavities, from their radii along the same rays."""
    first, second = np.maximum(first, 0) ** 2, np.maximum(second, 0) ** 2
    return float(2 * np.minimum(first, second).sum() / max((first + second).sum(), 1e-9))


def _probabilities(segmenter: Segmenter, stack: Stack, frame: int, slices: range) -> NDArray[np.float32]:
    """A network answers a mirror image a little differently, so it is shown every storage in one way.

    That is the way which has the brighter half of the picture below, and then to the right.
    """
    first, pixel = stack.cine[stack.ed_frame], stack.grid.spacing[1:]
    shades = first.mean(axis=0) - first.mean()
    leaning = np.tensordot(np.indices(shades.shape), shades) * pixel
    flips = tuple(int(axis) - 2 for axis in np.flatnonzero(leaning < 0))
    pictures = np.flip(stack.cine[frame, slices].astype(np.float32) - first.min(), flips)
    if abs(leaning[0]) >= abs(leaning[1]):
        return np.flip(segmenter(pictures, pixel), flips)
    return np.flip(segmenter(pictures.mT, pixel[::-1]).mT, flips)
