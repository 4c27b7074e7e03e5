"""Paired change, against scipy on the plain table."""

import numpy as np
import pytest
from scipy.stats import ttest_rel
from statsmodels.formula.api import ols

from tests.findings import effects, exported, said, shown


def pairs(table):
    before, after = (table[table.visit == name].set_index("participant") for name in ("baseline", "3 years"))
    return before.assign(later=after.rv_gls[after.site == before.site[after.index]]).dropna(subset="later")


def test_the_planted_decline_is_found_in_patients_alone(clinical):
    changes = exported(clinical[1], "groups")["changes"].query("measure == 'rv_gls'").set_index("group")
    patients, row = pairs(clinical[0]).query("group == 'patient'"), changes.loc["patient"]
    expected = ttest_rel(patients.later, patients.rv_gls)
    assert [row.low, row.high, row.p] == pytest.approx([*expected.confidence_interval(), expected.pvalue])
    assert (row.visit, row.baseline, row.n) == ("3 years", "baseline", len(patients))
    assert row.change > 0
    assert f"{len(patients)} have both" in said(clinical[1].store, "visits")[0]
    assert changes.finding.to_dict() == {"athlete": None, "control": False, "patient": True}
    assert "too few" in changes.verdict["athlete"]


def test_the_difference_in_change_is_adjusted_as_the_groups_are(clinical):
    fit = ols("I(later - rv_gls) ~ group + site + age", pairs(clinical[0])).fit()
    found = effects(clinical[1].store, "question == 'difference in change' and site == ''")
    row = found.query("feature == 'rv_gls' and group == 'patient'").iloc[0]
    assert row.estimate == pytest.approx(fit.params["group[T.patient]"])
    assert row.finding


def test_later_visits_are_in_no_mean_and_each_person_has_a_line(clinical):
    table, results = clinical
    first = (table.visit == "baseline").values
    assert results["rv"]("in_mean").tolist() == results.table["counted"].tolist() == first.tolist()
    blocks = shown(results, "visits")
    assert sum(int(row[-1].split()[0]) for row in blocks["visits-attendance"].rows) == 20
    assert "1 subject has a visit at another site" in " ".join(said(results.store, "visits"))
    lines = [each.panels[0].series[0].y for name, each in blocks.items() if name.startswith("visits-lines")]
    assert sum(np.isfinite(each).sum() for each in lines) == 2 * len(pairs(table).query("group != 'athlete'"))
