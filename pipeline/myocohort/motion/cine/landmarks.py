"""What the picture itself tells: which frame the labels belong to, and where the septum is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, Points
from myocohort.errors import InputError
from myocohort.motion.cine.kernel import look_up
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.ventricle import ANGLES, RAYS, Ventricle, along_rays

_EDGE_MM = np.array([0.75, 1.5, 2.25])
_ABOUT_EQUAL = 0.02
_RIGHT_ANTERIOR = np.array([1.0, 1.0, 0.0])
USUAL_APEX = np.array([-0.65, 0.6, -0.45])
_BESIDE_MM = np.arange(0.5, 12)
_POOL_MM, _POOL_DEPTH = np.arange(-2.0, 20), 6
_SEARCH, _SEPTUM_WIDTH = np.radians(45), np.radians(110)


def labelled_frame(cine: NDArray[Any], ventricle: Ventricle) -> tuple[int, FloatArray]:
    """The frame that the outlines fit, and for each frame how much brighter it is just inside them than just
    outside: in SDs of the brightness there, so near 2 for a sharp edge on the outline and near 0 for none.

    Several frames of late diastole fit about equally. Of those, end-diastole has the widest pool of blood.
    """
    offsets = np.concatenate([-_EDGE_MM, _EDGE_MM])
    frames, pixel, by_slice = np.arange(len(cine)), ventricle.spacing[1:], []
    for k, centre, inner in zip(ventricle.slices, ventricle.centres, ventricle.inner, strict=True):
        centres, distances = (
            np.array([each] * len(cine)) for each in (centre / pixel, inner[:, None] + offsets)
        )
        by_slice.append(
            look_up(cine[:, k].astype(np.float32, order="C"), frames, centres, RAYS / pixel, distances)
        )
    samples = np.array(by_slice)
    inside, outside = (half.mean(axis=(0, 2, 3)) for half in np.split(samples, 2, axis=-1))
    contrast = (inside - outside) / np.maximum(samples.std(axis=(2, 3)).mean(axis=0), 1e-30)
    fitting = contrast >= contrast.max() - _ABOUT_EQUAL
    return int(np.where(fitting, inside + outside, -np.inf).argmax()), contrast


def septum_from_label(stack: Stack, right_ventricle: BoolArray) -> FloatArray:
    """The middle of the arc along which the right ventricle touches the wall.

    Unlike its centroid, that does not move when the right ventricle is enlarged.
    """
    touching = _beside_the_wall(stack, right_ventricle.astype(float), _BESIDE_MM).max(axis=-1).mean(axis=0)
    if np.linalg.norm(touching @ RAYS) < 1:
        raise InputError(
            "the right ventricle's label does not lie along one side of the left ventricle.",
            "Check the labels, or state `rv_label` as 0 and give the `septum`.",
            "unknown septum",
        )
    return _direction(stack, touching)


def septum_from_surface(stack: Stack, points: Points) -> FloatArray:
    """Toward the centroid of a right ventricle's points. A mesh does not say whether it is in RAS or in LPS,
    so it is taken in whichever puts it against the wall."""
    ventricle = stack.ventricle
    fitting = []
    for turned in (points, points * [-1, -1, 1]):
        local = stack.grid.index(turned) * stack.grid.spacing
        local = local[(local[:, 0] > ventricle.apex) & (local[:, 0] < ventricle.base)]
        offsets = (local - ventricle.on_axis(local[:, 0]))[:, 1:]
        ray = np.rint(np.arctan2(offsets[:, 1], offsets[:, 0]) / ANGLES[1]).astype(int)
        gaps = np.hypot(*offsets.T) - ventricle.radii(local[:, 0], outer=False)[np.arange(len(ray)), ray]
        if len(local) > len(points) / 2 and np.mean(gaps < 0) < 0.02 and np.mean(gaps < 18) > 0.15:
            fitting.append(offsets.mean(axis=0) @ stack.grid.directions[1:])
    if len(fitting) != 1:
        raise InputError(
            "the right ventricle given as `septum` lies beside the labelled left ventricle "
            f"in {'both' if fitting else 'neither'} of the RAS and LPS coordinates.",
            "Give one from the same acquisition, or a direction, or label the right ventricle.",
            "unknown septum",
        )
    return fitting[0]


def septum_from_orientation(stack: Stack) -> FloatArray | None:
    """The patient's right-anterior direction, moved to the middle of the blood pool beside the wall.

    None if by the header the apex does not point to the left and front, as it is then no true orientation.
    """
    if not stack.grid.is_oblique or -stack.grid.directions[0] @ USUAL_APEX < 0.5:
        return None
    # Fat is as bright as blood, but thinner than the right ventricle.
    rays = _beside_the_wall(stack, stack.cine[stack.ed_frame], _POOL_MM)
    pool = ndimage.minimum_filter1d(rays, _POOL_DEPTH, axis=-1).max(axis=-1).mean(axis=0)
    expected = stack.grid.directions[1:] @ _RIGHT_ANTERIOR
    away = np.arccos(np.clip(RAYS @ expected / np.linalg.norm(expected), -1, 1))
    near = away < _SEARCH + _SEPTUM_WIDTH / 2
    low, high = np.percentile(pool[near], [10, 90])
    bright = np.clip(3 * (pool - low) / max(high - low, 1e-30) - 1, 0, 1)
    # The faint second term decides where nothing is brighter than the rest.
    return _direction(stack, (bright + 1e-3) * np.clip((_SEARCH + _SEPTUM_WIDTH / 2 - away) / 0.3, 0, 1))


def _beside_the_wall(stack: Stack, image: NDArray[Any], distances: FloatArray) -> FloatArray:
    """(slice, angle, distance) outside the wall, in the middle slices: above them the outflow tract turns
    forward, and below the right ventricle has ended."""
    ventricle, count = stack.ventricle, len(stack.ventricle.slices)
    return np.array(
        [
            along_rays(
                image[ventricle.slices[n]],
                ventricle.centres[n],
                ventricle.outer[n][:, None] + distances,
                ventricle.spacing,
            )
            for n in range(count // 3, count - max(count // 4, 1))
        ]
    )


def _direction(stack: Stack, weights: FloatArray) -> FloatArray:
    return weights @ RAYS @ stack.grid.directions[1:]
