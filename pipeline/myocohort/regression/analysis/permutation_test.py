"""Whether motion predicts the responses better than it does when they are shuffled.

A permutation only has to be ranked against the true order. So all are screened in single precision, and the
true order, and any permutation that comes near it, are computed in double precision.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.regression import draws
from myocohort.regression.analysis.cohort import Cohort, resample_bytes
from myocohort.regression.analysis.validation import size_without_folds
from myocohort.regression.batched import fit_batch
from myocohort.regression.recipe import Recipe

_NEAR = 1e-3
# Rounding may follow the size of a batch, which `recipe.batch` must therefore not set in single precision.
_MOST_SCREENED, _SCREENING_BYTES = 64, 2**27


def permuted_squares(
    tensor: FloatArray,
    cohort: Cohort,
    recipe: Recipe,
    rows: BoolArray,
    numbers: Sequence[int],
    screening: bool = False,
) -> FloatArray:
    """(permutation, 1 + component, m): the sums of squared errors in the fold `rows`, first the baseline's
    and then each size of model's, with everything learnt again for each permutation.

    What is shuffled, within strata, is the part of a response that site and covariates do not explain. Each
    response is shuffled alone, so that its test does not rest on the others' having no effect.
    `screening` gives NaN where single precision cannot determine every component.
    """
    rest = cohort.adjustment(cohort.everyone).residuals(cohort.responses[None])[0]
    shuffled = cohort.responses + (rest[draws.permutations(cohort.strata, recipe.seed, numbers)] - rest)
    most, width = cohort.largest_model(recipe), rest.shape[1]
    squares = np.empty((len(numbers), 1 + most, width))
    squares[:, 0] = ((cohort.adjustment(~rows).fitted(shuffled) - shuffled)[:, rows] ** 2).sum(axis=1)
    predictors = cohort.predictors(cohort.aligned(tensor, ~rows), recipe, single=screening)
    screened = min(_MOST_SCREENED, max(1, _SCREENING_BYTES // resample_bytes(cohort, recipe)))
    parts = draws.batches(range(len(numbers)), screened if screening else recipe.batch)
    for part, column in product(parts, range(width)):
        responses = np.where(np.arange(width) == column, shuffled[part], cohort.responses)
        fits = fit_batch(predictors, responses, np.tile(1.0 - rows, (len(part), 1)), most)
        by_size = ((fits.predictions[:, :, rows, column] - responses[:, None, rows, column]) ** 2).sum(axis=2)
        if recipe.components != "cross-validation":
            by_size = by_size[np.arange(len(part)), size_without_folds(recipe, fits.explained) - 1, None]
        if screening:
            by_size[~fits.determined.all(axis=1)] = np.nan
        squares[part, 1:, column] = by_size
    return squares


def error_ratios(squares: Sequence[FloatArray], count: int) -> FloatArray:
    """(count, m): the cross-validated error over the baseline's, in so many permutations.

    `squares` has all the `permuted_squares` of one inner fold, then those of the next. Under the
    cross-validation rule, each permutation gets the size of model that suits it best.
    """
    total = np.concatenate(squares).reshape(-1, count, *squares[0].shape[1:]).sum(axis=0)
    return np.sqrt(total[:, 1:].min(axis=1) / total[:, 0])


def undecided(screened: FloatArray, true: FloatArray) -> IntArray:
    """The permutations whose `screened` ratios leave open on which side of the `true` ones, (m,), they lie.

    That is all of them if the screening has not got the true order's own ratios right.
    """
    trusted = (np.abs(screened[0] - true) < _NEAR / 10).all()
    return 1 + np.flatnonzero(~(trusted & (np.abs(screened[1:] - true) > _NEAR).all(axis=1)))


def p_value(ratios: FloatArray) -> FloatArray:
    """From (1 + permutation, ...), where the true order comes first."""
    return (ratios <= ratios[0] * (1 + 1e-9)).mean(axis=0)
