"""One measure against an event, within sites and adjusted for covariates: logistic or Cox regression."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.special import chdtrc

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.statistics.contrast import Contrast, NotComparable, covariate_basis, within_sites

FEWEST_EVENTS = 5
EVENTS_PER_TERM = 3
"""For the measure and for each covariate; a covariate of text has a term for each value but one."""

SEPARATION = "separation: the measure, with the covariates, foretells the outcome with next to no error"

# An interval that reaches past this ratio for one SD is all but one of separation, where Wald's test fails.
_LARGEST_RATIO = 1000
# A term for each site inflates an odds ratio's logarithm by about one part in the sites' mean size.
_SMALL_SITE, _FEW_SITES = 30, 3
_LARGEST_BLOCK = 40


@dataclass(frozen=True)
class Outcome:
    """`values` is (subject): 1 for an event and 0 for none. For a Cox model, `times` is (subject), to the
    event or to the end of follow-up."""

    model: Literal["logistic", "cox"]
    values: FloatArray
    times: FloatArray

    def __getitem__(self, rows: BoolArray | IntArray) -> "Outcome":
        return Outcome(self.model, self.values[rows], self.times[rows])


@dataclass(frozen=True)
class Association:
    """The logarithm of an odds ratio or a hazard ratio for one SD of the measure, and its standard error.

    It rests on the subjects who are `informative`. `hazards_p` is from the test that a hazard ratio stays the
    same over time.
    """

    logarithm: float
    error: float
    informative: BoolArray
    hazards_p: float = np.nan


def associate(
    measure: FloatArray, outcome: Outcome, sites: NDArray[Any], covariates: FloatArray
) -> Association:
    """`measure` is (subject) and `covariates` (subject, k), without NaN. Raises NotComparable."""
    Contrast.along(measure, sites, covariates, "the measure")
    rows = informative(outcome, sites, covariates)
    outcome, site = outcome[rows], np.unique(sites[rows], return_inverse=True)[1]
    Contrast.along(measure[rows], site, covariates[rows], "the measure")
    basis = covariate_basis(site, covariates[rows]) * np.sqrt(len(site))
    design = np.c_[within_sites(measure[rows, None] / measure.std(ddof=1), site), basis]
    if _rarer(outcome) < (needed := EVENTS_PER_TERM * design.shape[1]):
        raise NotComparable(f"{_too_few(outcome)}, where these covariates need {needed}")
    # What these warn of is separation, which is looked for in the result.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        model = _model(design, outcome, site)
        fit = _maximum(model, warm=False) or _maximum(model, warm=True)
        if fit is None or abs(fit.params[0]) + 1.96 * fit.bse[0] > np.log(_LARGEST_RATIO):
            raise NotComparable(SEPARATION)
        if outcome.model == "logistic":
            return Association(fit.params[0], fit.bse[0], rows)
        died = outcome.values == 1
        steady = _proportional(fit.schoenfeld_residuals[died], outcome.times[died], fit.cov_params())
        return Association(fit.params[0], fit.bse[0], rows, steady)


def informative(outcome: Outcome, sites: NDArray[Any], covariates: FloatArray) -> BoolArray:
    """Who says anything about a measure. Raises NotComparable if too few do.

    A site or a category without any event has an infinite coefficient, and the fit tends to that without it.
    """
    rows = np.ones(len(sites), bool)
    if outcome.model != "cox" and len(np.unique(outcome.values)) == 1:
        raise NotComparable("the outcome is the same in every subject")
    if _rarer(outcome) < FEWEST_EVENTS:
        raise NotComparable(f"{_too_few(outcome)}, where a model needs {FEWEST_EVENTS}")
    categories = [("the covariates", column) for column in covariates.T if len(np.unique(column)) == 2]
    while True:
        before = rows.sum()
        for name, column in [("site", sites), *categories]:
            for value in np.unique(column[rows]):
                if not _rarer(outcome[rows & (column == value)]):
                    rows &= column != value
            if _rarer(outcome[rows]) < FEWEST_EVENTS:
                raise NotComparable(f"the outcome cannot be told apart from {name}")
        if rows.sum() == before:
            return rows


def _rarer(outcome: Outcome) -> int:
    """The events; in a logistic model, the subjects without one where they are fewer."""
    events = int(outcome.values.sum())
    return min(events, len(outcome.values) - events) if outcome.model == "logistic" else events


def _too_few(outcome: Outcome) -> str:
    rarer = _rarer(outcome)
    return f"too few {'events' if rarer == outcome.values.sum() else 'subjects without the event'}: {rarer}"


def _model(design: FloatArray, outcome: Outcome, site: IntArray) -> Any:
    from statsmodels.api import ConditionalLogit, Logit, PHReg

    if outcome.model == "cox":
        return PHReg(outcome.times, design, outcome.values, strata=site, ties="efron")
    sizes = np.bincount(site)
    if len(sizes) <= _FEW_SITES or sizes.mean() >= _SMALL_SITE:
        return Logit(outcome.values, np.c_[design, site[:, None] == np.arange(len(sizes))])
    # The conditional likelihood is too slow for a large site, whose cases and controls are dealt to blocks.
    turn, blocks = np.lexsort((outcome.values, site)).argsort(), -(-sizes // _LARGEST_BLOCK)
    return ConditionalLogit(outcome.values, design, groups=site * blocks.max() + turn % blocks[site])


def _maximum(model: Any, warm: bool) -> Any:
    """The fit by Newton's method; None if it finds no maximum. It can overshoot, unless the start is `warm`.

    Under separation there is none: the steps do not shrink, or the errors become absurd.
    """
    try:
        start = model.fit(method="bfgs", disp=False).params if warm else None
        fit = model.fit(start_params=start, method="newton", disp=False, maxiter=30)
        step = fit.cov_params() @ model.score(fit.params)
    except (np.linalg.LinAlgError, ValueError):
        return None
    return fit if np.abs(step).max() < 1e-5 and 1e-4 < fit.bse.min() <= fit.bse.max() < 1e3 else None


def _proportional(residuals: FloatArray, times: FloatArray, covariance: FloatArray) -> float:
    """Grambsch and Therneau's (1994) test for a trend of the first coefficient with the rank of time."""
    ranks = scipy.stats.rankdata(times) - (len(times) + 1) / 2
    if not ranks.any():
        return np.nan
    trend = ranks @ (residuals @ covariance[0])
    return float(chdtrc(1, len(times) * trend**2 / (covariance[0, 0] * ranks @ ranks)))
