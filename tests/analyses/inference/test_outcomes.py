"""From a study file's outcomes to the exported tables, against statsmodels on the plain table."""

import numpy as np
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight
from statsmodels.formula.api import logit, ols, phreg

from myocohort.analyses.inference.answers import answers
from myocohort.analyses.inference.curves import survival
from myocohort.outputs.figures.colours import WEAK
from myocohort.outputs.report.summary import headlines
from tests.findings import effects, exported, said, shown


def first_visits(table, measure, needed="subject"):
    table = table[table.visit == "baseline"].dropna(subset=needed)
    return table.assign(z=table[measure] / table[measure].std())


def row_of(results, outcome, measure):
    return exported(results, "groups")["outcomes"].set_index(["outcome", "measure"]).loc[outcome, measure]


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
    death = effects(results.store, "question == 'death' and site == ''")
    under = death.query("feature == 'rv_gls'")
    assert under.estimate.nunique() == 3
    assert under.under_all_definitions.all()
    zones = death.query("kind == 'zone' and finding")
    assert len(zones)
    assert (zones.estimate > 0).all()
    # The zone that a sentence names has its effect in a table.
    sentence = next(
        each for each in said(results.store, "outcomes") if "death" in each and "correlation" in each
    )
    table = shown(results, "outcomes")["outcomes-rv-table"]
    named = [row for row in table.rows if row[0] in sentence and f"the {row[1].lower()} (" in sentence]
    assert f"partial correlation {named[0][4].split()[0]}" in sentence


def test_a_ratio_is_given_with_its_events_and_with_how_site_enters_its_model(clinical):
    table, results = first_visits(clinical[0], "rv_gls"), clinical[1]
    sentence, blocks = (
        next(each for each in said(results.store, "outcomes") if "death" in each),
        shown(results, "outcomes"),
    )
    assert f"n = 42, {(table.died == 'yes').sum()} events" in sentence
    for text in (sentence, blocks["outcomes-measures-table"].note):
        assert "stratified by site, adjusted for age" in text.lower()
    assert "djusted for site and sex" in blocks["outcomes-measures-table-2"].note


def test_survival_is_drawn_for_thirds(clinical):
    curves = exported(clinical[1], "groups")["outcomes_survival"]
    curves = curves[curves.measure == curves.measure[0]].groupby("tertile")
    assert curves.at_risk.max().tolist() == [14, 14, 14]
    assert np.ptp(curves.free_of_event.min()) > 0.4
    lines = shown(clinical[1], "outcomes")["outcomes-survival"].panels[0].series
    assert min(lines, key=lambda line: line.y[-1]).colour == WEAK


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
    fit = ols("walk ~ z + site", first_visits(clinical[0], "rv_ef", "walk")).fit(cov_type="HC2")
    row = row_of(clinical[1], "walk", "rv_ef")
    assert row.estimate == pytest.approx(fit.params["z"])
    assert 2.02 < (row.high - row.estimate) / fit.bse["z"] < 2.3
    assert (row.model, row.n) == ("linear", 41)


def test_an_outcome_that_is_the_site_gets_a_reason_and_the_others_their_pictures(clinical):
    row, results = row_of(clinical[1], "centre", "rv_ef"), clinical[1]
    assert np.isnan([row.estimate, row.p, row.corrected_p]).all()
    assert "cannot be told apart from site" in said(results.store, "outcomes")[-1]
    blocks = shown(results, "outcomes")
    assert {"outcomes-survival", "outcomes-roc-2", "outcomes-rv-points", "outcomes-sites"} <= blocks.keys()
    assert blocks["outcomes-measures"].draw().axes[0].get_xscale() == "log"


def test_sites_that_disagree_are_named_in_the_terminal_and_drawn(clinical):
    table, results = first_visits(clinical[0], "rv_ef"), clinical[1]
    slopes = {name: np.polyfit(own.z, own.local, 1)[0] for name, own in table.groupby("site")}
    (line,) = (
        each["text"]
        for each in headlines(results)
        if "sites disagree" in each["text"] and "local" in each["text"]
    )
    assert all(f"{slope:.2f} at {name}" in line for name, slope in slopes.items())
    drawn = shown(results, "outcomes")["outcomes-sites-4"].panels[0].series[0].x
    assert drawn == pytest.approx(list(slopes.values()))


def test_a_competing_event_gives_the_cause_specific_hazard_and_cumulative_incidence(clinical):
    table, results = first_visits(clinical[0], "rv_ef"), clinical[1]
    fit = phreg("days ~ z", table, status=1 * (table.cause == "heart"), strata=table.site, ties="efron").fit()
    assert row_of(results, "cardiac", "rv_ef").estimate == pytest.approx(np.exp(fit.params[0]))
    lowest = table[table.groupby("site").rv_ef.rank(pct=True) < 0.34]
    status = lowest.cause.map({"alive": 0, "heart": 1, "other": 2})
    expected = CumIncidenceRight(lowest.days.to_numpy(), status.to_numpy()).cinc[0][-1]
    curve = survival(answers(results, "outcomes")[4], ["rv_ef"], "").panels[0].series[0].y
    assert (curve[0], curve[-1]) == pytest.approx((0, 100 * expected))
    assert "cause is other" in survival(answers(results, "outcomes")[4], ["rv_ef"], "").caption


def test_the_terminal_says_on_how_many_subjects_an_answer_rests(clinical):
    table, results = clinical
    known, asked = (len(first_visits(table, "rv_ef", needed)) for needed in ("walk", "subject"))
    line = next(each["text"] for each in headlines(results) if "walk" in each["text"])
    assert known < asked
    assert f"{known} of {asked} subjects" in line
