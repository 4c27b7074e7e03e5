"""Names for the kinds of array that the functions take. Docstrings give the shapes."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
BoolArray: TypeAlias = NDArray[np.bool_]

Points: TypeAlias = FloatArray
"""(..., point, 3), in millimetres."""

Triangles: TypeAlias = IntArray
"""(triangle, 3) point numbers, from zero."""

Values: TypeAlias = Mapping[str, ArrayLike]
"""Numbers, text and arrays of them on their way into the store, by name."""

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
"""The same as they are read back."""

Json: TypeAlias = Mapping[str, "Json"] | Sequence["Json"] | str | float | None


def as_arrays(values: Values) -> Arrays:
    """The values as they would be read back, without the way through a store."""
    return {name: np.asarray(value) for name, value in values.items()}
