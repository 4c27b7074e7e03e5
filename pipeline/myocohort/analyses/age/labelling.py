"""All groups' arrays together. Where groups differ in subjects, sites or size, values are missing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from myocohort.analyses.age.design import AgeDesign
from myocohort.analyses.age.inclusion import Included
from myocohort.analyses.age.variables import AGE
from myocohort.arrays import Arrays, Values
from myocohort.motion.size import SIZES, STANDARD_VOLUME
from myocohort.regression.recipe import Recipe
from myocohort.regression.variants import TERMS
from myocohort.statistics.discrimination import roc
from myocohort.store.writing import all_missing


class _Filling(dict[str, NDArray[Any]]):
    """A variable comes into being when it is first asked for, with all its values missing."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._sizes = sizes

    def __missing__(self, name: str) -> NDArray[Any]:
        return self.setdefault(name, all_missing(AGE[name], self._sizes))


def labelled(
    models: Mapping[str, Arrays],
    pairs: Mapping[str, Values],
    groups: Mapping[str, Included],
    design: AgeDesign,
    recipe: Recipe,
    motion: xr.Dataset,
) -> Values:
    sites = sorted({site for each in groups.values() for site in each.sites})
    several_routes = len({route for _, route in sites}) > 1
    site_labels = [(name or "(no site)") + (f" ({route})" if several_routes else "") for name, route in sites]
    covariates = sorted({name for each in groups.values() for name in each.covariates})
    unlabelled = {"permutation": recipe.permutations, "restart": recipe.restarts, "member": 2}
    labels = {name: motion[name].values.tolist() for name in ("subject", "affine", "region", "time")} | {
        "model": list(models),
        "response": design.responses,
        "term": list(TERMS[recipe.variant]),
        "component": range(1, 1 + max(len(each["explained_response"]) for each in models.values())),
        "site": site_labels,
        "covariate": covariates,
        "method": max((list(each.get("method", ())) for each in models.values()), key=len),
        "bound": ["lower", "upper"],
        "size": SIZES,
        "pair": list(pairs),
    }

    sizes = {dim: len(each) for dim, each in labels.items()} | unlabelled
    filling = _Filling(sizes)
    filling["site_subjects"][:], filling["peak_phase"][...] = 0, motion["mean_peak_phase"].values
    filling["standard_volume"][...] = STANDARD_VOLUME
    filling["site_name"][:], filling["site_route"][:] = zip(*sites, strict=True)
    for index, (name, each) in enumerate(groups.items()):
        places = [sites.index(site) for site in each.sites]
        found = {key: value for key, value in models[name].items() if key not in labels}
        own = [covariates.index(label) for label in each.covariates]
        _fill(filling, found, model=[index], subject=each.rows, site=places, covariate=own)
        filling["subject_model"][each.rows] = name
        filling["subject_site"][each.rows] = np.array(site_labels)[places][each.cohort.sites]
        for at, response in enumerate(design.responses):
            if response == "age":
                filling["predicted_age"][each.rows] = found["predicted"][:, at]
            if response in design.yes:
                # What motion adds to the baseline, within sites.
                added, observed = (found["predicted"] - found["baseline"])[:, at], found["observed"][:, at]
                filling["auc"][index, at] = roc(added, observed == observed.max(), each.cohort.sites)[0]
                filling["predicted_value"][at] = design.yes[response]
    for index, values in enumerate(pairs.values()):
        _fill(filling, values, pair=[index])
    used = {dim for name in filling for dim in AGE[name].dims}
    return {**{dim: each for dim, each in labels.items() if dim in used}, **filling}


def _fill(filling: _Filling, values: Values, **places: ArrayLike) -> None:
    """Along the dimensions in `places` the values go there; along the others, from the start."""
    for name, given in values.items():
        value = np.array(given, ndmin=len(AGE[name].dims))
        if value.size:
            sizes = zip(AGE[name].dims, value.shape, strict=True)
            filling[name][np.ix_(*(np.asarray(places.get(dim, range(size))) for dim, size in sizes))] = value
