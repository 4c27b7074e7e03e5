"""Paired change, against scipy on the plain table."""

import numpy as np
import pytest
from scipy.stats import ttest_rel
from statsmodels.formula.api import ols

from tests.findings import exported, said, shown


def pairs(table):
    before, after = (table[table.visit == name].set_index("participant") for name in ("baseline", "3 years"))
    return before.assign(later=after.rv_gls[after.site == before.site[after.index]]).dropna(subset="later")


def test_the_planted_decline_is_found_in_patients_alone(clinical):
    changes = exported(clinical[1], "visits")["changes"].query("measure == 'rv_gls'").set_index("group")
    patients, row = pairs(clinical[0]).query("group == 'patient'"), changes.loc["patient"]
    expected = ttest_rel(patients.later, patients.rv_gls)
    assert [row.low, row.high, row.p] == pytest.approx([*expected.confidence_interval(), expected.pvalue])
    assert (row.visit, row.baseline, row.n) == ("3 years", "baseline", len(patients))
    assert row.change > 0
    assert f"(n = {len(patients)})" in said(clinical[1].store, "visits")[0]
    assert changes.finding.to_dict() == {"athlete": False, "control": False, "patient": True}
    assert "too few" in changes.verdict["athlete"]


def test_the_difference_in_change_is_adjusted_as_the_groups_are(clinical):
    fit = ols("I(later - rv_gls) ~ group + site + age", pairs(clinical[0])).fit()
    found = exported(clinical[1], "visits")["change_differences"]
    (row,) = found.query("measure == 'rv_gls' and group == 'patient'").itertuples()
    assert row.difference == pytest.approx(fit.params["group[T.patient]"])
    assert row.finding


def test_later_visits_are_in_no_mean_and_each_person_has_a_line(clinical):
    table, results = clinical
    first = (table.visit == "baseline").values
    assert results["rv"]("in_mean").tolist() == results.table["counted"].tolist() == first.tolist()
    assert (results["changes"]("people") - results["changes"]("measured")[:, 1]).sum() == 42 - 20
    blocks = shown(results, "visits")
    assert "In 1 visit, the site" in blocks["visits-attendance"].note
    panels = blocks["visits-lines"].panels[:3]
    assert sum(np.isfinite(panel.series[0].y).sum() for panel in panels) == len(table)
