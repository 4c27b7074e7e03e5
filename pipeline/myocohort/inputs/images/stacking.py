"""Parallel slices, from whatever files, as one stack."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.errors import InputError
from myocohort.inputs.images.image import check_grid
from myocohort.motion.cine.grid import Grid

SAME_POSITION_MM = 0.5
_LEANING, _SAME_NORMAL = 0.02, np.cos(np.radians(0.5))


def are_parallel(one: Grid, other: Grid, cosine: float = _SAME_NORMAL) -> bool:
    return bool(abs(one.directions[0] @ other.directions[0]) > cosine)


def same_matrix(one: Grid, other: Grid) -> bool:
    """Whether two slices have the same rows and columns, wherever they lie."""
    return one.shape == other.shape and bool(np.abs(one.steps[1:] - other.steps[1:]).max() < 2e-3)


def height(plane: Grid, like: Grid) -> float:
    """Of a slice, in mm along the normal of another that is parallel."""
    return float(_middle(plane) @ _normal(like))


def _normal(plane: Grid) -> NDArray[np.float64]:
    normal = np.cross(*plane.steps[1:])
    return normal / np.linalg.norm(normal)


def _middle(plane: Grid) -> NDArray[np.float64]:
    return plane.position((np.array(plane.shape) - 1) / 2)


def on_one_matrix(slices: Sequence[Grid]) -> list[Grid]:
    """Parallel slices with the commonest matrix and field of view, each in its own plane."""

    def in_line(one: Grid, like: Grid) -> bool:
        apart = height(one, like) - height(like, like)
        aside = np.linalg.norm(one.origin - like.origin - apart * _normal(like))
        return same_matrix(one, like) and bool(aside < SAME_POSITION_MM + _LEANING * abs(apart))

    like = max(slices, key=lambda like: sum(in_line(each, like) for each in slices))
    return [
        each
        if in_line(each, like)
        else replace(like, origin=like.origin + (height(each, like) - height(like, like)) * _normal(like))
        for each in slices
    ]


def regridded(frames: NDArray[Any], own: Grid, wanted: Grid) -> NDArray[Any]:
    """A slice's (frame, row, column) on other pixels of its plane, and black where it has none."""
    if same_matrix(own, wanted) and np.array_equal(own.origin, wanted.origin):
        return frames
    index = np.moveaxis(own.index(wanted.centres()[0]), -1, 0)[1:].round(2)
    return np.array([ndimage.map_coordinates(each, index, np.float32, order=1) for each in frames])


def spanned(slices: Sequence[Grid]) -> Grid:
    """From the first of two or more slices to the last."""
    step = (slices[-1].origin - slices[0].origin) / (len(slices) - 1)
    return Grid((len(slices), *slices[0].shape[1:]), slices[0].origin, np.vstack([step, slices[0].steps[1:]]))


def require_even(slices: Sequence[Grid], names: Sequence[str]) -> None:
    """`slices` are in order of `height`. Each is judged against the usual step, so the fault is named."""
    steps = np.diff([each.origin for each in slices], axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    usual = steps[np.argsort(lengths)[(len(steps) - 1) // 2]]
    apart = np.linalg.norm(usual)
    for before, after, step, length in zip(names, names[1:], steps, lengths, strict=False):
        if length > 1.5 * apart:
            raise InputError(
                f"a slice is missing between {before} and {after}: they are {length:.1f} mm apart, and the "
                f"others {apart:.1f} mm.",
                "Export the whole stack.",
                "missing slice",
            )
        if np.linalg.norm(step - usual) > SAME_POSITION_MM:
            raise InputError(
                f"the step from {before} to {after} is {np.linalg.norm(step - usual):.1f} mm off that of the "
                "other slices.",
                "One was planned apart from the others. Give a stack of evenly spaced slices.",
                "uneven slices",
            )
    check_grid(spanned(slices))
