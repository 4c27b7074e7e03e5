"""The model of all of a group's subjects, its restarts, and the bootstrap of its weights."""

from dataclasses import asdict

import numpy as np

from myocohort.arrays import FloatArray, Values
from myocohort.regression import draws
from myocohort.regression.analysis.cohort import Cohort
from myocohort.regression.analysis.validation import choose_components, rms
from myocohort.regression.batched import Starts, fit_batch
from myocohort.regression.linear_model import explained_tensor, linear_model
from myocohort.regression.rank_one import at_the_best
from myocohort.regression.recipe import Recipe
from myocohort.regression.variants import TERMS, stack, weights_per_component


def final_model(tensor: FloatArray, cohort: Cohort, recipe: Recipe) -> tuple[Values, list[FloatArray]]:
    """Its variables, and for `bootstrapped_weights` each mode's weights in the chosen components."""
    aligned, dims = cohort.aligned(tensor, cohort.everyone), tensor.shape[1:]
    starts, counts = Starts(recipe.restarts, recipe.seed), np.ones((1, len(cohort)))
    predictors = cohort.predictors(aligned, recipe)
    fits = fit_batch(predictors, cohort.responses, counts, cohort.largest_model(recipe), starts)
    size = choose_components(tensor, cohort, recipe, cohort.everyone, fits.explained[0])
    equation = linear_model(fits, stack(aligned, recipe.variant), cohort.responses, size)
    found = asdict(equation)
    for name in ("coefficient", "site_coefficient"):
        found[name] = found[name].reshape(*found[name].shape[:-1], *dims, -1)
    found |= _by_mode([each[0] for each in fits.weights], recipe, dims)
    found |= {
        name: values for name, values in asdict(cohort.correction(tensor)).items() if name.startswith("size")
    }
    if recipe.restarts:
        found["restart_agreement"] = at_the_best(fits.reached[0])[:, 1:].mean(axis=1)

    adjustment = fits.preprocessed.adjustment
    fitted = adjustment.residuals(fits.predictions[:, size - 1])[0]
    slope = np.linalg.pinv(fitted, rcond=1e-10) @ aligned.reshape(len(cohort), -1)
    if len(TERMS[recipe.variant]) == 1:
        # Harmonisation rescales what the model sees; without it this factor is the identity.
        slope = np.linalg.pinv(slope @ equation.coefficient.T, rcond=1e-10) @ slope
    found |= {
        "components": size,
        "parameters": size * weights_per_component(dims, recipe.variant),
        "explained_motion": explained_tensor(fits),
        "explained_response": fits.explained[0],
        "training_error": rms(fits.predictions[0] - cohort.responses),
        "score": fits.scores[0].T,
        "model_slope": slope.reshape(-1, *dims),
    }
    return found, [each[0, :size] for each in fits.weights]


def restarted(tensor: FloatArray, cohort: Cohort, recipe: Recipe, numbers: range) -> FloatArray:
    """(restart, component): the explained variance of whole fits that have only a random start."""
    predictors, explained = cohort.predictors(cohort.aligned(tensor, cohort.everyone), recipe), []
    for part in draws.batches(numbers, recipe.batch):
        starts = Starts(seed=recipe.seed, numbers=tuple(part))
        counts, size = np.ones((len(part), len(cohort))), cohort.largest_model(recipe)
        explained.append(fit_batch(predictors, cohort.responses, counts, size, starts).explained)
    return np.concatenate(explained)


def bootstrapped_weights(
    tensor: FloatArray, cohort: Cohort, recipe: Recipe, numbers: range, reference: list[FloatArray]
) -> dict[str, FloatArray]:
    """Each mode's weights in each resample, with the signs and the size of `reference`.

    Scaling and harmonisation are learnt again. The time axis is kept, so that frames can be compared.
    """
    predictors, found = cohort.predictors(cohort.aligned(tensor, cohort.everyone), recipe), []
    for part in draws.batches(numbers, recipe.batch):
        counts = draws.bootstrap_counts(cohort.strata, recipe.seed, part)
        fits = fit_batch(predictors, cohort.responses, counts, len(reference[0]))
        found.append(fits.weights_like(reference))
    return _by_mode([np.concatenate(mode) for mode in zip(*found, strict=True)], recipe, tensor.shape[1:])


def _by_mode(weights: list[FloatArray], recipe: Recipe, dims: tuple[int, ...]) -> dict[str, FloatArray]:
    """Only a variant with nonlinear terms has the fourth mode."""
    if recipe.variant == "unfolded":
        return {"unfolded_weight": weights[0].reshape(*weights[0].shape[:-1], *dims)}
    return dict(zip(("affine_weight", "region_weight", "time_weight", "term_weight"), weights, strict=False))
