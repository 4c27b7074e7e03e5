"""Times to an event, without a model: curves of survival and of incidence, thirds, and log-rank scores."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from myocohort.arrays import BoolArray, FloatArray, IntArray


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


def cumulative_incidence(
    times: FloatArray, events: FloatArray, competing: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Each distinct time, and Aalen and Johansen's share that has had the event by then.

    Someone with a `competing` event can no longer have it, where one less Kaplan-Meier assumes that they can.
    """
    distinct, free = kaplan_meier(times, 1.0 * ((events == 1) | competing))
    place = np.searchsorted(distinct, times)
    at_risk = np.cumsum(np.bincount(place)[::-1])[::-1]
    return distinct, np.cumsum(np.r_[1, free[:-1]] * np.bincount(place, events) / at_risk)


def log_rank_scores(times: FloatArray, events: FloatArray, sites: NDArray[Any]) -> FloatArray:
    """Each subject's events less those expected from its site's Nelson-Aalen hazard over its follow-up."""
    scores = np.empty(len(times))
    for site in np.unique(sites):
        own = sites == site
        _, place, leaving = np.unique(times[own], return_inverse=True, return_counts=True)
        hazard = np.bincount(place, events[own]) / np.cumsum(leaving[::-1])[::-1]
        scores[own] = events[own] - np.cumsum(hazard)[place]
    return scores
