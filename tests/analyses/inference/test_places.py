"""The stage `effects`, on a simulated cohort with patients unevenly spread over sites."""

import shutil

import numpy as np
import pandas as pd
import pytest
import zarr

from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.simulate.regions import GROUP_SEGMENTS
from myocohort.simulate.truth import rv_patch
from myocohort.store.groups import annotate, inventory
from myocohort.strain.measures import MEASURES, StrainKind
from tests.analyses.rv.studies import run, stored
from tests.findings import effects, said

DESIGN = Design(
    subjects=48, coarse=True, frames=5, epicardium=False, lv_group_effect=1.5, group_imbalance=0.5, repeats=1
)
SETTINGS = "[uncertainty]\ndraws = 20\n[groups]\npermutations = 249\n"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = write_cohort(tmp_path_factory.mktemp("groups") / "cohort", DESIGN)
    path.write_text(f'subjects = "subjects.csv"\n{SETTINGS}')
    run(path, "effects")
    return path


@pytest.fixture
def varied(study, tmp_path):
    """Runs a copy of the study with a changed table and further settings."""

    def again(change, settings=""):
        folder = shutil.copytree(study.parent, tmp_path / "copy", dirs_exist_ok=True)
        change(pd.read_csv(study.parent / "subjects.csv")).to_csv(folder / "subjects.csv", index=False)
        (folder / "study.toml").write_text(study.read_text() + settings)
        return run(folder / "study.toml", "effects"), folder / "study.toml"

    return again


def compared(study, query="site == ''"):
    return effects(study.parent / "results.zarr", "topic == 'groups'").query(query)


def test_planted_differences_are_found_where_they_are(study):
    rows, patch = compared(study), rv_patch(coarse=True)
    found = rows.query("kind == 'point' and feature == 'rv_regional_area_strain'").finding.to_numpy(bool)
    assert found[patch > 0.5].mean() > 0.8
    assert found[patch == 0].mean() < 0.05
    lateral = rows.query("kind == 'zone' and place == 'lateral_wall'")
    assert lateral.finding.all()
    assert lateral.query("definition != ''").under_all_definitions.all()
    assert (lateral.low > 0).all()
    assert not rows.query("kind == 'zone' and place == 'septum'").finding.any()
    segments = rows.query("kind == 'segment'")
    assert set(segments.query("finding").place) == {SEGMENT_NAMES[each - 1] for each in GROUP_SEGMENTS}
    assert not segments.feature.str.contains("radial").any()
    sentences = " ".join(said(study.parent / "results.zarr", "groups"))
    assert "lateral wall" in sentences
    assert "under every definition" in sentences
    assert "weaker LV endocardial circumferential strain" in sentences


def test_the_difference_is_that_of_least_squares_without_the_repeat_reading(study):
    table = pd.read_csv(study.parent / "subjects.csv").query("repeat_of.isna()")
    design = np.c_[table.group == "patient", pd.get_dummies(table.site), table.age].astype(float)
    where = {"measure": "circumferential_engineering", "definition": "heat"}
    values = 100 * stored(study).regional_strain_es.sel(subject=table.subject.tolist(), **where).values
    rows = compared(study, "kind == 'zone' and definition == 'heat' and feature.str.contains('circ')")
    assert rows.estimate.values == pytest.approx(np.linalg.lstsq(design, values)[0][0], abs=1e-5)
    assert rows["mean"].values == pytest.approx(values[design[:, 0] == 1].mean(0), rel=1e-5)
    assert (rows.n == 48).all()


def test_scanner_bias_is_no_finding_and_where_site_is_group_there_is_no_p_value(varied):
    def regroup(table):
        table = table[table.group == "control"].drop(columns=["lv_endo", "repeat_of"])
        # Of the controls, the further from the first site, the more are called "far".
        share = table.groupby("site").cumcount() / table.groupby("site").site.transform("size")
        return table.assign(group=np.where(share < table.site.str[-1].astype(int) / 4, "far", "near"))

    _, study = varied(regroup, 'reference = "far"')
    rows = compared(study)
    assert (rows.verdict == "tested").all()
    assert not rows.finding.any()

    outcome, study = varied(
        lambda table: table.assign(group=table.site), "reference = 'site-1'\n[strain]\nharmonise = true"
    )
    assert compared(study).finding.isna().all()
    assert ["cannot be told apart" in line for line in said(outcome.run.study.store, "groups")] == [True] * 2
    assert {entry.analysis for entry in outcome.run.left_out} == {"harmonisation"}


def test_a_site_with_one_group_says_nothing_of_the_difference(varied):
    outcome, study = varied(
        lambda table: table.assign(group=table.group.where(table.site != "site-1", "control"))
    )
    table = pd.read_csv(study.parent / "subjects.csv").query("repeat_of.isna()")
    elsewhere = (table.site != "site-1").sum()
    assert compared(study, "feature == 'rv_ef' and site == ''").n_informative.item() == elsewhere
    assert f"{48 - elsewhere} subjects have no weight" in " ".join(said(outcome.run.study.store, "groups"))


def test_the_order_of_the_table_decides_nothing_and_harmonised_strain_is_what_is_tested(study, varied):
    _, copy = varied(lambda table: table[::-1], "[strain]\nharmonise = true")
    before, after = (compared(each, "kind == 'measure'").corrected_p for each in (study, copy))
    np.testing.assert_allclose(before, after)
    before, after = (compared(each, "kind == 'zone'").estimate.values for each in (study, copy))
    assert (before != after).all()


def test_a_group_whose_strain_varies_more_is_not_called_less_reliably_measured(study, tmp_path):
    copy = shutil.copytree(study.parent, tmp_path / "copy")
    table = pd.read_csv(copy / "subjects.csv").drop(columns="lv_endo")
    table = table.assign(group=np.where(table.index % 4 < 2, "narrow", "wide"), site="one")
    table.to_csv(copy / "subjects.csv", index=False)
    # What all strain maps of a subject share is added to, which leaves their disagreement as it was.
    strain = zarr.open_array(copy / "results.zarr/rv/strain_es")
    shared = np.random.default_rng(0).normal(0, 0.05, (len(table), 1, 1, strain.shape[-1]))
    strain[:] += shared * (table.group == "wide").values[:, None, None, None]
    # Or the run would take the altered group for a damaged one, and restore it.
    annotate(str(copy / "results.zarr"), "rv", inventory=inventory(str(copy / "results.zarr"), "rv"))
    (copy / "study.toml").write_text(
        study.read_text().replace("draws = 20", "draws = 21") + 'reference = "narrow"'
    )
    run(copy / "study.toml", "effects")

    rows = compared(copy / "study.toml")
    # So much variation between subjects is all floor, which is neither tested nor exported.
    floor = stored(copy / "study.toml", "uncertainty").floor_share > 0.5
    assert floor[0]
    tested = {name.partition("/")[2] for name in rows.feature if name.startswith("uncertainty/")}
    assert tested == set(floor.comparison[~floor].values)
    direct = rows.query("kind == 'disagreement' and feature.str.startswith('direct_sd')")
    assert (direct.verdict == "tested").all()
    assert not direct.finding.any()


def test_every_measure_can_be_compared():
    assert StrainKind.__args__ == MEASURES
