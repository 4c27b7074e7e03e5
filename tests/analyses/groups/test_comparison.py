"""The stage `groups`, on a simulated cohort with patients unevenly spread over sites."""

import shutil

import numpy as np
import pandas as pd
import pytest
import zarr

from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.simulate.regions import GROUP_SEGMENTS
from myocohort.simulate.truth import rv_patch
from myocohort.store.groups import annotate, inventory
from myocohort.strain.measures import MEASURES, StrainKind
from tests.analyses.rv.studies import run, stored
from tests.findings import exported, results_of, said

DESIGN = Design(
    subjects=48, coarse=True, frames=5, epicardium=False, lv_group_effect=1.5, group_imbalance=0.5, repeats=1
)
SETTINGS = "[uncertainty]\ndraws = 20\n[groups]\npermutations = 249\n"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = write_cohort(tmp_path_factory.mktemp("groups") / "cohort", DESIGN)
    path.write_text(f'subjects = "subjects.csv"\n{SETTINGS}')
    run(path, "groups")
    return path


@pytest.fixture
def varied(study, tmp_path):
    """Runs a copy of the study with a changed table and further settings."""

    def again(change, settings=""):
        folder = shutil.copytree(study.parent, tmp_path / "copy", dirs_exist_ok=True)
        change(pd.read_csv(study.parent / "subjects.csv")).to_csv(folder / "subjects.csv", index=False)
        (folder / "study.toml").write_text(study.read_text() + settings)
        return run(folder / "study.toml", "groups"), folder / "study.toml"

    return again


def test_planted_differences_are_found_where_they_are(study):
    groups, patch = stored(study, "groups").sel(contrast="patient"), rv_patch(coarse=True)
    found = groups.strain_point_under_all_definitions.sel(measure="area").values
    assert found[patch > 0.5].mean() > 0.8
    assert found[patch == 0].mean() < 0.05
    lateral = groups.sel(region="lateral_wall")
    assert lateral.strain_region_under_all_definitions.all()
    assert (lateral.strain_region_interval > 0).all()
    assert not groups.strain_region_finding.sel(region="septum").any()
    assert groups.segment[groups.motion_segment_finding.any("direction")].values.tolist() == [*GROUP_SEGMENTS]
    assert groups.motion_verdict.values.tolist() == ["tested", "tested", "no subject has these values"]
    assert (groups.strain_point_p_value >= groups.strain_point_map_p_value).all()
    assert (groups.strain_point_family_p_value < groups.strain_point_p_value).any()
    by_segment = groups.motion_engineering_segment_family_finding.any("direction")
    assert groups.segment[by_segment].values.tolist() == [*GROUP_SEGMENTS]
    assert "lateral wall" in " ".join(said(study.parent / "results.zarr", "groups"))


def test_the_difference_is_that_of_least_squares_without_the_repeat_reading(study):
    table = pd.read_csv(study.parent / "subjects.csv").query("repeat_of.isna()")
    design = np.c_[table.group == "patient", pd.get_dummies(table.site), table.age].astype(float)
    where = {"measure": "circumferential_engineering", "definition": "heat"}
    values = stored(study).regional_strain_es.sel(subject=table.subject.tolist(), **where).values
    groups = stored(study, "groups").sel(where)
    assert groups.strain_region_difference[0].values == pytest.approx(np.linalg.lstsq(design, values)[0][0])
    assert groups.strain_region_mean.sel(group="patient").values == pytest.approx(
        values[design[:, 0] == 1].mean(0)
    )
    assert groups.strain_subjects.sum() == 48


def test_scanner_bias_is_no_finding_and_where_site_is_group_there_is_no_p_value(varied):
    def regroup(table):
        table = table[table.group == "control"].drop(columns=["lv_endo", "repeat_of"])
        # Of the controls, the further from the first site, the more are called "far".
        share = table.groupby("site").cumcount() / table.groupby("site").site.transform("size")
        return table.assign(group=np.where(share < table.site.str[-1].astype(int) / 4, "far", "near"))

    _, study = varied(regroup, 'reference = "far"')
    groups = stored(study, "groups")
    assert (groups.strain_verdict == "tested").all()
    assert not any(groups[name].any() for name in groups if name.endswith("finding"))

    outcome, study = varied(
        lambda table: table.assign(group=table.site), "reference = 'site-1'\n[strain]\nharmonise = true"
    )
    assert stored(study, "groups").strain_point_p_value.isnull().all()
    assert ["cannot be told apart" in line for line in said(outcome.run.study.store, "groups")] == [True] * 2
    assert {entry.analysis for entry in outcome.run.left_out} == {"harmonisation"}


def test_a_site_with_one_group_says_nothing_of_the_difference(varied):
    outcome, study = varied(
        lambda table: table.assign(group=table.group.where(table.site != "site-1", "control"))
    )
    table = pd.read_csv(study.parent / "subjects.csv").query("repeat_of.isna()")
    run(study, "comparisons")
    elsewhere = (table.site != "site-1").sum()
    assert stored(study, "comparisons").n_informative.sel(measure="rv_ef") == elsewhere
    assert f"only {elsewhere} of 48 share a site" in " ".join(said(outcome.run.study.store, "groups"))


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
    run(copy / "study.toml", "groups")

    groups = stored(copy / "study.toml", "groups")
    # So much variation between subjects is all floor, which is neither tested nor exported.
    floor = stored(copy / "study.toml", "uncertainty").floor_share > 0.5
    assert floor[0]
    assert groups.uncertainty_region_difference.where(floor).isnull().all()
    assert (groups.direct_sd_verdict == "tested").all()
    assert not groups.direct_sd_region_family_finding.any()
    assert not groups.uncertainty_point_backed_by_direct_sd.any()
    table = exported(results_of(copy / "results.zarr"), "groups")["groups_uncertainty"]
    assert set(table.comparison) == set(floor.comparison[~floor].values)


def test_every_measure_can_be_compared():
    assert StrainKind.__args__ == MEASURES
