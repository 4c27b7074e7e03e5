"""The expected motion as a straight line in the responses, with its bootstrap errors."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from myocohort.arrays import FloatArray, Values
from myocohort.motion.size import resized
from myocohort.regression import draws
from myocohort.regression.adjustment import Adjustment
from myocohort.regression.analysis.cohort import Cohort
from myocohort.regression.batched import Predictors
from myocohort.regression.recipe import Recipe


def motion_at(model: xr.Dataset, values: ArrayLike, volume: float, response: str = "age") -> FloatArray:
    """(value, affine, region, time), from the store's `age` group at one `model`.

    It is the motion of a ventricle whose end-diastolic `volume` is given, in ml. Other responses, and
    covariates, are at their means.
    """
    centre, slope = (model[name].sel(response=response).values for name in ("response_mean", "slope"))
    standard = model["mean_motion"].values + np.multiply.outer(values - centre, slope)
    return resized(standard, model["standard_volume"].values, volume)


def _design(cohort: Cohort, recipe: Recipe, counts: FloatArray) -> Adjustment:
    """Least squares of motion on the responses, then the covariates, within sites."""
    return Adjustment(counts, cohort.model_sites(recipe), np.hstack([cohort.responses, cohort.covariates]))


def line(tensor: FloatArray, cohort: Cohort, recipe: Recipe) -> Values:
    """The mean motion, its slopes, and how much of each segment's variance they account for."""
    aligned = cohort.aligned(tensor, cohort.everyone)
    counts = np.ones((1, len(cohort)))
    loadings = _loadings(cohort, recipe, counts)[0]
    fitted = np.tensordot(loadings, aligned, axes=1)
    multiplier = Predictors(aligned, scale=True).multiplier(counts)[0]
    adjusted = Adjustment(counts, cohort.model_sites(recipe), cohort.covariates)
    by_slab = (adjusted.residuals(slab.reshape(1, len(cohort), -1))[0] for slab in aligned.swapaxes(0, 1))
    squares = np.array([(each**2).sum(axis=0) for each in by_slab]).reshape(aligned.shape[1:])
    total = np.einsum("art,a->r", squares, multiplier**2)
    # A slope's sum of squares is its square over that of its loadings.
    spread = (loadings[1:] ** 2).sum(axis=1, keepdims=True)
    on_slope = np.einsum("mart,a->mr", fitted[1:] ** 2, multiplier**2) / np.where(spread > 0, spread, np.inf)
    effect = on_slope / np.where(total > 0, total, np.inf)
    return {"mean_motion": fitted[0], "slope": fitted[1:], "region_effect": effect}


def bootstrapped_line(tensor: FloatArray, cohort: Cohort, recipe: Recipe, numbers: range) -> FloatArray:
    """Sums over resamples of d, d^2 and d times the mean's d, where d is how far the mean or a slope moves:
    (3, 1 + m, *dims)."""
    matrix = cohort.aligned(tensor, cohort.everyone).reshape(len(cohort), -1)
    matrix = matrix - matrix[0]
    whole = _loadings(cohort, recipe, np.ones((1, len(cohort))))
    sums = np.zeros((3, whole.shape[1], matrix.shape[1]))
    for part in draws.batches(numbers, recipe.batch):
        counts = draws.bootstrap_counts(cohort.strata, recipe.seed, part)
        moved = np.tensordot(_loadings(cohort, recipe, counts) - whole, matrix, axes=1)
        sums += [moved.sum(axis=0), (moved**2).sum(axis=0), (moved * moved[:, :1]).sum(axis=0)]
    return sums.reshape(3, -1, *tensor.shape[1:])


def line_errors(sums: FloatArray, cohort: Cohort, recipe: Recipe) -> Values:
    """From the total of `bootstrapped_line`. A bootstrap's variance lacks the degrees of freedom that the fit
    used, so they are put back, and Student's t takes the place of the normal quantile."""
    first, second, cross = sums / recipe.bootstraps
    sd = np.sqrt(np.maximum(second - first**2, 0))
    both = sd[1:] * sd[0]
    freedom = _design(cohort, recipe, np.ones((1, len(cohort)))).freedom()[0]
    error = sd * np.sqrt(len(cohort) / freedom) if freedom > 0 else np.full_like(sd, np.nan)
    return {
        "mean_motion_se": error[0],
        "slope_se": error[1:],
        "mean_slope_correlation": (cross - first * first[0])[1:] / np.where(both > 0, both, np.inf),
        "interval_factor": stdtrit(freedom, 0.975),
    }


def _loadings(cohort: Cohort, recipe: Recipe, counts: FloatArray) -> FloatArray:
    """(batch, 1 + m, subject): the sums over subjects that give the motion at the whole cohort's mean
    responses and covariates, then each slope."""
    design = _design(cohort, recipe, counts)
    off_centre = design.mean(design.covariates) - design.covariates[0].mean(axis=0)
    mean = counts[:, None] / len(cohort) - off_centre[:, None] @ design.solver
    return np.concatenate([mean, design.solver[:, : cohort.responses.shape[1]]], axis=1)
