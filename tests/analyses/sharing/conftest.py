"""Three simulated sites that ran apart and shared, and one run of them all."""

import shutil
from types import SimpleNamespace

import pytest

from myocohort.analyses.catalogue import all_stages
from myocohort.analyses.study_file import load_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort_services import run
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests import quick
from tests.analyses.sharing.sites import NAME, shared, study_of, with_absolute_paths

OUTCOME = '[outcomes.death]\ncolumn = "died"\ntime = "days"\nmeasures = ["rv_ef"]\n'
TOGETHER = (
    f"{OUTCOME}[uncertainty]\ndraws = 10\ndefault_comparisons = false\n"
    'comparisons.one = ["longitudinal", "area"]\n'
    f'{quick.AGE}{quick.FEW_FOLDS}by_group = false\ncomparisons = false\n{quick.GROUPS}measures = ["area"]\n'
    "[strain]\nharmonise = true\n"
)


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    """The name of a patient is in every subject, participant and path, and in a column. Visits are dates."""
    folder = tmp_path_factory.mktemp("sites")
    design = Design(
        subjects=21, coarse=True, frames=6, epicardium=False, repeats=1, follow_up=6, outcome=True
    )
    cohort = write_cohort(folder / NAME, design).parent
    table = with_absolute_paths(cohort)
    for column in ("subject", "participant", "repeat_of"):
        table[column] = table[column].str.replace("sim", NAME)
    table["visit"] = table["visit"].replace({"baseline": "2031-05-17", "3 years": "2034-06-19"})
    table["patient"] = f"Mrs {NAME}"
    table.loc[table["subject"] == f"{NAME}-0017", "lv_endo"] = f"{cohort}/{NAME}_lost/*.vtp"

    files, template = [], ""
    for site, rows in table.groupby("site"):
        files.append(shared(study_of(folder / site, rows, OUTCOME + template), folder / f"{site}.share"))
        template = f'[strain]\ntemplate = "{files[0]}"\n'
    joint = study_of(folder / "joint", table, f'{TOGETHER}template = "{files[0]}"')
    run_stages(load_study(str(joint)), all_stages(), Choice("serial"))
    cohort.rename(folder / "moved")
    pool = study_of(folder / "pool", None, TOGETHER, files)
    outcome = run(pool, backend="serial")
    (folder / "moved").rename(cohort)
    return SimpleNamespace(folder=folder, table=table, files=files, pool=pool, outcome=outcome)


@pytest.fixture
def first_site(sites, tmp_path):
    """The study file of a copy."""
    return shutil.copytree(sites.folder / "site-1", tmp_path / "site") / "study.toml"
