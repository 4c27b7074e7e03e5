"""Folds, bootstraps and permutations. Each follows from the seed and its number, never from a response."""

from collections.abc import Iterable

import numpy as np

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.seeds import generator


def batches(numbers: range, size: int) -> list[range]:
    if size < 1:
        raise ValueError(f"A batch must be at least 1, not {size}.")
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def folds(strata: IntArray, among: BoolArray, count: int, seed: int, purpose: str) -> BoolArray:
    """(fold, subject): who is held out. Those `among` are shuffled and dealt in turn, stratum by stratum."""
    order = generator(seed, "folds", purpose).permutation(np.flatnonzero(among))
    order = order[np.argsort(strata[order], kind="stable")]
    count = min(count, len(order))
    held_out = np.zeros((count, len(strata)), dtype=bool)
    held_out[np.arange(len(order)) % count, order] = True
    return held_out


def bootstrap_counts(strata: IntArray, seed: int, numbers: Iterable[int]) -> FloatArray:
    """(resample, subject): how often each subject is drawn, with replacement within its stratum."""
    order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    first, size = np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes)
    drawn = (order[first + generator(seed, "bootstrap", number).integers(size)] for number in numbers)
    return np.array([np.bincount(each, minlength=len(strata)) for each in drawn], dtype=float)


def permutations(strata: IntArray, seed: int, numbers: Iterable[int]) -> IntArray:
    """(resample, subject): whose response each subject takes, within its stratum. Number 0 moves nobody."""
    places, orders = np.argsort(np.argsort(strata, kind="stable")), []
    for number in numbers:
        keys = generator(seed, "permutation", number).random(len(strata)) * (number > 0)
        orders.append(np.lexsort((keys, strata))[places])
    return np.array(orders)


def percentile_interval(resampled: FloatArray, level: float = 0.95) -> FloatArray:
    """(..., 2), from (resample, ...)."""
    return np.moveaxis(np.quantile(resampled, [(1 - level) / 2, (1 + level) / 2], axis=0), 0, -1)
