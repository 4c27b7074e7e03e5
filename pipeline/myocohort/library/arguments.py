"""Checking what a caller passes, which no reader of files has checked."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from myocohort.arrays import Points, Triangles
from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.geometry.plausibility import is_postnatal


def surface_arrays(points: ArrayLike, triangles: ArrayLike) -> tuple[Points, Triangles]:
    places, corners = _array("points", points, float), _array("triangles", triangles, None)
    if places.ndim != 3 or places.shape[2] != 3 or not (places.size and np.isfinite(places).all()):
        raise InputError(f"`points` has shape {places.shape}.", "Give finite numbers, as (frame, point, 3).")
    if (
        corners.dtype.kind not in "iuf"
        or corners.shape[1:] != (3,)
        or not np.isin(corners, np.arange(places.shape[1])).all()
    ):
        raise InputError(
            f"`triangles`, of shape {corners.shape}, are not triangles of {places.shape[1]} points.",
            "Give `points` as (frame, point, 3), and their numbers from zero as (triangle, 3).",
        )
    return places, corners.astype(np.int64)


def direction_of(septum: ArrayLike) -> tuple[float, float, float]:
    vector = _array("septum", septum, float, "Give a direction; a right ventricle goes in `rv`.")
    if vector.shape != (3,) or not (vector.any() and np.isfinite(vector).all()):
        raise InputError("`septum` is not a direction.", "Give three numbers that are not all zero.")
    return tuple(vector.tolist())


def stated_by(
    ed_frame: int | None, es_frame: int | None, frame_ms: float | None, bsa: float | None, accept: bool
) -> Stated:
    for name, value, most, unit in (("frame_ms", frame_ms, math.inf, "milliseconds"), ("bsa", bsa, 5, "m²")):
        if value is not None and not 0 < _number(name, value) < most:
            raise InputError(f"`{name}` is {value}.", f"Give it in {unit}, or leave it out.")
    ends = _frame("ed_frame", ed_frame), _frame("es_frame", es_frame)
    return Stated(*ends, frame_ms, accept, is_postnatal(None, bsa))


def _array(name: str, values: ArrayLike, dtype: type | None, remedy: str = "Give one.") -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise InputError(f"`{name}` has masked values.", "Every value must be known.")
    try:
        return np.asarray(values, dtype)
    except (TypeError, ValueError):
        raise InputError(f"`{name}` is not one array of numbers.", remedy) from None


def _number(name: str, value: ArrayLike) -> float:
    if (array := _array(name, value, None)).ndim or array.dtype.kind not in "iuf":
        raise InputError(f"`{name}` is not one number.", "Give one, or leave it out.")
    return float(array)


def _frame(name: str, number: float | None) -> int | None:
    """The store and pandas hold frame numbers as floats."""
    if number is not None and not _number(name, number).is_integer():
        raise InputError(f"`{name}` is {number}.", "Give a whole number, from zero, or leave it out.")
    return None if number is None else int(number)
