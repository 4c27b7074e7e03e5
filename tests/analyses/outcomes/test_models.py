"""From a study file's outcomes to the exported tables, against statsmodels on the plain table."""

import numpy as np
import pytest
from statsmodels.formula.api import logit, ols, phreg

from myocohort.analyses.outcomes.roster import OutcomeRoster
from myocohort.cohort.settings import OutcomesSettings
from tests.analyses.tables import inspected
from tests.findings import exported, said, shown


def first_visits(table, measure, needed="subject"):
    table = table[table.visit == "baseline"].dropna(subset=needed)
    return table.assign(z=table[measure] / table[measure].std())


def row_of(results, outcome, measure):
    return exported(results, "outcomes")["outcomes"].set_index(["outcome", "measure"]).loc[outcome, measure]


def test_the_planted_risk_of_a_weak_right_ventricle_is_found_under_every_definition(clinical):
    table, results = first_visits(clinical[0], "rv_gls"), clinical[1]
    fit = phreg(
        "days ~ z + age", table, status=1 * (table.died == "yes"), strata=table.site, ties="efron"
    ).fit()
    row = row_of(results, "death", "rv_gls")
    assert [row.estimate, row.low, row.high] == pytest.approx(np.exp([fit.params[0], *fit.conf_int()[0]]))
    assert (row.model, row.n, row.events) == ("cox", 42, (table.died == "yes").sum())
    assert row.finding
    assert row.low > 1
    under = exported(results, "outcomes")["outcomes_by_definition"].query(
        "outcome == 'death' and measure == 'rv_gls'"
    )
    assert under.estimate.nunique() == 3
    assert (under.corrected_p <= 0.05).all()
    zones = exported(results, "outcomes")["outcomes_rv_zones"].query(
        "outcome == 'death' and corrected_p <= 0.05"
    )
    assert len(zones)
    assert (zones.correlation > 0).all()


def test_a_ratio_is_given_with_its_events_and_with_how_site_enters_its_model(clinical):
    table, results = first_visits(clinical[0], "rv_gls"), clinical[1]
    sentence, blocks = said(results.store, "outcomes")[0], shown(results, "outcomes")
    assert f"n = 42, {(table.died == 'yes').sum()} events" in sentence
    for text in (sentence, blocks["outcome-table"].note):
        assert "stratified by site, adjusted for age" in text
    assert "adjusted for site and sex" in blocks["outcome-table-2"].note


def test_survival_is_drawn_for_thirds(clinical):
    curves = exported(clinical[1], "outcomes")["outcomes_survival"]
    curves = curves[curves.measure == curves.measure[0]].groupby("tertile")
    assert curves.at_risk.max().tolist() == [14, 14, 14]
    assert np.ptp(curves.free_of_event.min()) > 0.4


def test_a_yes_or_no_outcome_gets_an_odds_ratio_and_an_area(clinical):
    table = first_visits(clinical[0], "rv_area_strain")
    fit = logit("y ~ z + site + sex", table.assign(y=1 * (table.severe == "yes"))).fit(disp=False)
    row = row_of(clinical[1], "disease", "rv_area_strain")
    assert [row.estimate, row.low, row.high] == pytest.approx(
        np.exp([fit.params["z"], *fit.conf_int().loc["z"]])
    )
    assert row.corrected_p == pytest.approx(2 * fit.pvalues["z"])
    assert row.auc > 0.7 > row.baseline_auc


def test_numbers_get_a_slope_without_the_subject_who_has_none(clinical):
    fit = ols("walk ~ z + site", first_visits(clinical[0], "rv_ef", "walk")).fit(cov_type="HC3", use_t=True)
    row = row_of(clinical[1], "walk", "rv_ef")
    assert [row.estimate, row.low, row.high] == pytest.approx([fit.params["z"], *fit.conf_int().loc["z"]])
    assert (row.model, row.n) == ("linear", 41)


def test_an_outcome_that_is_the_site_gets_a_reason_and_the_others_their_pictures(clinical):
    row, results = row_of(clinical[1], "centre", "rv_ef"), clinical[1]
    assert np.isnan([row.estimate, row.p, row.corrected_p]).all()
    assert "cannot be told apart from site" in said(results.store, "outcomes")[-1]
    blocks = shown(results, "outcomes")
    assert {"outcome-survival", "outcome-roc-2", "outcome-rv", "outcome-definitions"} <= blocks.keys()
    assert blocks["outcome-forest"].draw().axes[0].get_xscale() == "log"


COLUMNS = {
    "status": ["alive", "Died", "alive"],
    "coded": [1, 2, 2],
    "flag": [0, 1, 0],
    "grade": ["a", "b", "c"],
    "days": [3, 5.5, 8],
    "signed": [3, -1, 2],
    "date": ["2020-01-01"] * 3,
}


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        ('column = "status"\nevent = "died"', [0, 1, 0]),
        ('column = "coded"\nevent = 1', [1, 0, 0]),
        ('column = "coded"\nevent = 2.0', [0, 1, 1]),
        ('column = "flag"\nevent = true', [0, 1, 0]),
        ('column = "flag"\nevent = 0', [1, 0, 1]),
        ('column = "days"', [3, 5.5, 8]),
    ],
)
def test_the_event_is_as_the_user_typed_it(tmp_path, settings, values):
    study, faults = inspected(tmp_path, f"[outcomes.x]\n{settings}", **COLUMNS)
    assert not faults
    roster = OutcomeRoster.of(
        study.settings.of(OutcomesSettings).root["x"], study.subjects, range(len(study.subjects))
    )
    assert roster.outcome.values.tolist() == values


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('column = "status"', "which value"),
        ('column = "coded"', "which value"),
        ('column = "status"\nevent = "dead"', "no subject has the event 'dead'"),
        ('column = "grade"', "two values instead of 3"),
        ('column = "days"\ntime = "coded"', "an event needs two"),
        ('column = "flag"\ntime = "signed"', "s1 has the time -1"),
        ('column = "flag"\ntime = "date"', "is text"),
        ('column = "flag"\ncovariates = "flag"', "named twice"),
        ('column = "flagg"', "not in the table"),
        ('column = "flag"\nmeasures = ["rv_edvii"]', "`rv_edvi`"),
        ('column = "flag"\ncovariate = "days"', "Did you mean `covariates`"),
        ('column = "flag"\ntime = ["days"]', "`outcomes.x.time`"),
        ('time = "days"', "`outcomes.x.column` is missing"),
    ],
)
def test_every_mistake_is_found_before_the_run(tmp_path, settings, said):
    _, (fault,) = inspected(tmp_path, f"[outcomes.x]\n{settings}", **COLUMNS)
    assert said in str(fault)
