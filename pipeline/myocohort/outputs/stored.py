"""One finished group of a store, read in parts."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from numpy.typing import NDArray

from myocohort.store import groups
from myocohort.store.declaration import Group

_KEPT_BYTES = 16 * 2**20
# Chunks divide the subjects, so a part that has them all costs as much to read as the whole.
_KEPT_IF_UNPACKED = 4 * _KEPT_BYTES


class Stored:
    """One group. Calling it reads a part of a variable: `rv("strain_es", subject=[0, 4], measure="area")`.

    Text picks by label and whole numbers by position. Small variables are read once; large ones, only in
    the chunks that are asked for.
    """

    def __init__(self, store: str, declared: Group) -> None:
        self._store, self.declared, self.name = store, declared, declared.name
        groups.require_intact(store, self.name)
        self.dataset = groups.open_unchecked(store, self.name, chunks=None)
        self.attrs, self._opening = self.dataset.attrs, uuid4()

    def __reduce__(self) -> tuple[Callable[..., "Stored"], tuple[str, Group, UUID]]:
        """A worker opens the group itself, once for all its tasks, and is sent nothing that has been read."""
        return _opened, (self._store, self.declared, self._opening)

    def __contains__(self, name: str) -> bool:
        return name in self.dataset.variables

    def __call__(self, name: str, /, **picked: Any) -> NDArray[Any]:
        variable = self.dataset.variables[name]
        if variable.nbytes <= (_KEPT_BYTES if "subject" in picked else _KEPT_IF_UNPACKED):
            variable.load()
        places = {
            dim: self.labels(dim).index(at) if isinstance(at, str) else at for dim, at in picked.items()
        }
        return np.asarray((variable.isel(places) if places else variable).values)

    def labels(self, name: str) -> list[Any]:
        return self.dataset.variables[name].values.tolist() if name in self else []


@lru_cache(maxsize=1)
def _opened(store: str, declared: Group, opening: UUID) -> Stored:
    """A later `opening` may find other results there."""
    return Stored(store, declared)
