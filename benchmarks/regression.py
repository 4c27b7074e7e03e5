"""Resampling N-way PLS, against a loop over tensorly's CP_PLSR: 200 subjects, 5 components, one response.

The baseline is timed on a few resamples and scaled up. At its defaults it stops after two sweeps, short of
the optimum; ours always converges. Both do the same work otherwise: no scaling, and no restarts.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.base import clone
from tensorly.regression import CP_PLSR

from benchmarks.timing import Ratio, peak_bytes, seconds
from myocohort import NPLS, bootstrap, leave_one_out
from myocohort.arrays import FloatArray
from myocohort.regression import draws
from myocohort.regression.batched import Predictors, fit_batch

SUBJECTS, COMPONENTS, RESAMPLES = 200, 5, 200
BASELINES = {
    "its defaults (tol=1e-9, n_iter_max=100)": ({}, 10),
    "fully converged (tol=0, n_iter_max=500)": ({"tol": 0, "n_iter_max": 500}, 1),
}


def motion_like(subjects: int, noise: float, seed: int = 0) -> tuple[FloatArray, FloatArray]:
    """Eight trilinear terms whose scores follow age, and white noise of `noise` times their SD."""
    random = np.random.default_rng(seed)
    age = random.uniform(8, 60, subjects)
    scores = np.outer((age - age.mean()) / age.std(), random.uniform(0.2, 1, 8))
    scores += random.standard_normal(scores.shape)
    terms = np.einsum("fi,fj,fk->fijk", *(random.standard_normal((8, size)) for size in (12, 17, 29)))
    tensor = np.tensordot(scores, terms, axes=1)
    sd = noise * tensor.std()
    for subject in tensor:
        subject += sd * random.standard_normal(subject.shape)
    return tensor, age


def permuted_fits(model: NPLS, X: FloatArray, y: FloatArray, permutations: int) -> FloatArray:
    """(permutation, component): the share of a shuffled y that is explained, in `bootstrap`'s batches."""
    X, y, starts = clone(model).checked(X, y)
    predictors, explained = Predictors(X), []
    for numbers in draws.batches(range(1, 1 + permutations), 100):
        orders = draws.permutations(predictors.sites, 0, numbers)
        fits = fit_batch(predictors, y[orders, None], np.ones(orders.shape), model.n_components, starts)
        explained.append(fits.explained)
    return np.concatenate(explained)


def measure() -> Iterator[Ratio]:
    for label, noise in (("", 0.3), (", noise three times the signal", 3.0)):
        X, y = motion_like(SUBJECTS, noise)
        model = NPLS(COMPONENTS).fit(X, y)
        ours: dict[str, Callable[[], object]] = {
            "bootstrap": partial(bootstrap, model, X, y, resamples=RESAMPLES),
            "permutation": partial(permuted_fits, model, X, y, permutations=RESAMPLES),
            "leave-one-out": partial(leave_one_out, model, X, y),
        }
        for kind, work in ours.items():
            our_seconds, peak = seconds(work, 3), peak_bytes(work)
            for settings, (options, sample) in BASELINES.items():
                each = (
                    seconds(
                        partial(tensorly_loop, kind, X, y, COMPONENTS, options, sample), 1 if options else 3
                    )
                    / sample
                )
                yield Ratio(
                    f"N-way PLS, {kind}, {RESAMPLES} resamples{label}",
                    f"a loop over CP_PLSR, {settings}",
                    each * RESAMPLES,
                    our_seconds,
                    peak,
                    at_least=20,
                )


def tensorly_loop(
    kind: str, X: FloatArray, y: FloatArray, components: int, options: dict[str, int], count: int
) -> None:
    random, everyone = np.random.default_rng(0), np.arange(len(y))
    for number in range(count):
        model = CP_PLSR(components, **options)
        if kind == "bootstrap":
            drawn = random.choice(everyone, len(y))
            model.fit(X[drawn], y[drawn])
        elif kind == "permutation":
            model.fit(X, random.permutation(y))
        else:
            model.fit(X[everyone != number], y[everyone != number])
            model.predict(X[number : number + 1])
