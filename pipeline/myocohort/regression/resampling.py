"""Leave-one-out and the bootstrap of an `NPLS`, batched. Neither changes the model given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from myocohort.arrays import FloatArray
from myocohort.regression import draws
from myocohort.regression.batched import Fits, Predictors, fit_batch
from myocohort.regression.estimator import NPLS
from myocohort.regression.rank_one import outer


@dataclass(frozen=True)
class Bootstrap:
    """`weights` has a (resample, dim, F) array for each mode, with the signs of the fit to all subjects;
    they are zero for a component that a resample has too few different subjects to determine.
    `coef` is (resample, M, *dims), on the raw X, and `counts` (resample, subject) says who was drawn."""

    weights: list[FloatArray]
    coef: FloatArray
    counts: FloatArray

    def intervals(self, level: float = 0.95) -> list[FloatArray]:
        """For each mode, the percentile interval of its weights: (dim, F, 2)."""
        return [draws.percentile_interval(each, level) for each in self.weights]


def leave_one_out(model: NPLS, X: ArrayLike, y: ArrayLike, *, batch: int = 100) -> FloatArray:
    """Each subject's prediction by the model fitted to all the others.

    Parameters
    ----------
    model
        An `NPLS`. Only its settings are used, and it is not changed.
    X, y
        (subject, *dims), and (subject,) or (subject, response).
    batch
        How many fits advance together. It changes only speed and memory.

    Returns
    -------
    numpy.ndarray
        Shaped like y.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 12, 17, 29))
    >>> age = np.linspace(20, 80, 30)
    >>> held_out = myocohort.leave_one_out(myocohort.NPLS(2), X, age)
    """
    problem = _Problem(model, X, y)
    predicted = np.empty(problem.responses.shape)
    for numbers in draws.batches(range(problem.subjects), batch):
        counts = (np.array(numbers)[:, None] != np.arange(problem.subjects)).astype(float)
        predicted[numbers] = problem.fit(counts).predictions[np.arange(len(numbers)), -1, numbers]
    return predicted.reshape(problem.y_shape)


def bootstrap(
    model: NPLS, X: ArrayLike, y: ArrayLike, *, resamples: int = 1000, seed: int = 0, batch: int = 100
) -> Bootstrap:
    """The model fitted again to subjects drawn with replacement, scaling and centring included.

    Parameters
    ----------
    model, X, y, batch
        As for `leave_one_out`.
    resamples, seed
        How many cohorts are drawn, and the seed from which they follow.

    Returns
    -------
    Bootstrap
        `weights` has a (resample, dim, component) array for each mode, and `coef` is (resample, response,
        *dims). `intervals(level=0.95)` gives each mode's percentile intervals, as (dim, component, 2).

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 12, 17, 29))
    >>> age = np.linspace(20, 80, 30)
    >>> affine, region, time = myocohort.bootstrap(myocohort.NPLS(2), X, age, resamples=100).intervals()
    """
    problem = _Problem(model, X, y)
    if resamples < 1:
        raise ValueError(f"There must be at least one resample, not {resamples}.")
    whole = problem.fit(np.ones((1, problem.subjects)))
    counts, weights, coef = [], [], []
    for numbers in draws.batches(range(resamples), batch):
        counts.append(draws.bootstrap_counts(problem.predictors.sites, seed, numbers))
        fits = problem.fit(counts[-1])
        weights.append([each.mT for each in fits.weights_like(whole.weights)])
        first, *others = fits.weights
        *leading, last = fits.inner[:, -1], first * fits.preprocessed.multiplier[:, None], *others
        coef.append((outer(leading).mT @ last).reshape(len(numbers), -1, *problem.predictors.dims))
    modes = [np.concatenate(each) for each in zip(*weights, strict=True)]
    return Bootstrap(modes, np.concatenate(coef), np.concatenate(counts))


class _Problem:
    def __init__(self, model: NPLS, X: ArrayLike, y: ArrayLike) -> None:
        if not isinstance(model, NPLS):
            raise TypeError(f"The model must be an NPLS, not a {type(model).__name__}.")
        tensor, given, self._starts = clone(model).checked(X, y)
        self.subjects, self.y_shape, self._components = len(tensor), given.shape, model.n_components
        self.predictors = Predictors(tensor, scale=model.scale)
        self.responses = given.reshape(len(tensor), -1)

    def fit(self, counts: FloatArray) -> Fits:
        return fit_batch(self.predictors, self.responses, counts, self._components, self._starts)
