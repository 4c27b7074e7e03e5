"""A group's variables in memory, for a stage that fills them piece by piece."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from myocohort.arrays import Values
from myocohort.store.declaration import Group
from myocohort.store.writing import missing_value, numpy_dtype


class Filling:
    """Each declared variable comes into being when it is first asked for, with all its values missing."""

    def __init__(self, group: Group, labels: Mapping[str, Sequence[str | float]]) -> None:
        self._declared = {each.name: each for each in group.variables}
        self._labels, self._arrays = labels, dict[str, NDArray[Any]]()

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def __getitem__(self, name: str) -> NDArray[Any]:
        self.create(name)
        return self._arrays[name]

    def create(self, *names: str) -> None:
        for each in (self._declared[name] for name in names if name not in self):
            shape = [len(self._labels[dim]) for dim in each.dims]
            self._arrays[each.name] = np.full(shape, missing_value(each), numpy_dtype(each))

    def put(self, at: tuple[int | slice, ...], values: Values) -> None:
        """Each variable's values at that place along its first dimensions. They may be flattened."""
        for name, value in values.items():
            part = self[name][(*at, ...)]
            part[...] = np.reshape(value, part.shape)

    def with_labels(self) -> dict[str, ArrayLike]:
        """What `GroupWriter.write` takes: the variables, and the coordinates that they use."""
        used = {dim for name in self._arrays for dim in self._declared[name].dims}
        return {**{dim: labels for dim, labels in self._labels.items() if dim in used}, **self._arrays}
