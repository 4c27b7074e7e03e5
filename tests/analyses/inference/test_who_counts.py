"""Nobody drops out of a test in silence, and sites that disagree are seen to."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from myocohort.cohort.question import Question, Term
from tests.analyses.inference.cohorts import PAIR, answered

ROW = np.arange(30)
GROUP = np.where(ROW < 15, "patient", "control")
VALUES = np.random.default_rng(0).normal(size=30)


def one(*arguments, **columns):
    return answered(*arguments, **{"group": GROUP} | columns).iloc[0]


def test_a_lone_corrected_subject_counts_like_any_other():
    row = one(VALUES, routes=np.where(ROW == 0, "corrected", "tracked"))
    assert row.estimate == pytest.approx(VALUES[:15].mean() - VALUES[15:].mean())
    assert (row.n, row.n_informative) == (30, 30)
    assert "route" not in row.adjustment
    assert row.note.startswith("1 subject")


def test_several_corrected_patients_count_but_their_offset_is_no_finding():
    routes = np.where(ROW < 6, "corrected", "tracked")
    plain, offset = (one(VALUES + by * (ROW < 6), routes=routes) for by in (0, 3))
    # Together they weigh as 6/7 of a subject, beside the other nine patients.
    assert offset.estimate - plain.estimate == pytest.approx(3 * (6 / 7) / (9 + 6 / 7))
    assert offset.low < 0 < offset.high
    assert offset.note.startswith("6 subjects")


def test_a_route_that_both_groups_have_is_adjusted_for():
    corrected = np.isin(ROW, [0, 1, 2, 3, 29])
    plain, offset = (one(VALUES + by * corrected, routes=corrected) for by in (0, 3))
    assert offset.estimate == pytest.approx(plain.estimate)
    assert "route of measurement" in offset.adjustment


def test_where_route_is_group_there_is_no_test_and_no_false():
    row = one(VALUES, routes=GROUP)
    assert "route of measurement cannot be told apart" in row.verdict
    assert np.isnan([row.estimate, row.p, row.finding]).all()


def test_a_site_with_one_group_is_counted_out_loud():
    row = one(VALUES, site=np.where(ROW < 4, "b", "a"))
    assert (row.n, row.n_informative) == (30, 26)
    assert row.note.startswith("4 subjects have no weight")


@pytest.mark.parametrize(("lacking", "n", "adjusted"), [(3, 27, True), (4, 30, False), (14, 30, False)])
def test_age_is_dropped_where_over_a_fifth_of_a_group_lacks_it(lacking, n, adjusted):
    row = one(VALUES, age=np.where(30 - lacking <= ROW, np.nan, 40 + ROW % 7))
    assert (row.n, "age" in row.adjustment) == (n, adjusted)
    assert str(lacking) in row.note
    assert "age" in row.note


def test_a_named_covariate_that_one_control_has_gives_no_test():
    row = one(VALUES, replace(PAIR, adjust_for=["age"]), age=np.where(ROW > 15, np.nan, 40 + ROW % 7))
    assert row.verdict.startswith("too few")
    assert row.note.startswith("14 subjects")


def test_a_covariate_that_nobody_has_gives_no_test():
    row = one(VALUES, Question("size", Term("bsa"), ["age"]), bsa=1.0 + ROW)
    assert (row.n, np.isnan(row.finding)) == (0, True)


def test_each_site_has_its_own_effect_and_their_difference_a_test():
    site = np.where(ROW % 2, "a", "b")
    values = VALUES + 4 * (site == "a") * (ROW < 15)
    rows = answered(values, group=GROUP, site=site).set_index("site")
    for name in "ab":
        own = stats.ttest_ind(
            *(values[(site == name) & (g == GROUP)] for g in ("patient", "control")), equal_var=False
        )
        assert rows.estimate[name] / own.statistic == pytest.approx(
            (rows.high[name] - rows.estimate[name]) / stats.t.ppf(0.975, 13), rel=0.01
        )
    assert rows.heterogeneity_p[""] < 0.001
    assert rows.loc[["a", "b"], ["finding", "corrected_p", "heterogeneity_p"]].isna().all(axis=None)
    assert one(VALUES, site=site).heterogeneity_p > 0.05


def test_a_sites_hazard_ratio_is_for_the_sd_of_the_whole_study():
    random, site = np.random.default_rng(0), np.arange(400) % 2
    values = random.normal(size=400) * (1 + 2 * site)
    death = Question("death", Term("died", "yes", time="days"), model="cox", topic="outcomes")
    days = random.exponential(np.exp(-0.5 * values))
    rows = answered(values, death, site=site.astype(str), died="yes", days=days)
    assert np.log(rows.estimate.to_numpy()) == pytest.approx(0.5 * values.std(), rel=0.25)
    assert rows.heterogeneity_p[0] > 0.05


def test_one_regression_has_one_p_value_by_either_path():
    walk = VALUES + np.random.default_rng(1).normal(size=30) * (1 + ROW / 10)
    as_outcome = one(VALUES, Question("walk", Term("walk"), topic="outcomes"), walk=walk)
    as_slope = one(walk, Question("slope", Term("measure")), measure=VALUES)
    assert as_outcome.p == pytest.approx(as_slope.p)


def test_a_visit_that_was_corrected_still_gives_a_change():
    change = Question("change", Term("visit"), model="paired", topic="visits", visit="2")
    visits = {"participant": (ROW % 15).astype(str), "scheduled_visit": np.where(ROW < 15, "1", "2")}
    row = one(VALUES, change, routes=ROW == 29, later_visit=ROW >= 15, **visits)
    assert (row.n, row.p) == pytest.approx((15, stats.ttest_rel(VALUES[15:], VALUES[:15]).pvalue))
    assert "too few" in one(VALUES, change, routes=ROW >= 15, later_visit=ROW >= 15, **visits).verdict


def test_of_those_who_are_left_out_of_a_ratio_the_events_are_counted():
    question = Question("death", Term("died", "1", time="days"), model="cox", topic="outcomes")
    days = np.where(np.isin(ROW, [0, 1, 2, 4]), np.nan, 1.0 + ROW)
    row = one(VALUES, question, died=1.0 * (ROW % 2), days=days)
    assert (row.n, row.note) == (26, "4 subjects are left out for lack of days (1 with the event)")
