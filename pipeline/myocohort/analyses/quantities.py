"""What the statistics can test, where in the store it is, and within which strata it is comparable."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np
import zarr
from numpy.typing import NDArray

from myocohort import location
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.errors import InputError
from myocohort.measures.registry import MEASURES, measure_named
from myocohort.motion.strain import DIRECTIONS
from myocohort.stages.stage import Run
from myocohort.store.groups import attributes, is_complete, open_group
from myocohort.store.layout import zarr_store

Labels: TypeAlias = dict[str, Sequence[str | float]]
"""Coordinates, by their dimension."""


def strata(sites: NDArray[Any], routes: NDArray[Any]) -> IntArray:
    """Subjects are compared only within a site, and within a route of measurement or a source of meshes.

    Both are (subject). The result numbers their combinations from zero.
    """
    site, route = (np.unique(each, return_inverse=True)[1] for each in (sites, routes))
    return np.unique(route * len(site) + site, return_inverse=True)[1]


def _are_mixed(routes: NDArray[Any]) -> bool:
    return len(set(routes.tolist()) - {""}) > 1


def route_term(routes: Iterable[NDArray[Any]]) -> list[str]:
    """What models are adjusted for besides site and covariates. Each of `routes` is one model's subjects'."""
    return ["route of measurement"] if any(map(_are_mixed, routes)) else []


def with_routes(reason: str, routes: NDArray[Any]) -> str:
    """Why there is no test, for subjects with these routes."""
    return (
        f"{reason} (each route of measurement, source of meshes or kind of tracking counts as a site)"
        if "site" in reason and _are_mixed(routes)
        else reason
    )


@dataclass(frozen=True)
class MeasureValues:
    """`values`, in clinical units, and `routes` are (subject, measure)."""

    names: list[str]
    values: FloatArray
    routes: NDArray[Any]

    @classmethod
    def of(cls, store: str, rows: IntArray, also: Sequence[str] = ()) -> "MeasureValues":
        """The measures that any of these rows has, and those in `also`. The route of a right-ventricular
        measure is the source of the mesh, and that of a tracked one the stratum of its motion."""
        measures = open_group(store, "measures", chunks=None)
        columns = {name: measures[name].values[rows] for name in MEASURES}
        names = [name for name, values in columns.items() if name in also or np.isfinite(values).any()]
        values = np.array([columns[name] for name in names], float).reshape(len(names), len(rows)).T
        routes = measures["route"].load().sel(measure=names).values[rows].astype(object)
        if sources := mesh_sources(store):
            right = np.array([MEASURES[name].ventricle == "rv" for name in names], bool)
            routes = np.where(
                right & (routes == "meshes"), sources.read()[rows].astype(object)[:, None], routes
            )
        if (tracked := routes == "tracked").any():
            routes = np.where(tracked, StoredPart(store, "motion/stratum").read()[rows, None], routes)
        return cls(names, values, routes.astype(str))

    def strata(self, sites: NDArray[Any]) -> IntArray:
        """(subject, measure)."""
        found = [strata(sites, routes) for routes in self.routes.T]
        return np.array(found, np.int64).reshape(self.routes.T.shape).T


def measure_faults(where: str, typed: Iterable[str]) -> Iterator[InputError]:
    for name in typed:
        try:
            measure_named(name)
        except InputError as fault:
            yield fault.at(where)


def measure_names(typed: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(measure_named(name).name for name in typed))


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


@dataclass(frozen=True)
class Maps:
    """`values` is (subject, feature): maps side by side, from the columns `starts`.

    It has values for those who are `present`. `blank` is NaN at places that nobody has, and 0 elsewhere.
    """

    values: FloatArray
    starts: range
    present: BoolArray
    blank: FloatArray
    routes: NDArray[Any]


@dataclass(frozen=True)
class Quantity:
    """One thing at every place of one `level`, such as longitudinal strain in each RV region.

    `position` is its place along the first dimension of its `source`. A subject has it only if the measure
    `needs` has a value too.
    """

    source: str
    level: str
    position: int
    values: StoredPart
    routes: StoredPart | None
    needs: StoredPart | None = None

    def memory(self) -> int:
        """The bytes that a task needs to test it."""
        subjects, *shape = self.values.shape()
        return 256 * 2**20 + 8 * math.prod(shape) * (6 * subjects + 1000)

    def read(self, rows: IntArray) -> Maps:
        stored = self.values.read()[rows]
        values = stored.reshape(len(rows), -1).astype(float)
        if self.needs:
            values[np.isnan(self.needs.read()[rows])] = np.nan
        # A region without points is missing for everyone; a subject without a result, everywhere.
        known = np.isfinite(values)
        exists = known.any(axis=0)
        values[:, ~exists] = 0
        routes = self.routes.read()[rows].astype(object) if self.routes else np.full(len(rows), "")
        present = known[:, exists].all(axis=1) & exists.any()
        starts = range(0, values.shape[1], stored.shape[-1])
        return Maps(values, starts, present, np.where(exists, 0, np.nan), routes.astype(str))


def under_all_definitions(found: BoolArray, effects: FloatArray) -> BoolArray:
    """(..., place), from (..., definition, place): a finding of one sign under every definition."""
    return abs(np.where(found, np.sign(effects), 0).mean(axis=-2)) == 1


def mesh_sources(store: str) -> StoredPart | None:
    """Where each right ventricle's mesh comes from, if the store says."""
    known = is_complete(store, "rv") and attributes(store, "rv/mesh_source")
    return StoredPart(store, "rv/mesh_source") if known else None


def rv_strain_maps(run: Run, kinds: Sequence[str], group: str = "rv") -> list[Quantity]:
    """End-systolic strain of each kind, (definition, place), by region and by point."""
    if "rv" not in run.fingerprints:
        return []
    store = run.study.store
    stored, sources = StoredPart(store, "rv/measure").read().tolist(), mesh_sources(store)
    return [
        Quantity("strain", level, at, StoredPart(store, path, (slice(None), stored.index(kind))), sources)
        for at, kind in enumerate(kinds)
        for level, path in (("region", f"{group}/regional_strain_es"), ("point", f"{group}/strain_es"))
    ]


def lv_strain_maps(run: Run, source: str, strain: str = "engineering_strain") -> list[Quantity]:
    """End-systolic strain in each of `DIRECTIONS`, by segment. Longitudinal strain needs `lv_gls`."""
    if "motion" not in run.fingerprints:
        return []
    store = run.study.store
    return [
        Quantity(
            source,
            "segment",
            at,
            StoredPart(store, f"motion/{direction}_{strain}_es"),
            StoredPart(store, "motion/stratum"),
            StoredPart(store, "measures/lv_gls") if direction == "longitudinal" else None,
        )
        for at, direction in enumerate(DIRECTIONS)
    ]


def in_drawing_order(run: Run, rows: Iterable[int]) -> list[int]:
    """Rows of the table by their end-diastolic volumes, as they enter folds and permutations.

    So no result depends on the table's order, or on names, which a pooled study knows only as codes.
    """
    volumes = (StoredPart(run.study.store, f"measures/{name}").read() for name in ("rv_edv", "lv_edv"))
    right, left = (np.nan_to_num(each).tolist() for each in volumes)
    return sorted(rows, key=lambda row: (right[row], left[row], run.study.subjects[row].name))


def place_labels(run: Run) -> Labels:
    """The coordinates of the maps that the run has."""
    paths = {name: f"rv/{name}" for name in ("definition", "region", "point") if "rv" in run.fingerprints}
    paths |= {"segment": "motion/region"} if "motion" in run.fingerprints else {}
    labels: Labels = {name: StoredPart(run.study.store, path).read().tolist() for name, path in paths.items()}
    return labels | {"direction": DIRECTIONS} if "segment" in labels else labels
