"""The names of the kinds of strain, and how their fields are stacked."""

from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import IntArray

Directed: TypeAlias = Literal[
    "longitudinal", "circumferential", "shear", "longitudinal_engineering", "circumferential_engineering"
]
Undirected: TypeAlias = Literal["area", "min_principal", "max_principal"]
StrainKind: TypeAlias = Literal[Directed, Undirected]

DIRECTED: tuple[str, ...] = get_args(Directed)
UNDIRECTED: tuple[str, ...] = get_args(Undirected)
MEASURES = DIRECTED + UNDIRECTED


def field_numbers(fields: int) -> IntArray:
    """Where each (measure, definition) is in a stack of fields.

    A stack holds each directed measure under every definition, and then each undirected measure once.
    """
    directed = np.arange(fields - len(UNDIRECTED)).reshape(len(DIRECTED), -1)
    undirected = np.arange(directed.size, fields)[:, None]
    return np.concatenate([directed, undirected.repeat(directed.shape[1], axis=1)])


def by_measure(fields: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
    """A stack taken apart, without a copy. Only a directed measure keeps an axis for the definitions."""
    directed = np.split(fields[: -len(UNDIRECTED)], len(DIRECTED))
    return dict(zip(MEASURES, [*directed, *fields[-len(UNDIRECTED) :]], strict=True))
