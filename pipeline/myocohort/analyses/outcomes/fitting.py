"""The tasks: one outcome against one measure, and against one kind of map."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.outcomes.roster import OutcomeRoster
from myocohort.analyses.quantities import Quantity, strata, with_routes
from myocohort.arrays import FloatArray, Values
from myocohort.seeds import generator
from myocohort.statistics.comparison import NO_VALUES, TESTED
from myocohort.statistics.contrast import NotComparable
from myocohort.statistics.discrimination import held_out_scores, roc
from myocohort.statistics.outcome_maps import OutcomeMaps, correlate
from myocohort.statistics.outcome_models import associate
from myocohort.statistics.permutation import shuffle_keys
from myocohort.statistics.survival import tertiles


@dataclass(frozen=True)
class MeasureFit:
    """`numbers` are by the names of the store's variables. `tertile` is (subject of the roster)."""

    verdict: str
    numbers: Values
    tertile: NDArray[Any] | None = None


def fit_measure(roster: OutcomeRoster, values: FloatArray, routes: NDArray[Any], seed: int) -> MeasureFit:
    """`values` and `routes` are (subject of the roster)."""
    if not (known := np.isfinite(values)).any():
        return MeasureFit(NO_VALUES, {"n": 0})
    measure, outcome, covariates = values[known], roster.outcome[known], roster.covariates[known]
    sites = strata(roster.sites[known], routes[known])
    numbers: dict[str, float | FloatArray] = {"n": len(measure)}
    if outcome.model != "linear":
        numbers["events"] = outcome.values.sum()
    try:
        numbers |= asdict(associate(measure, outcome, sites, covariates))
    except NotComparable as reason:
        return MeasureFit(with_routes(str(reason), routes[known]), numbers)
    if outcome.model == "cox":
        tertile = np.full(len(values), -1)
        tertile[known] = tertiles(measure, sites)
        return MeasureFit(TESTED, numbers, tertile)
    if outcome.model == "logistic":
        case = outcome.values == 1
        whole, without = (
            roc(held_out_scores(predictors, case, sites, generator(seed, "outcome folds")), case, sites)
            for predictors in (np.c_[measure, covariates], covariates)
        )
        numbers |= {"auc": whole[0], "sensitivity": whole[1], "baseline_auc": without[0]}
    return MeasureFit(TESTED, numbers)


def fit_maps(roster: OutcomeRoster, quantity: Quantity, seed: int, shuffles: int) -> OutcomeMaps | None:
    """None where there can be no test."""
    if not len(roster.rows):
        return None
    maps = quantity.read(roster.rows)
    rows = np.flatnonzero(maps.present)
    sites = strata(roster.sites[rows], maps.routes[rows])
    keys = shuffle_keys(seed, shuffles, len(maps.values), rows)
    try:
        return correlate(
            maps.values[rows], maps.starts, roster.outcome[rows], sites, roster.covariates[rows], keys
        )
    except NotComparable:
        return None
