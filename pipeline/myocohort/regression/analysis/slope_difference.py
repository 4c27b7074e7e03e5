"""Two groups' slopes against the first response, over the values of it that they share."""

import numpy as np
from scipy.linalg import block_diag

from myocohort.arrays import FloatArray, IntArray, Values
from myocohort.regression import draws
from myocohort.regression.adjustment import NEGLIGIBLE, Adjustment
from myocohort.regression.analysis.cohort import Cohort
from myocohort.regression.analysis.permutation_test import p_value
from myocohort.regression.recipe import Recipe
from myocohort.seeds import generator


def shared_range(first: Cohort, second: Cohort) -> FloatArray:
    values = [each.responses[:, 0] for each in (first, second)]
    return np.array([max(each.min() for each in values), min(each.max() for each in values)])


def comparable(first: Cohort, second: Cohort) -> bool:
    """Whether each group could be modelled within the shared range alone."""
    parts = [_within(each, shared_range(first, second))[1] for each in (first, second)]
    return not any(each.obstacle([""]) for each in parts)


def compare_slopes(
    first_tensor: FloatArray, second_tensor: FloatArray, first: Cohort, second: Cohort, recipe: Recipe
) -> Values:
    shared, dims = shared_range(first, second), first_tensor.shape[1:]
    parts, matrices, slopes, variances, errors = [], [], [], [], []
    for tensor, cohort in ((first_tensor, first), (second_tensor, second)):
        rows, part = _within(cohort, shared)
        matrix = cohort.aligned(tensor, cohort.everyone)[rows].reshape(len(part), -1)
        matrix -= matrix[0].copy()
        kept = np.hstack([part.responses, part.covariates])
        design = Adjustment(np.ones((1, len(part))), part.model_sites(recipe), kept)
        variances.append((design.residuals(matrix[None])[0] ** 2).sum(axis=0) / design.freedom()[0])
        errors.append(variances[-1] * (design.solver[0, 0] ** 2).sum())
        slopes.append(design.solver[0, 0] @ matrix)
        parts.append(part)
        matrices.append(matrix)
    return {
        "shared_range": shared,
        "shared_subjects": [len(each) for each in parts],
        "shared_slope": np.reshape(slopes, (2, *dims)),
        "slope_difference_se": np.sqrt(errors[0] + errors[1]).reshape(dims),
        "slope_difference_p_value": _sign_flip_test(parts, matrices, np.array(variances), recipe),
    }


def _within(cohort: Cohort, shared: FloatArray) -> tuple[IntArray, Cohort]:
    """Who is in the range, and those subjects, with the other responses among their covariates."""
    rows = np.flatnonzero((cohort.responses[:, 0] >= shared[0]) & (cohort.responses[:, 0] <= shared[1]))
    sites = np.unique(cohort.sites[rows], return_inverse=True)[1]
    covariates = np.hstack([cohort.responses[rows, 1:], cohort.covariates[rows]])
    return rows, Cohort(cohort.responses[rows, :1], sites, sites, covariates)


def _sign_flip_test(
    parts: list[Cohort], matrices: list[FloatArray], variances: FloatArray, recipe: Recipe
) -> float:
    """The score for a second slope, squared and summed over standardised features, against the same with
    each subject's sign flipped at random. Every flipped score is scaled to the variance of the true one,
    and each group is weighted by its precision, so that unequal spread is not taken for unequal slope."""
    sizes, pooled = [len(each) for each in parts], variances.mean(axis=0)
    varies = pooled > 0
    if not varies.any():
        return 1.0
    spread = np.maximum((variances[:, varies] / pooled[varies]).mean(axis=1), NEGLIGIBLE)
    weights = np.repeat(spread.max() / spread, sizes)
    first_sites, second_sites = (each.model_sites(recipe) for each in parts)
    sites = np.concatenate([first_sites, second_sites + first_sites.max() + 1])
    response = np.concatenate([each.responses for each in parts])
    one_slope = Adjustment(
        weights[None], sites, np.hstack([response, block_diag(*(each.covariates for each in parts))])
    )
    residuals = one_slope.residuals(np.concatenate(matrices)[None, :, varies])[0]
    residuals /= np.sqrt(np.einsum("n,np,np->p", weights, residuals, residuals))
    second_slope = one_slope.residuals((response * np.repeat([0, 1], sizes)[:, None])[None])[0]

    scores = []
    for numbers in draws.batches(range(1 + recipe.permutations), recipe.batch):
        signs = [generator(recipe.seed, "signs", number).choice([-1, 1], len(sites)) for number in numbers]
        flips = np.where(np.array(numbers) > 0, np.transpose(signs), 1)
        flipped = one_slope.residuals((flips * second_slope)[None])[0].T
        scores.append((((weights * flipped) @ residuals) ** 2).sum(axis=1) / (flipped**2 @ weights))
    return float(p_value(1 / np.concatenate(scores)))
