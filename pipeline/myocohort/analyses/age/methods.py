"""How the age model was computed, in sentences for a manuscript."""

from collections.abc import Callable, Iterator

from myocohort.analyses.age.settings import AgeSettings
from myocohort.analyses.age.stored_models import models_of
from myocohort.outputs import words
from myocohort.outputs.references import BRO, COMBAT, MCLEOD
from myocohort.outputs.results import Results

_VARIANTS = {
    "unfolded": "partial least squares on the unfolded parameters",
    "tensor": "N-way partial least squares",
    "quadratic": "N-way partial least squares with quadratic terms",
    "trigonometric": "N-way partial least squares with sine and cosine terms",
    "quadratic_trigonometric": "N-way partial least squares with quadratic, sine and cosine terms",
}


def methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    age, used, models = results["age"], results.settings_of(AgeSettings), models_of(results)
    responses = words.listed(map(words.response, age.labels("response")))
    covariates = words.listed(map(words.response, age.attrs["covariate_columns"]))
    sites = any(model.has_sites for model in models)
    yield (
        f"The motion, resampled to {len(age('time'))} phases with peak contraction aligned, and with its "
        f"translations scaled to an end-diastolic volume of {age('standard_volume'):g} ml, was regressed "
        f"against {responses} by {_VARIANTS[used.variant]} {cite(BRO, MCLEOD)}"
        + (", in each group separately" if age.attrs["by_group"] else "")
        + (", with each affine parameter scaled by its standard deviation" if used.scale else "")
        + (f", adjusting for {covariates}." if covariates else ".")
    )
    if age("size_slope").any():
        yield "A linear trend in the ventricle's size was taken out of the motion that was tracked in cines."
        yield "A slope of such motion has the larger of its p-values without and with adjustment for size."
    if age("assumed_shortening").any():
        yield "For cines without long axes, the motion along the axis was replaced by its mean."
    if sites and used.harmonise:
        yield f"Sites were harmonised by ComBat {cite(COMBAT)}, learnt within each training fold."
    elif sites:
        yield "Sites were pooled without harmonisation."
    rules = {
        "cross-validation": "was the fewest within one standard error of the best in "
        f"{used.inner_folds}-fold cross-validation",
        "variance": "was the fewest that explained 98 % of the training variance",
    }
    most = f" (at most {len(age('component'))})" if used.components in rules else ""
    fixed = " or ".join(dict.fromkeys(str(model("components")) for model in models))
    yield f"The number of components {rules.get(str(used.components), f'was fixed at {fixed}')}{most}."
    loops = dict.fromkeys(
        "leave-one-out" if m("folds") == m("subjects") else f"{m('folds')}-fold" for m in models
    )
    baselines = dict.fromkeys(model.baseline for model in models)
    yield (
        f"The root mean square error comes from an outer {' or '.join(loops)} cross-validation that "
        f"repeated every step, and was compared with that of predicting {' or '.join(baselines)}. P-values "
        f"are from {used.permutations:,} permutations and 95 % intervals from {used.bootstraps:,} "
        f"bootstrap resamples{', both within sites' if sites else ''}."
    )
