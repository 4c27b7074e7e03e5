"""Which groups of a store the measures are computed from."""

from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr

from myocohort.analyses.lv.variables import MOTION
from myocohort.analyses.measures.variables import MEASURED
from myocohort.analyses.rv.variables import RV
from myocohort.arrays import FloatArray
from myocohort.geometry.cycle import LATE_START, starts_in_ejection
from myocohort.measures.declaration import FOUND_RV_LABEL
from myocohort.measures.evaluation import Source, evaluate
from myocohort.measures.intervals import with_intervals

_LABELLED = ("end_diastolic_volume", "end_systolic_volume", "wall_volume")
_NO_AUTOMATIC_RV = "Automatic contours of the right ventricle are too inexact to measure. Give labels."


def sources(groups: Mapping[str, xr.Dataset]) -> Iterator[Source]:
    """For each ventricle, the user's own surfaces or contours come before any tracking."""
    if (rv := groups.get("rv")) is not None:
        yield Source("rv", "meshes", rv, rv["frames"].notnull().values)
    cine = groups.get("cine", xr.Dataset())
    automatic = (cine["segmenter"].values != "") if "segmenter" in cine else False
    found = automatic | (cine["rv_label"].values == FOUND_RV_LABEL) if "rv_label" in cine else automatic
    if np.any(found):
        unmeshed = True if rv is None else rv["frames"].isnull().values
        yield Source("rv", "automatic", xr.Dataset(), np.asarray(found & unmeshed), withheld=_NO_AUTOMATIC_RV)
    for side in ("rv", "lv"):
        if stored := {name: cine[f"{side}_{name}"] for name in _LABELLED if f"{side}_{name}" in cine}:
            has = stored["end_diastolic_volume"].notnull().values
            if side == "rv" and rv is not None:
                # One ventricle's measures are not pieced together from two scans.
                has &= rv["frames"].isnull().values
            yield Source(side, "labels", xr.Dataset(stored), has, automatic)
    if (motion := groups.get("motion")) is not None:
        routes = motion["route"].values
        yield Source("lv", "meshes", motion, (routes != "") & (routes != "cine"))
        yield Source("lv", "tracked", motion, routes == "cine", automatic)


def doubts(groups: Mapping[str, xr.Dataset]) -> FloatArray:
    """Of each subject's tracking. They are NaN without a cine."""
    return np.atleast_1d(groups["cine"]["doubt"].values if "cine" in groups else np.nan)


def with_measures(heart: xr.Dataset, group: str, bsa: float | None, **others: xr.Dataset) -> xr.Dataset:
    """One subject's variables of a `group`, with its measures. `others` are its variables of other groups."""
    declared = {"rv": RV, "motion": MOTION}[group]
    absent = {
        each.name: (each.dims[1:], np.full([heart.sizes[dim] for dim in each.dims[1:]], np.nan))
        for each in declared.variables
        if each.name not in heart
        and each.dims[:1] == ("subject",)
        and each.dtype.startswith("float")
        and heart.sizes.keys() >= set(each.dims[1:])
    }
    found = list(
        sources(
            {
                name: each.expand_dims("subject")
                for name, each in {group: heart.assign(absent), **others}.items()
            }
        )
    )
    body = xr.DataArray([bsa or np.nan], {"subject": [""]})
    table = evaluate(found, body, {each.ventricle for each in found if each.has.any()})
    table = with_intervals(table, doubts(others)).isel(subject=0)
    measures = {}
    for name in table["measure"].values.tolist():
        about = {key: text for key in ("route", "missing") if (text := table[key].sel(measure=name).item())}
        if np.isfinite(ends := [table[end].sel(measure=name).item() for end in ("low", "high")]).all():
            about["interval"] = ends
            about["error"] = f"95 % interval {ends[0]:.0f} to {ends[1]:.0f} {MEASURED[name].units}"
        if "by_definition" in table and (values := table["by_definition"].sel(measure=name)).notnull().all():
            about["by_definition"] = values.to_series().to_dict()
        measures[name] = ((), table[name].item(), MEASURED[name].attributes | about)
    if starts_in_ejection(heart["volume"].values) and (
        fraction := measures.get("rv_ef" if group == "rv" else "lv_ef")
    ):
        fraction[2]["caution"] = LATE_START
    return heart.assign(measures)
