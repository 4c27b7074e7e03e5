"""The stage `norms` and `myocohort compare`, on simulated hearts with a planted lesion."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from typer.testing import CliRunner

from myocohort.analyses.norms.analysis import ANALYSIS
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.simulate.regions import AGE_SEGMENTS
from myocohort.store.groups import open_group
from myocohort_services import run
from myocohort_services.cli.app import build
from tests import quick
from tests.findings import results_of
from tests.outputs.browser import chromium
from tests.outputs.studies import SCRIPT

SETTINGS = "[uncertainty]\ndefault_comparisons = false\n"
SETTINGS += f"{quick.AGE}comparisons = false\n{quick.FEW_FOLDS}{quick.GROUPS}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Sixteen controls and three patients. Only the patients' meshes are left."""
    design = Design(subjects=32, sites=2, coarse=True, frames=8, epicardium=False, group_effect=2)
    study = write_cohort(tmp_path_factory.mktemp("norms") / "cohort", design)
    table = pd.read_csv(study.with_name("subjects.csv"))
    ill = table.index[table["group"] == "patient"]
    table.drop(ill[3:]).to_csv(study.with_name("subjects.csv"), index=False)
    study.write_text(study.read_text() + SETTINGS)
    run(study, backend="serial")
    for name in table["subject"].drop(ill):
        shutil.rmtree(next(study.parent.glob(f"meshes/*/{name}")))
    return study.parent


def table_of(folder):
    return pd.read_csv(folder / "subjects.csv")


def patients(folder):
    return table_of(folder).query("group == 'patient'").reset_index(drop=True)


def stored(folder, group):
    return open_group(str(folder / "results.zarr"), group, chunks=None).load()


def compare(folder, table, *options, study=None):
    table.to_csv(folder / "new.csv", index=False)
    arguments = ["compare", str(study or folder / "study.toml"), str(folder / "new.csv"), *map(str, options)]
    return CliRunner().invoke(build(), arguments, catch_exceptions=False)


def test_each_subject_is_scored_by_a_regression_on_the_other_controls(folder):
    table, norms = table_of(folder), stored(folder, "norms")
    table["value"] = stored(folder, "measures")["rv_edv"].values
    for row in range(4):
        fit = smf.ols("value ~ age + bsa + sex + site", table.drop(row).query("group == 'control'")).fit()
        predicted = fit.get_prediction(table.iloc[[row]])
        centile = stats.t.cdf(
            (table["value"][row] - predicted.predicted_mean) / predicted.se_obs, fit.df_resid
        )
        assert norms["centile"].sel(measure="rv_edv")[row] == pytest.approx(100 * centile[0])
        assert norms["z"].sel(measure="rv_edv")[row] == pytest.approx(stats.norm.ppf(centile[0]))


def test_the_lesion_is_found_and_exported(folder):
    tables = {name: each.frame() for name, each in ANALYSIS.tables(results_of(folder / "results.zarr"))}
    zones = tables["rv_zone_z_scores"]
    assert zones.query("group == 'patient' and zone == 'lateral_wall'")["abnormal"].all()
    assert zones.query("group == 'control' and abnormal")["subject"].nunique() <= 2
    exported = tables["z_scores"].query("measure == 'lv_ef'")
    np.testing.assert_array_equal(exported["z"], stored(folder, "norms")["z"].sel(measure="lv_ef"))


@pytest.fixture(scope="module")
def compared(folder, tmp_path_factory):
    """A patient of the study under another name, and the same as a child without a size at another site."""
    table, out = (
        patients(folder).iloc[[0, 0]].assign(subject=[SCRIPT, "child"]),
        tmp_path_factory.mktemp("pages"),
    )
    table = table.assign(
        age=[table["age"].iloc[0], 8],
        bsa=[table["bsa"].iloc[0], None],
        site=[table["site"].iloc[0], "elsewhere"],
    )
    before = {path: path.stat().st_mtime_ns for path in (folder / "results.zarr").rglob("*")}
    result = compare(folder, table, "--json", "--out", out)
    assert result.exit_code == 0
    assert {path: path.stat().st_mtime_ns for path in (folder / "results.zarr").rglob("*")} == before
    assert compare(folder, table, "--out", out).exit_code == 2
    return json.loads(result.stdout)["subjects"]


def test_a_new_subject_gets_what_it_would_in_the_study(folder, compared):
    own = stored(folder, "norms").sel(subject=patients(folder)["subject"][0])
    assert compared[0]["z"] == pytest.approx(own["z"].to_series().dropna().to_dict(), abs=1e-6)
    zones = [f"RV {name.replace('_', ' ')}" for name in own["zone"].values[own["zone_abnormal"].values == 1]]
    assert [each for each in compared[0]["abnormal_regions"] if each.startswith("RV")] == zones
    assert not any("site" in each or "mesh" in each for each in compared[0]["cautions"])


def test_what_the_reference_cannot_tell_is_said(compared):
    same, child = compared
    for cause in ("Not adjusted for body surface area:", "extrapolated", "this site"):
        assert any(cause in each for each in child["cautions"])
    assert np.ptp(child["range"]["lv_edv"]) > np.ptp(same["range"]["lv_edv"])
    # These segments contract less with age, so a heart that passes for a child's falls short there.
    shortfall = np.subtract(same["inward_motion_for_age"], child["inward_motion_for_age"])
    assert shortfall[np.array(AGE_SEGMENTS) - 1].min() > 0


@pytest.mark.system
def test_the_page_prints_on_one_sheet_and_a_name_stays_text(compared):
    with chromium() as browser:
        page = browser.new_page(offline=True)
        page.goto(Path(compared[0]["page"]).as_uri())
        assert page.locator("h1").inner_text() == SCRIPT
        assert page.locator("tbody tr").count() == len(compared[0]["z"])
        assert page.evaluate("[...document.images].map((each) => each.naturalWidth > 0)") == [True] * 5
        assert page.pdf(format="Letter").count(b"/Type /Page\n") == 1


def test_a_subject_that_cannot_be_read_is_set_aside(folder):
    table = patients(folder)[["subject", "rv"]].iloc[:2]
    result = compare(folder, table.assign(rv=[table["rv"][0], "nowhere"]))
    assert result.exit_code == 3
    assert "RV ejection fraction" in result.stdout
    assert f"subject {table['subject'][1]}" in result.stdout


def test_too_few_controls_are_no_reference(folder, finished_study):
    result = compare(folder, patients(folder), study=finished_study)
    assert (result.exit_code, "10 or more" in result.stderr) == (2, True)
