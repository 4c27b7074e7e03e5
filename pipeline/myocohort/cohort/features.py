"""The values that questions are asked of, in the units that clinicians read."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import xarray as xr

from myocohort.cohort.cycle_features import phase_curves
from myocohort.cohort.question import Kind
from myocohort.measures.declaration import BY_TRACKING
from myocohort.measures.registry import MEASURES
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.motion.size import shortening_is_assumed
from myocohort.motion.strain import DIRECTIONS
from myocohort.strain.measures import DIRECTED
from myocohort.uncertainty.floor import above_floor

Features: TypeAlias = xr.Dataset
"""`value` is (subject, feature), and NaN where missing. `stratum`, the route of measurement, is that or
(subject). Along `feature` lie its name, `kind`, `place`, `definition`, `phase`, `family` and `unit`."""

FAMILIES: dict[Kind, str] = {
    "measure": "measures",
    "zone": "zones and segments",
    "segment": "zones and segments",
    "point": "points",
    "phase": "phases",
    "disagreement": "maps of disagreement",
    "disagreement point": "maps of disagreement",
}
"""The tests whose p-values are corrected together."""


@dataclass(frozen=True)
class FeatureSource:
    """Features of one kind that are read only when a worker calls `read`. They are about so many `values`."""

    kind: Kind
    read: Callable[[], Features]
    values: int


def sources(
    measures: xr.Dataset,
    rv: xr.Dataset | None,
    motion: xr.Dataset | None,
    harmonised: xr.Dataset | None = None,
    uncertainty: xr.Dataset | None = None,
    strains: Sequence[str] = (),
) -> Iterator[FeatureSource]:
    """All that these groups of a store give. `strains` are the kinds of right-ventricular strain."""

    def source(kind: Kind, name: str, values: xr.DataArray, routes: xr.DataArray) -> FeatureSource:
        return FeatureSource(kind, partial(map_features, kind, name, values, routes), values.size)

    measured = measure_features(measures, rv, motion)
    yield FeatureSource("measure", measured.copy, measured["value"].size)
    if rv is not None:
        for strain in strains:
            own = (rv if harmonised is None else harmonised).sel(measure=strain)
            own = own if strain in DIRECTED else own.isel(definition=0, drop=True)
            name = f"rv_regional_{strain.removesuffix('_engineering')}_strain"
            name = (
                name
                if strain.endswith(("engineering", "area"))
                else f"rv_regional_{strain}_green_lagrange_strain"
            )
            yield source("zone", name, own["regional_strain_es"], rv["mesh_source"])
            yield source("point", name, own["strain_es"], rv["mesh_source"])
    if rv is not None and uncertainty is not None:
        for name in uncertainty["comparison"].values.tolist():
            own = uncertainty.sel(comparison=name)
            for by in ("direct_sd", "uncertainty") if name in above_floor(uncertainty) else ("direct_sd",):
                yield source("disagreement", f"{by}/{name}", own[f"regional_{by}"], rv["mesh_source"])
                yield source("disagreement point", f"{by}/{name}", own[by], rv["mesh_source"])
    if motion is not None:
        for direction in DIRECTIONS:
            values = motion[f"{direction}_engineering_strain_es"].assign_coords(region=list(SEGMENT_NAMES))
            if direction == "longitudinal":
                values = values.where(~shortening_is_assumed(motion)[:, None])
            yield source("segment", f"lv_regional_{direction}_strain", values, motion["stratum"])
        yield FeatureSource("phase", partial(_phase_features, motion), 2 * motion["polyaffine"].size)


def measure_features(measures: xr.Dataset, rv: xr.Dataset | None, motion: xr.Dataset | None) -> Features:
    """Every measure, under each definition of strain that changes it.

    The route of a right-ventricular mesh is its source, and that of a tracking the contours that guided it.
    """
    columns, route = [], measures["route"].load()
    under = measures["by_definition"].load() if "by_definition" in measures else None
    for name in measures["measure"].values.tolist():
        routes = route.sel(measure=name).values.astype(object)
        if rv is not None and MEASURES[name].ventricle == "rv":
            routes = np.where(routes == "meshes", rv["mesh_source"].values.astype(object), routes)
        if motion is not None:
            routes = np.where(np.isin(routes, BY_TRACKING), motion["stratum"].values.astype(object), routes)
        if under is not None and (np.ptp((own := under.sel(measure=name)).values, axis=1) > 0).any():
            named = zip(own["definition"].values.tolist(), own.values.T, strict=True)
            columns += [(name, definition, values, routes) for definition, values in named]
        else:
            columns.append((name, "", measures[name].values, routes))
    names, definitions, values, strata = zip(*columns, strict=True)
    units = [MEASURES[name].unit for name in names]
    return _features(
        "measure",
        measures,
        np.transpose(values),
        np.transpose(strata),
        names,
        definition=definitions,
        unit=units,
    )


def map_features(kind: Kind, name: str, values: xr.DataArray, routes: xr.DataArray) -> Features:
    """From fractions (subject, place) or (subject, definition, place), at the places that anyone has."""
    places = [str(each) for each in values[values.dims[-1]].values.tolist()]
    definitions = values["definition"].values.tolist() if "definition" in values.dims else [""]
    flat = 100 * values.values.reshape(len(values), math.prod(values.shape[1:])).astype(float)
    names, under = [name] * flat.shape[1], np.repeat(definitions, len(places))
    found = _features(
        kind, values, flat, routes.values, names, place=places * len(definitions), definition=under
    )
    return found.isel(feature=np.isfinite(flat).any(axis=0))


def _phase_features(motion: xr.Dataset) -> Features:
    values, labels = phase_curves(motion)
    names = labels.pop("feature")
    found = _features("phase", motion, values, motion["stratum"].values, names, **labels)
    return found.isel(feature=np.isfinite(values).any(axis=0))


def _features(
    kind: Kind,
    of: xr.Dataset | xr.DataArray,
    values: np.ndarray,
    routes: np.ndarray,
    names: Sequence[str] | np.ndarray,
    **labels: Sequence[object] | np.ndarray,
) -> Features:
    usual = {
        "kind": kind,
        "family": FAMILIES[kind],
        "place": "",
        "definition": "",
        "phase": np.nan,
        "unit": "%",
    }
    every = {name: np.full(len(names), each) for name, each in usual.items()} | {"feature": names, **labels}
    dims = ("subject", "feature")
    return xr.Dataset(
        {"value": (dims, values), "stratum": (dims[: routes.ndim], routes.astype(object))},
        {"subject": of["subject"].values.tolist()}
        | {name: ("feature", np.asarray(each)) for name, each in every.items()},
    )
