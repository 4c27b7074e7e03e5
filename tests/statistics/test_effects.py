from functools import partial

import numpy as np
import pytest
from scipy import stats
from statsmodels.datasets import stackloss
from statsmodels.stats.oneway import anova_oneway

from myocohort.statistics.effects import Sample, fit
from myocohort.statistics.heterogeneity import heterogeneity_p
from myocohort.statistics.permutation import corrected, shuffle_keys
from myocohort.statistics.strata import without_route_offsets


def fitted(method, values, column=1.0, sites=0, covariates=None, **more):
    values = np.reshape(values, (len(values), -1)).astype(float)
    column, sites = (np.broadcast_to(each, len(values)) for each in (1.0 * column, sites))
    sample = Sample(column, sites, values[:, :0] if covariates is None else covariates, 0 * column)
    return fit(method, values, np.zeros(values.shape, int), sample, **more)


def first(*arguments, **more):
    return {name: each[0] for name, each in fitted(*arguments, **more).columns.items()}


def test_the_paired_change_is_students():
    """Hours of sleep gained (Student, Biometrika 1908;6:1): 1.58, with t = 4.06 on 9 degrees of freedom."""
    found = first("change", [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4])
    assert [found[name] for name in ("estimate", "low", "high")] == pytest.approx(
        (1.58, 0.7001, 2.4599), abs=1e-4
    )
    assert found["p"] == pytest.approx(0.002833, abs=1e-6)


ROW = np.arange(40)


@pytest.mark.parametrize(
    ("method", "values", "more", "reason"),
    [
        ("change", [1, 2], {}, "too few"),
        ("change", [0, 0, 0], {}, "do not vary"),
        ("change", [2, 2, 2, 2], {}, "do not vary"),
        ("change", [np.nan] * 3, {}, "no subject"),
        ("slope", np.sin(ROW), {"column": ROW == 0}, "a single subject"),
        ("outcome", ROW, {"column": 0 * ROW}, "outcome is the same"),
        ("outcome", 0 * ROW + 0.1, {"column": ROW}, "measure is the same"),
        ("outcome", np.sin(ROW), {"column": ROW // 20, "sites": ROW // 20}, "cannot be told apart from site"),
        ("outcome", ROW, {"column": np.sin(ROW), "covariates": 2.0 * ROW[:, None]}, "from the covariates"),
    ],
)
def test_what_cannot_be_estimated_gives_a_reason_and_no_number(method, values, more, reason):
    found = first(method, values, **more)
    assert reason in found["verdict"]
    assert np.isnan([found["estimate"], found["p"]]).all()


def test_the_slope_within_persons_is_blind_to_that_between_them():
    random = np.random.default_rng(0)
    people, born = random.integers(0, 40, 120), random.uniform(20, 70, 40)
    ages = born[people] + random.uniform(0, 8, 120)
    values = 0.5 * ages - 2 * born[people] + random.normal(size=120)
    found = first("slope within", values, ages, people)
    assert found["estimate"] == pytest.approx(np.linalg.lstsq(np.c_[ages, np.eye(40)[people]], values)[0][0])
    assert 0.3 < found["low"] < 0.5 < found["high"] < 0.7


def test_an_outcome_of_numbers_gives_brownlees_slope_whatever_a_lone_subject_has():
    data = np.r_[stackloss.load_pandas().data.values, [[500, 60, 20, 80]]]
    found = first("outcome", data[:, 1], data[:, 0], np.arange(22) // 21, data[:, 2:])
    assert found["estimate"] / found["sd"] == pytest.approx(0.7156, abs=1e-4)
    assert found["n_informative"] == 21


def test_a_correlation_is_pearsons():
    x, y = np.random.default_rng(0).normal(size=(2, 40))
    assert first("correlation", x + y, y)["estimate"] == pytest.approx(stats.pearsonr(x + y, y).statistic)


def test_four_subjects_with_three_times_the_sd_raise_no_more_alarms_than_they_should():
    group, alarms = ROW < 4, []
    for seed in range(400):
        random = np.random.default_rng(seed)
        values = (random.normal(size=(40, 30)) + random.normal(size=(40, 1))) * np.where(group, 3, 1)[:, None]
        fits = fitted("difference", values, group, keys=partial(shuffle_keys, seed, 39, 40))
        tests = (fits.columns[name] for name in ("p", "t", "freedom", "few"))
        alarms.append(corrected(*tests, np.arange(30), fits.maxima).min() <= 0.05)
    assert np.mean(alarms) <= 0.07


def test_the_test_between_sites_is_welchs_analysis_of_variance():
    sites = [np.random.default_rng(n).normal(n / 10, n / 4, n) for n in (5, 9, 14)]
    numbers = np.array(
        [(each.mean(), stats.sem(each), 2 * (len(each) - 1)) for each in sites] + [[np.nan] * 3]
    )
    assert heterogeneity_p(*numbers.T) == pytest.approx(anova_oneway(sites, use_var="unequal").pvalue)
    assert heterogeneity_p(np.array([0, 5.0]), np.array([3, 4.0]), np.full(2, np.inf)) == pytest.approx(
        0.3173, abs=1e-4
    )
    assert np.isnan(heterogeneity_p(*numbers[2:].T))


def test_means_are_rid_of_the_route_but_not_of_the_group():
    groups, routes = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 0, 1, 1])
    assert without_route_offsets(10.0 * groups + 4 * routes, routes, groups) == pytest.approx(10 * groups + 2)
    assert without_route_offsets(10.0 * groups, groups, groups) == pytest.approx(10 * groups)
