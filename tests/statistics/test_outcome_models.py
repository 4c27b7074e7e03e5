"""Models of outcomes against published results, and the reasons that stand in place of a number."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm
from statsmodels.datasets import spector

from myocohort.statistics.contrast import NotComparable
from myocohort.statistics.outcome_models import Outcome, associate
from myocohort.statistics.survival import cumulative_incidence, kaplan_meier, log_rank_scores, tertiles

# Weeks in remission (Freireich et al., Blood 1963;21:699). Negative times are censored.
TREATED = [6, 6, 6, -6, 7, -9, 10, -10, -11, 13, 16, -17, -19, -20, 22, 23, -25, -32, -32, -34, -35]
PLACEBO = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]
WEEKS = np.array(TREATED + PLACEBO, float)
REMISSION = Outcome("cox", 1.0 * (WEEKS > 0), np.abs(WEEKS))


def fitted(model, measure, values, times=None, sites=None, covariates=None):
    count = len(measure)
    outcome = Outcome(model, np.asarray(values, float), np.ones(count) if times is None else times)
    sites = np.zeros(count) if sites is None else sites
    covariates = np.empty((count, 0)) if covariates is None else covariates
    found, sd = associate(1.0 * measure, outcome, sites, covariates), np.std(measure, ddof=1)
    return SimpleNamespace(
        ratios=np.exp((found.logarithm + found.error * np.array([0, -1.96, 1.96])) / sd),
        p=2 * norm.sf(abs(found.logarithm) / found.error),
        hazards_p=found.hazards_p,
    )


def per_unit(found):
    return found.ratios


def test_cox_gives_the_published_hazard_ratio_of_the_leukaemia_trial():
    """Venables and Ripley, Modern Applied Statistics with S, section 13.3, with Efron's ties."""
    found = fitted("cox", np.arange(42) >= 21, REMISSION.values, REMISSION.times)
    assert per_unit(found) == pytest.approx([4.82, 2.15, 10.8], rel=2e-3)
    assert found.hazards_p > 0.5


def test_kaplan_meier_and_log_rank_give_the_published_values():
    """Kleinbaum and Klein, Survival Analysis, chapter 2."""
    times, free = kaplan_meier(REMISSION.times[:21], REMISSION.values[:21])
    assert free[np.isin(times, [6, 10, 23])] == pytest.approx([0.8571, 0.7529, 0.4482], abs=1e-4)
    scores = log_rank_scores(REMISSION.times, REMISSION.values, np.zeros(42))
    assert scores[21:].sum() == pytest.approx(10.26, abs=0.015)


def test_logistic_gives_the_published_coefficient_of_spector_and_mazzeo():
    """Greene, Econometric Analysis: 2.826, with a standard error of 1.263."""
    data = spector.load_pandas().data
    found = fitted("logistic", data.GPA.values, data.GRADE, covariates=data[["TUCE", "PSI"]].values)
    assert np.log(per_unit(found)) == pytest.approx(2.826 + 1.263 * np.array([0, -1.96, 1.96]), abs=2e-3)


def test_matched_pairs_give_the_ratio_of_the_discordant_ones_and_not_its_square():
    exposed = np.r_[[1, 0] * 20, [0, 1] * 10, [1, 1] * 5]
    found = fitted("logistic", exposed, [1, 0] * 35, sites=np.arange(70) // 2)
    assert np.log(per_unit(found)) == pytest.approx(
        np.log(2) + 0.15**0.5 * np.array([0, -1.96, 1.96]), abs=1e-4
    )


def test_one_large_site_among_many_small_ones_is_no_obstacle():
    random, sites = np.random.default_rng(0), np.maximum(np.arange(600) // 6, 50)
    measure = random.normal(size=600)
    case = measure * np.log(2) > random.logistic(size=600)
    # The sites are alike, so ignoring them gives the same ratio, a little more precisely.
    plain, within = (per_unit(fitted("logistic", measure, case, sites=each)) for each in (None, sites))
    assert within == pytest.approx(plain, rel=0.06)


def test_those_with_a_competing_event_can_no_longer_have_the_other():
    """One has a transplant, one dies, one is censored, and the last stands for the two who remain."""
    _, share = cumulative_incidence(np.arange(1.0, 5), np.array([0, 1, 0, 1.0]), np.arange(4) == 0)
    assert share == pytest.approx([0, 0.25, 0.25, 0.75])


@pytest.mark.parametrize("model", ["logistic", "cox"])
def test_sites_that_differ_in_both_give_no_association(model):
    random, site = np.random.default_rng(0), np.arange(300) % 3
    measure, risk = random.normal(2 * site), random.normal(site - 1)
    values = {"logistic": risk > 0, "cox": np.ones(300)}[model]
    assert fitted(model, measure, values, np.exp(-risk)).p < 1e-6
    assert fitted(model, measure, values, np.exp(-risk), site).p > 0.05


def test_a_hazard_ratio_that_fades_is_noticed_and_a_steady_one_is_not():
    random = np.random.default_rng(0)
    measure, site = random.normal(size=400), np.arange(400) % 2
    steady = random.exponential(np.exp(site - measure))
    fading = np.where(steady < 0.5, steady, 0.5 + random.exponential(np.exp(site)))
    assert fitted("cox", measure, np.ones(400), steady, site).hazards_p > 0.05
    assert fitted("cox", measure, np.ones(400), fading, site).hazards_p < 1e-4


@pytest.mark.parametrize("model", ["logistic", "cox"])
def test_a_category_without_events_changes_nothing(model):
    random = np.random.default_rng(1)
    measure, times, rare = random.normal(size=80), random.random(80), np.arange(80) >= 70
    events = (random.normal(measure) > 0) & ~rare
    whole = fitted(model, measure, events, times, covariates=1.0 * np.c_[rare, ~rare])
    assert per_unit(whole) == pytest.approx(per_unit(fitted(model, measure[:70], events[:70], times[:70])))


ROW = np.arange(40)


@pytest.mark.parametrize(
    ("model", "measure", "values", "more", "reason"),
    [
        ("logistic", ROW, ROW > 20, {}, "separation"),
        ("logistic", np.minimum(ROW, 20), (ROW > 20) & (ROW % 2 == 0), {}, "separation"),
        ("cox", ROW, ROW % 2, {"times": 1.0 + ROW}, "separation"),
        ("cox", ROW, ROW % 15 == 0, {}, "too few events: 3"),
        ("logistic", ROW, ROW % 15 != 0, {}, "without the event: 3"),
        ("logistic", ROW, ROW % 7 == 0, {"covariates": np.c_[np.sin(ROW), np.cos(ROW)]}, "need 9"),
        ("cox", ROW + 1.2 * (ROW % 2), 1 + 0 * ROW, {"times": 1.0 + ROW}, "separation"),
        ("logistic", np.sin(ROW), ROW // 20, {"sites": ROW // 20}, "outcome cannot be told apart from site"),
        ("logistic", ROW[:0], ROW[:0], {}, "too few subjects"),
    ],
)
def test_what_cannot_be_estimated_gives_a_reason(model, measure, values, more, reason):
    with pytest.raises(NotComparable, match=reason):
        fitted(model, measure, values, **more)


def test_thirds_are_cut_within_sites():
    values, sites = np.array([3, 1, 2, 30, 10, 20, 99]), np.array([0, 0, 0, 1, 1, 1, 2])
    assert tertiles(values, sites).tolist() == [3, 1, 2, 3, 1, 2, 2]
