"""Times to an event, without a model: Kaplan-Meier curves, the thirds they are drawn for, log-rank scores."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from myocohort.arrays import FloatArray, IntArray


def tertiles(values: FloatArray, sites: NDArray[Any]) -> IntArray:
    """Each subject's third within its own site, from 1, the lowest, to 3. Equal values share one."""
    third = np.empty(len(values), np.int64)
    for site in np.unique(sites):
        own = sites == site
        third[own] = 1 + 3 * (scipy.stats.rankdata(values[own]) - 0.5) // own.sum()
    return third


def kaplan_meier(times: FloatArray, events: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each distinct time, and the share that is free of the event just after it."""
    curve = scipy.stats.ecdf(scipy.stats.CensoredData.right_censored(times, events == 0)).sf
    return curve.quantiles, curve.probabilities


def log_rank_scores(times: FloatArray, events: FloatArray, sites: NDArray[Any]) -> FloatArray:
    """Each subject's events less those expected from its site's Nelson-Aalen hazard over its follow-up."""
    scores = np.empty(len(times))
    for site in np.unique(sites):
        own = sites == site
        _, place, leaving = np.unique(times[own], return_inverse=True, return_counts=True)
        hazard = np.bincount(place, events[own]) / np.cumsum(leaving[::-1])[::-1]
        scores[own] = events[own] - np.cumsum(hazard)[place]
    return scores
