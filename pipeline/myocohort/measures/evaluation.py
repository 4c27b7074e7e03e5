"""The declared measures of some ventricles, each with its route or the reason why it is missing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.arrays import BoolArray
from myocohort.measures.declaration import ROUTES, Measure, Route
from myocohort.measures.registry import MEASURES

_VENTRICLES = {"rv": "right", "lv": "left"}


@dataclass(frozen=True)
class Source:
    """What one route gives of one ventricle, `rv` or `lv`, for the subjects that it `has`.

    Those who are `automatic` have contours that the segmenter found, and their values take that route's name.
    Where a reason is `withheld`, the source gives that and no value.
    """

    ventricle: str
    route: Route
    hearts: xr.Dataset
    has: BoolArray
    automatic: BoolArray | bool = False
    withheld: str = ""


def evaluate(
    sources: Sequence[Source], bsa: xr.DataArray, ventricles: Collection[str] = ("lv", "rv")
) -> xr.Dataset:
    """A variable (subject) for each measure, with `route` and `missing` (subject, measure).

    `bsa` is (subject), in m². The first source that determines a value gives it; if none does, the last
    gives the reason. A measure that depends on the definition of strain has the first definition's value,
    and all of them in `by_definition`.
    """
    measures = [each for each in MEASURES.values() if each.ventricle in ventricles]
    route, missing = np.full((2, len(bsa), len(measures)), "", object)
    values, by_definition = np.full(route.shape, np.nan), {}
    sized = [(source, source.hearts.assign(bsa=("subject", bsa.values))) for source in sources]
    for column, measure in enumerate(measures):
        missing[:, column] = f"There is no result for the {_VENTRICLES[measure.ventricle]} ventricle."
        for source, hearts in sized:
            wanted = source.has & (route[:, column] == "")
            if source.ventricle != measure.ventricle or not wanted.any():
                continue
            found, reasons = _from(source, hearts, measure)
            missing[wanted, column], given = reasons[wanted], wanted & (reasons == "")
            if "definition" in found.dims:
                by_definition[measure.name] = found.where(xr.DataArray(given, dims="subject"))
                found = found.isel(definition=0)
            values[given, column] = found.values[given]
            route[given, column] = "labels" if measure.still and source.route == "tracked" else source.route
            route[given & source.automatic, column] = "automatic"
    table = xr.Dataset(
        {each.name: ("subject", values[:, column]) for column, each in enumerate(measures)}
        | {"route": (("subject", "measure"), route), "missing": (("subject", "measure"), missing)},
        {"subject": bsa["subject"].values, "measure": [each.name for each in measures]},
    )
    if by_definition:
        stacked = xr.Dataset(by_definition).drop_vars("subject", errors="ignore").to_dataarray("measure")
        table["by_definition"] = stacked.transpose("subject", "measure", "definition")
    return table


def _from(source: Source, hearts: xr.Dataset, measure: Measure) -> tuple[xr.DataArray, np.ndarray]:
    """The values, and for each subject the reason why there is none, or nothing."""
    reasons = np.full(len(source.has), "", object)
    nothing = xr.DataArray(np.full(len(reasons), np.nan), dims="subject")
    if source.route not in measure.routes:
        return nothing, reasons + f"It cannot be had from {ROUTES[source.route]}."
    if source.withheld:
        return nothing, reasons + source.withheld
    found = measure.compute(hearts).astype(float).transpose("subject", ...)
    met = [np.broadcast_to(need.met(hearts).values, len(reasons)) for need in measure.needs]
    reasons[~np.isfinite(found.values.reshape(len(reasons), -1)[:, 0])] = "The data do not determine it."
    for need, where in reversed(list(zip(measure.needs, met, strict=True))):
        reasons[~where] = need.reason
    return found, reasons
