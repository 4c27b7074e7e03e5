"""Whether a stack reaches both ends of the ventricle that was found in it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import FloatArray, IntArray
from myocohort.errors import InputError
from myocohort.segmentation.checks import GIVE_LABELS, incomplete
from myocohort.segmentation.network import CAVITY, RIGHT, WALL, Network
from myocohort.segmentation.slices import Labels, one_heart

_END = np.linspace(0.005, 0.15, 30)
# As shares of the widest section. The last 15 % of half an ellipsoid has 0.42 of it, on average.
_UNTAPERED, _BLUNT = 0.7, 0.55
# Length over width, which is about 1.7 in health, and 1 in the roundest failing hearts.
_TOO_SHORT = 0.8
# A cavity is too long only if it is so both for its width and for a human.
_TOO_LONG, _LONGEST_MM = 2.5, 140
_CLOSED, _NOISE_MM, _RIM_MM, _BLURRED_MM, _BELOW_MM = 0.95, 1.0, 2.5, 4.5, 20
_MID_VENTRICLE = 0.02
"""The papillary muscles' share of the top slice's cavity, times the right ventricle's narrowing below it.
The whole stacks of ACDC (Bernard et al., IEEE TMI 2018) stay under 0.014."""


def require_both_ends(labels: Labels, phases: NDArray[Any], spacing: FloatArray, network: Network) -> None:
    """`phases` (2, slice, row, column) are the pictures of end-diastole, which has `labels`, and of systole.

    Many whole stacks end at the ventricle's last slice, so that alone does not show that the base is lost.
    But the papillary muscles end below the valves, and the right ventricle narrows fast only below them.
    """
    left, right = ((labels == each).sum(axis=(1, 2)) * spacing[1:].prod() for each in (CAVITY, RIGHT))
    length, width = np.count_nonzero(left) * spacing[0], 2 * np.sqrt(left.max() / np.pi)
    left, right, top = left / left.max(), right / max(right.max(), 1), -1
    # The right ventricle narrows toward the apex even where the left has an aneurysm.
    if np.subtract(*(left + right)[_ends(left)].mean(axis=1)) > 0:
        left, right, top = left[::-1], right[::-1], 0
    apex = _ends(left)[0]
    if left[0] > _BLUNT or (left[apex].mean() > _UNTAPERED and right[apex].mean() > _UNTAPERED / 2):
        raise incomplete("the cavity does not narrow to an apex")
    if length < _TOO_SHORT * width:
        raise incomplete(f"the cavity is {width:.0f} mm wide, but ends after {length:.0f} mm")
    if length > max(_TOO_LONG * width, _LONGEST_MM):
        raise InputError(
            f"the cavity would be {length:.0f} mm long, and only {width:.0f} mm wide.",
            f"Check the header's slice spacing, and that no slice is there twice. {GIVE_LABELS}",
            "no heart found",
        )
    narrowing = right[-1] - np.interp(len(right) - 1 - _BELOW_MM / spacing[0], np.arange(len(right)), right)
    if not left[-1] or narrowing <= 0:
        return
    if narrowing * _papillary_share(labels[top], phases[:, top], spacing[1:], network) > _MID_VENTRICLE:
        raise incomplete("the stack ends among the papillary muscles, below the valves")


def _ends(areas: FloatArray) -> IntArray:
    """The slices (2, n) of each end, as a share of the volume, so that a sliver counts for little."""
    return np.searchsorted(np.cumsum(areas) / areas.sum(), [_END, 1 - _END])


def _papillary_share(labels: Labels, phases: NDArray[Any], pixel_mm: FloatArray, network: Network) -> float:
    """Of one slice's cavity, or 0 if the valves open its wall in systole.

    It is the geometric mean of the two phases, since flow darkens the blood in only one of them.
    """
    found = network.probabilities(phases[1:], pixel_mm)
    systole = one_heart(found, pixel_mm)[0]
    rim = ndimage.binary_dilation(systole == CAVITY) & (systole != CAVITY)
    wall = ndimage.maximum_filter(found[0, WALL], 2 * np.ceil(_RIM_MM / pixel_mm).astype(int) + 1)
    if not rim.any() or wall[rim].mean() < _CLOSED:
        return 0
    return float(
        np.sqrt(_dark_share(phases[0], labels, pixel_mm) * _dark_share(phases[1], systole, pixel_mm))
    )


def _dark_share(picture: NDArray[Any], labels: Labels, pixel_mm: FloatArray) -> float:
    """How much of the cavity, away from its blurred edge, looks more like its wall than like its blood."""
    cavity, picture = labels == CAVITY, ndimage.gaussian_filter(picture, _NOISE_MM / pixel_mm, output=float)
    blood, muscle = np.percentile(picture[cavity], 75), np.median(picture[labels == WALL])
    within = picture[ndimage.distance_transform_edt(cavity, pixel_mm) > _BLURRED_MM]
    darkness = (blood - within) / max(blood - muscle, 1e-30)
    return float(np.interp(darkness, (0.4, 0.7), (0, 1)).sum() / cavity.sum())
