"""Errors from subjects that a model has never seen, and the choice of components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.regression import draws
from myocohort.regression.analysis.cohort import Cohort
from myocohort.regression.batched import fit_batch
from myocohort.regression.recipe import Recipe

MOST_FOR_LEAVE_ONE_OUT = 60
ENOUGH_VARIANCE = 0.98
_OUTER_FOLDS = 10


@dataclass(frozen=True)
class Fold:
    """The model without the subjects `rows`: its `predictions` (component, row, m) of them, the share that
    it `explained` (component,) of the others, and the `size` that the recipe's rule chose."""

    rows: BoolArray
    predictions: FloatArray
    explained: FloatArray
    size: int


@dataclass(frozen=True)
class HeldOut:
    """Each subject's predictions when it was held out, NaN if it never was: by the model of the size that
    was chosen without it, (subject, m), and of every size, (component, subject, m)."""

    predicted: FloatArray
    by_size: FloatArray
    chosen: FloatArray
    baseline: FloatArray
    overall_mean: FloatArray

    def errors(self, cohort: Cohort) -> dict[str, FloatArray]:
        return {
            "error": rms(self.predicted - cohort.responses),
            "baseline_error": rms(self.baseline - cohort.responses),
            "mean_error": rms(self.overall_mean - cohort.responses),
            "test_error": rms(self.by_size - cohort.responses),
        }


def rms(errors: FloatArray) -> FloatArray:
    """Over the subjects of (..., subject, m)."""
    return np.sqrt(np.mean(errors**2, axis=-2))


def outer_folds(cohort: Cohort, recipe: Recipe) -> BoolArray:
    """(fold, subject): who is held out."""
    count = recipe.folds or (len(cohort) if len(cohort) <= MOST_FOR_LEAVE_ONE_OUT else _OUTER_FOLDS)
    return draws.folds(cohort.strata, cohort.everyone, count, recipe.seed, "outer")


def inner_folds(cohort: Cohort, recipe: Recipe, among: BoolArray) -> BoolArray:
    return draws.folds(cohort.strata, among, recipe.inner_folds, recipe.seed, "inner")


def hold_out(tensor: FloatArray, cohort: Cohort, recipe: Recipe, rows: BoolArray) -> Fold:
    predictions, explained = _fit(tensor, cohort, recipe, ~rows)
    size = choose_components(tensor, cohort, recipe, ~rows, explained)
    return Fold(rows, predictions[:, rows], explained, size)


def gather(cohort: Cohort, recipe: Recipe, folds: Sequence[Fold]) -> HeldOut:
    shape = cohort.responses.shape
    predicted, baseline, overall = np.full((3, *shape), np.nan)
    by_size, chosen = np.full((cohort.largest_model(recipe), *shape), np.nan), np.full(len(cohort), np.nan)
    for fold in folds:
        rows = fold.rows
        by_size[:, rows], predicted[rows] = fold.predictions, fold.predictions[fold.size - 1]
        baseline[rows] = cohort.adjustment(~rows).fitted(cohort.responses[None])[0, rows]
        overall[rows], chosen[rows] = cohort.responses[~rows].mean(axis=0), fold.size
    return HeldOut(predicted, by_size, chosen, baseline, overall)


def choose_components(
    tensor: FloatArray, cohort: Cohort, recipe: Recipe, training: BoolArray, explained: FloatArray
) -> int:
    """By the recipe's rule, from the `training` subjects alone. `explained` is that of the fit to them."""
    if recipe.components != "cross-validation":
        return int(size_without_folds(recipe, explained))
    errors = np.zeros((len(explained), *cohort.responses.shape))
    for rows in inner_folds(cohort, recipe, training):
        errors[:, rows] = _fit(tensor, cohort, recipe, training & ~rows)[0][:, rows] - cohort.responses[rows]
    variance = cohort.responses[training].var(axis=0)
    return within_one_standard_error(
        (errors[:, training] ** 2 / np.where(variance > 0, variance, 1)).mean(axis=2)
    )


def within_one_standard_error(losses: FloatArray) -> int:
    """The fewest components whose mean loss is that near the least. `losses` is (component, subject)."""
    means = losses.mean(axis=1)
    margin = losses[means.argmin()].std(ddof=1) / np.sqrt(losses.shape[1])
    return int(np.argmax(means <= means.min() + margin)) + 1


def size_without_folds(recipe: Recipe, explained: FloatArray) -> IntArray:
    most = explained.shape[-1]
    if recipe.components == "variance":
        return np.minimum((explained < ENOUGH_VARIANCE).sum(axis=-1) + 1, most)
    return np.full(explained.shape[:-1], most)


def _fit(
    tensor: FloatArray, cohort: Cohort, recipe: Recipe, training: BoolArray
) -> tuple[FloatArray, FloatArray]:
    predictors = cohort.predictors(cohort.aligned(tensor, training), recipe)
    fits = fit_batch(predictors, cohort.responses, training[None].astype(float), cohort.largest_model(recipe))
    return fits.predictions[0], fits.explained[0]
