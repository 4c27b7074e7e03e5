"""The stage `rv_harmonised`, on a simulated cohort with patients unevenly spread over sites."""

import numpy as np
import pandas as pd
import pytest

from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from tests.analyses.rv.studies import run, stored


def test_harmonising_removes_the_sites_and_keeps_the_group_unless_they_coincide(tmp_path):
    design = Design(subjects=48, coarse=True, frames=5, epicardium=False, group_imbalance=0.5, repeats=1)
    study = write_cohort(tmp_path / "cohort", design)
    study.write_text('subjects = "subjects.csv"\n[strain]\nharmonise = true')
    table = pd.read_csv(study.parent / "subjects.csv").drop(columns="lv_endo")
    table.to_csv(study.parent / "subjects.csv", index=False)
    run(study, "rv_harmonised")

    terms = np.c_[table.group == "patient", pd.get_dummies(table.site), table.age].astype(float)
    raw, harmonised = (
        np.linalg.lstsq(terms, stored(study, name).strain_es.sel(measure="area")[:, 0].values)[0]
        for name in ("rv", "rv_harmonised")
    )
    # Empirical Bayes shrinks each site's estimate, and so leaves the part that looks like chance.
    assert harmonised[1:4].std(axis=0).mean() < 0.6 * raw[1:4].std(axis=0).mean()
    assert harmonised[0] @ raw[0] / (raw[0] @ raw[0]) == pytest.approx(1, abs=0.1)

    table.assign(site=table.group).to_csv(study.parent / "subjects.csv", index=False)
    assert [entry.analysis for entry in run(study, "rv_harmonised").run.left_out] == ["harmonisation"]
