"""The groups' arrays as one dataset. Where groups differ in subjects, sites or size, values are missing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from myocohort.analyses.age.enrolment import Enrolled
from myocohort.analyses.age.variables import AGE
from myocohort.arrays import Arrays
from myocohort.regression.variants import TERMS
from myocohort.store.writing import missing_value

_METHODS = ("npls", "tucker", "pls_cca", "pooled")


def labelled(
    models: Mapping[str, Arrays],
    pairs: Mapping[str, Arrays],
    groups: Mapping[str, Enrolled],
    responses: Sequence[str],
    variant: str,
    motion: xr.Dataset,
) -> xr.Dataset:
    sites = sorted({site for each in groups.values() for site in each.sites})
    several_routes = len({route for _, route in sites}) > 1
    site_labels = [_site_label(name, route if several_routes else "") for name, route in sites]
    covariates = sorted({name for each in groups.values() for name in each.covariates})
    labels: dict[str, Any] = {name: motion[name].values for name in ("subject", "affine", "region", "time")}
    labels |= {
        "model": list(models),
        "response": list(responses),
        "term": list(TERMS[variant]),
        "component": 1 + np.arange(max(len(each["explained_response"]) for each in models.values())),
        "site": site_labels,
        "covariate": covariates,
        "method": list(_METHODS[: max(len(each.get("method", ())) for each in models.values())]),
        "bound": ["lower", "upper"],
        "pair": list(pairs),
    }

    arrays = _Arrays(labels)
    for index, (name, each) in enumerate(groups.items()):
        places = {
            "model": np.array([index]),
            "subject": each.rows,
            "site": np.array([sites.index(site) for site in each.sites]),
            "covariate": np.array([covariates.index(name) for name in each.covariates], dtype=np.int64),
        }
        membership = {
            "subject_model": np.full(len(each.rows), name),
            "subject_site": np.array(site_labels)[places["site"][each.cohort.sites]],
        }
        arrays.fill({**models[name], **membership}, places)
    for index, found in enumerate(pairs.values()):
        arrays.fill(found, {"pair": np.array([index])})

    results = arrays.dataset()
    results["site_subjects"] = results["site_subjects"].clip(min=0)
    results["site_name"], results["site_route"] = (("site", list(each)) for each in zip(*sites, strict=True))
    results["peak_phase"] = float(motion["mean_peak_phase"])
    if "age" in responses:
        results["predicted_age"] = results["predicted"].sel(response="age", drop=True)
    return results


def _site_label(name: str, route: str) -> str:
    return f"{name or '(no site)'} ({route})" if route else name or "(no site)"


class _Arrays:
    """Declared variables, filled one model or pair at a time."""

    def __init__(self, labels: Mapping[str, Sequence[Any]]) -> None:
        self._labels, self._arrays = labels, dict[str, Any]()

    def fill(self, values: Mapping[str, Any], places: Mapping[str, Any]) -> None:
        """Along the dimensions in `places` the values go there; along the others, from the start."""
        for name in sorted(values.keys() - self._labels.keys()):
            variable, value = AGE[name], np.asarray(values[name])
            if not value.size:
                continue
            value = value.reshape((1,) * (len(variable.dims) - value.ndim) + value.shape)
            sizes = dict(zip(variable.dims, value.shape, strict=True))
            if name not in self._arrays:
                shape = [len(self._labels.get(dim, range(size))) for dim, size in sizes.items()]
                kind = object if variable.dtype == "text" else variable.dtype
                self._arrays[name] = np.full(shape, missing_value(variable), kind)
            self._arrays[name][np.ix_(*(places.get(dim, range(size)) for dim, size in sizes.items()))] = value

    def dataset(self) -> xr.Dataset:
        found = xr.Dataset({name: (AGE[name].dims, values) for name, values in self._arrays.items()})
        return found.assign_coords({dim: values for dim, values in self._labels.items() if dim in found.dims})
