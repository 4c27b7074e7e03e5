"""Every measure between groups, and Table 1."""

import pytest
from statsmodels.formula.api import ols

from myocohort.analyses.inference.wording import corrected_p
from myocohort.outputs.report.summary import front_page
from tests.analyses.tables import inspected
from tests.findings import exported, shown


@pytest.mark.parametrize(("group", "reference"), [("patient", "control"), ("athlete", "patient")])
def test_a_difference_is_that_of_least_squares_on_first_visits(clinical, group, reference):
    table, results = clinical
    table = table[(table.visit == "baseline") & table.group.isin([group, reference])]
    fit = ols("rv_ef ~ own + site + age", table.assign(own=1 * (table.group == group))).fit(cov_type="HC2")
    found = exported(results, "groups")["comparisons"].set_index(["measure", "group", "reference"])
    row = found.loc["rv_ef", group, reference]
    assert row.difference == pytest.approx(fit.params["own"])
    assert 1.96 < (row.high - row.low) / 2 / fit.bse["own"] < 2.7
    assert (row.n, row["mean"]) == pytest.approx(
        table[table.group == group].rv_ef.agg(["count", "mean"]).tolist()
    )


def test_primary_measures_pay_only_for_each_other_and_no_verdict_contradicts_its_numbers(clinical):
    table = exported(clinical[1], "groups")["comparisons"]
    assert set(table[table.primary].measure) == {"rv_ef", "lv_mass"}
    assert set(table[table.measure == "lv_mass"].verdict) == {"no subject has these values"}
    tested = table[table.verdict == "tested"]
    assert (tested.corrected_p >= tested.p).all()
    assert (tested[tested.primary].corrected_p <= 3 * tested[tested.primary].p + 0.06).all()
    assert (tested.finding == (tested.corrected_p <= 0.05)).all()
    assert ((tested.low * tested.high > 0) == (tested.p < 0.05)).all()
    assert corrected_p(0.0503, 0.05) == "0.0503"


def test_a_primary_measure_that_nobody_has_is_a_caution_on_the_front_page(clinical):
    assert any("LV mass" in each.text for each in front_page(clinical[1]).caveats)


def test_table_one_has_medians_where_skewed_and_counts_what_is_missing(clinical):
    table, results = clinical
    one = shown(results, "subjects")["table-one"]
    controls = table[(table.visit == "baseline") & (table.group == "control")]
    cells = {row[0]: row[one.header.index(f"control (n = {len(controls)})")] for row in one.rows}
    assert cells["Age (years)"] == f"{controls.age.mean():.1f} ± {controls.age.std():.1f}"
    assert cells["Bnp"] == "{:.0f} [{:.0f} to {:.0f}]".format(*controls.bnp.quantile([0.5, 0.25, 0.75]))
    assert cells["Bnp: missing"] == str(controls.bnp.isna().sum())
    assert cells["Sex: F"].startswith(f"{(controls.sex == 'F').sum()} (")
    assert cells["RV ejection fraction (%)"].startswith(f"{controls.rv_ef.mean():.1f}")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('[groups]\nprimary = ["rv_eff"]', "`rv_ef`"),
        ('[groups]\npairs = [["DCM", "HMC"]]', "'HMC' is not a group"),
        ('[groups]\npairs = [["DCM", "dcm"]]', "with itself"),
        ('[table_one]\nrows = ["lv_ef", "nyha"]', "'nyha' is not in the table"),
    ],
)
def test_mistakes_are_found_before_the_run(tmp_path, settings, said):
    _, (fault,) = inspected(tmp_path, settings, group=["NOR", "DCM", "HCM"])
    assert said in str(fault)
