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
    distinct, _, failing, at_risk = _life_table(times, events)
    return distinct, np.cumprod((at_risk - failing) / at_risk, dtype=float)


def log_rank_scores(times: FloatArray, events: FloatArray, sites: NDArray[Any]) -> FloatArray:
    """Each subject's events less those expected from its site's Nelson-Aalen hazard over its follow-up."""
    scores = np.empty(len(times))
    for site in np.unique(sites):
        own = sites == site
        _, place, failing, at_risk = _life_table(times[own], events[own])
        scores[own] = events[own] - np.cumsum(failing / at_risk)[place]
    return scores


def _life_table(times: FloatArray, events: FloatArray) -> tuple[FloatArray, IntArray, FloatArray, IntArray]:
    """The distinct times, each subject's place among them, and at each the events and those at risk."""
    distinct, place, leaving = np.unique(times, return_inverse=True, return_counts=True)
    return distinct, place, np.bincount(place, events).astype(float), np.cumsum(leaving[::-1])[::-1]
