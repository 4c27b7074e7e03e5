"""Parts of the store that tasks read, and the strata within which subjects are comparable."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray

from myocohort import location
from myocohort.arrays import IntArray
from myocohort.store.groups import attributes, is_complete
from myocohort.store.layout import zarr_store


def strata(sites: NDArray[Any], routes: NDArray[Any]) -> IntArray:
    """Subjects are compared only within a site, and within a route of measurement or a source of meshes.

    Both are (subject). The result numbers their combinations from zero.
    """
    site, route = (np.unique(each, return_inverse=True)[1] for each in (sites, routes))
    return np.unique(route * len(site) + site, return_inverse=True)[1]


@dataclass(frozen=True)
class StoredPart:
    """Part of a stored variable, whose first axis is then `subject`."""

    store: str
    path: str
    index: tuple[int | slice, ...] = ()

    def read(self) -> NDArray[Any]:
        with location.reaching(self.store):
            return self._array()[self.index or ...]

    def shape(self) -> list[int]:
        with location.reaching(self.store):
            sizes = zip_longest(self._array().shape, self.index)
            return [size for size, at in sizes if not isinstance(at, int)]

    def _array(self) -> Any:
        return zarr.open_array(zarr_store(self.store, read_only=True), path=self.path, mode="r")


def mesh_sources(store: str) -> StoredPart | None:
    """Where each right ventricle's mesh comes from, if the store says."""
    known = is_complete(store, "rv") and attributes(store, "rv/mesh_source")
    return StoredPart(store, "rv/mesh_source") if known else None
