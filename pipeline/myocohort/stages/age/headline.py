"""The findings of the age model in a few sentences."""

import xarray as xr

from myocohort.stages.age.roster import EVERYONE
from myocohort.store.groups import open_group
from myocohort.store.variables.age import AGE

_UNITS = {"age": " years", "bsa": " m2"}
_SHOWN = ("subjects", "error", "baseline_error", "p_value", "beats_baseline", "site_subjects")
_WHERE_STORED = ("site_share", "site_confounded", "slope_difference_p_value", "shared_range")


def headline(store: str) -> dict[str, str]:
    group = open_group(store, AGE.name, chunks=None)
    found = group[[*_SHOWN, *(name for name in _WHERE_STORED if name in group)]].load()
    figures, responses = {}, list(found["response"].values)
    for model in found["model"].values:
        for response in responses:
            one = found.sel(model=model, response=response)
            title = f"Motion against {response}" + ("" if model == EVERYONE else f", {model}")
            figures[title] = _verdict(one, _UNITS.get(response, ""))
            if one.get("site_confounded", False):
                figures[f"{title}: sites"] = (
                    f"Site is confounded with {response}: it accounts for {float(one['site_share']):.0%} of "
                    "its variance. The error and p-value give the model no credit for that."
                )
    for pair in found["pair"].values if "pair" in found.dims else ():
        low, high = found["shared_range"].sel(pair=pair).values
        figures[f"Difference in slope, {pair}"] = (
            f"p = {float(found['slope_difference_p_value'].sel(pair=pair)):.2g}, "
            f"over the shared {responses[0]} of {low:.3g} to {high:.3g}{_UNITS.get(responses[0], '')}"
        )
    return figures


def _verdict(one: xr.Dataset, unit: str) -> str:
    baseline = "the site's mean" if (one["site_subjects"] > 0).sum() > 1 else "the mean"
    baseline += " and the covariates" if one.attrs["covariate_columns"] else ""
    return (
        f"{'Better' if one['beats_baseline'] else 'Not shown to be better'} than predicting {baseline}: "
        f"error {float(one['error']):.3g} against {float(one['baseline_error']):.3g}{unit}, "
        f"p = {float(one['p_value']):.2g} (n = {int(one['subjects'])})"
    )
