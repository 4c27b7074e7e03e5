"""The methods that N-way PLS is set against, on the same folds and with the same preprocessing."""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import orth

from myocohort.arrays import BoolArray, FloatArray
from myocohort.regression.analysis.cohort import Cohort
from myocohort.regression.batched import Preprocessed, fit_batch
from myocohort.regression.recipe import Recipe
from myocohort.regression.tucker import tucker_shapes
from myocohort.regression.variants import weights_per_component

_MOST_FOR_TUCKER = 500


def methods(cohort: Cohort, recipe: Recipe) -> list[str]:
    return ["npls", "tucker", "pls_cca", *(["pooled"] if cohort.model_sites(recipe).any() else [])]


def held_out_errors(
    tensor: FloatArray, cohort: Cohort, recipe: Recipe, method: str, rows: BoolArray
) -> FloatArray:
    """(component, row, m): by how much the `method` misses the subjects `rows`, learning from the others."""
    aligned = cohort.aligned(tensor, ~rows)
    if method == "tucker":
        return (_tucker_predictions(aligned, cohort, recipe, ~rows) - cohort.responses)[:, rows]
    recipes = {"pls_cca": replace(recipe, variant="unfolded"), "pooled": replace(recipe, harmonise=False)}
    predictors = cohort.predictors(aligned, recipes.get(method, recipe))
    fits = fit_batch(predictors, cohort.responses, np.array([~rows], float), cohort.largest_model(recipe))
    return (fits.predictions[0] - cohort.responses)[:, rows]


def parameter_counts(dims: tuple[int, ...], cohort: Cohort, recipe: Recipe) -> FloatArray:
    """(method, component). Tucker's are its factor matrices, and a slice of its core for each component."""
    most = cohort.largest_model(recipe)
    sizes, ranks = np.arange(1, most + 1), np.minimum(dims, most)
    counts = {"tucker": ranks @ dims + sizes * math.prod(ranks), "pls_cca": sizes * math.prod(dims)}
    own = sizes * weights_per_component(dims, recipe.variant)
    return np.array([counts.get(method, own) for method in methods(cohort, recipe)], dtype=float)


def canonical_correlations(tensor: FloatArray, cohort: Cohort, recipe: Recipe) -> FloatArray:
    """(component,): the largest correlation between the scores of unfolded PLS so far and the responses."""
    aligned = cohort.aligned(tensor, cohort.everyone)
    predictors = cohort.predictors(aligned, replace(recipe, variant="unfolded"))
    fits = fit_batch(predictors, cohort.responses, np.ones((1, len(cohort))), cohort.largest_model(recipe))
    responses = orth(fits.preprocessed.adjustment.residuals(cohort.responses[None])[0])
    bases = (orth(fits.scores[0, : index + 1].T) for index in range(fits.scores.shape[1]))
    return np.array([np.linalg.svdvals(basis.T @ responses).max(initial=0) for basis in bases])


def _tucker_predictions(
    aligned: FloatArray, cohort: Cohort, recipe: Recipe, training: BoolArray
) -> FloatArray:
    """Regression on the leading scores of a Tucker decomposition, which does not look at the responses."""
    known, size = (cohort.responses * training[:, None])[None], cohort.largest_model(recipe)
    x = Preprocessed(
        cohort.predictors(aligned, replace(recipe, variant="tensor")), known, training[None].astype(float)
    )
    matrix, baseline = x.matrix(), x.adjustment.fitted(known)[0]
    rows = np.flatnonzero(training)[:: math.ceil(training.sum() / _MOST_FOR_TUCKER)]
    sample = matrix[rows].reshape(-1, *aligned.shape[1:])
    if not sample.any():
        return np.array([baseline] * size)
    scores, rest = matrix @ tucker_shapes(sample, size).T, (known[0] - baseline)[training]
    return np.array(
        [
            baseline + scores[:, :count] @ np.linalg.lstsq(scores[training, :count], rest, rcond=1e-10)[0]
            for count in range(1, size + 1)
        ]
    )
