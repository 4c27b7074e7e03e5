"""One simulated study with groups, outcomes and a follow-up, run once."""

import numpy as np
import pandas as pd
import pytest

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.findings import results_of

DESIGN = Design(
    subjects=42, sites=2, coarse=True, frames=6, lv=False, group_imbalance=0.3, follow_up=20, outcome=True
)
SETTINGS = """
[uncertainty]
default_comparisons = false
[groups]
permutations = 199
primary = ["RV_EF", "lv_mass"]
pairs = [["athlete", "patient"]]
[outcomes.disease]
column = "Severe"
event = "Yes"
measures = ["rv_area_strain", "rv_edv"]
covariates = ["sex"]
[outcomes.walk]
column = "walk"
measures = "rv_ef"
[outcomes.local]
column = "local"
measures = "rv_ef"
[outcomes.cardiac]
column = "cause"
event = "heart"
time = "days"
measures = "rv_ef"
[outcomes.centre]
column = "first site"
[table_one]
rows = ["age", "sex", "bnp", "rv_ef"]
"""


@pytest.fixture(scope="session")
def clinical(tmp_path_factory):
    """The table, with each row's measures beside it, and the results."""
    study = write_cohort(tmp_path_factory.mktemp("clinical") / "cohort", DESIGN)
    table, truth = (pd.read_csv(study.with_name(f"{name}.csv")) for name in ("subjects", "truth"))
    random, fraction = np.random.default_rng(0), (truth.rv_ef - truth.rv_ef.mean()) / truth.rv_ef.std()
    table.loc[table.index[(table.group == "control") & (table.visit == "baseline")][-5:], "group"] = "athlete"
    table.loc[table.subject == "sim-0001-later", "site"] = "site-2"
    table = table.assign(
        severe=np.where(random.normal(fraction, 0.8) < 0, "yes", "no"),
        walk=np.where(table.index == 3, np.nan, random.normal(400 + 60 * fraction, 30).round()),
        first_site=1 * (table.site == "site-1"),
        bnp=np.where(table.index == 0, np.nan, random.lognormal(5, 1.2, len(table)).round()),
        local=random.normal(np.where(table.site == "site-1", 9, 3) * fraction),
        cause=table.died.map({"no": "alive", "yes": "heart"}).mask(
            (table.died == "yes") & (table.index % 3 == 0), "other"
        ),
    )
    table.to_csv(study.with_name("subjects.csv"), index=False)
    study.write_text(study.read_text() + SETTINGS)
    stages = leading_to(["subjects", "effects"])
    results = results_of(run_stages(load_study(str(study)), stages, Choice("serial")).run.study.store)
    measures = results["measures"]
    return table.assign(**{name: measures(name) for name in measures.labels("measure")}), results
