"""Studies whose right ventricles come on several meshes."""

import numpy as np
import pytest
import xarray as xr

import myocohort
import myocohort_services
from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.rv.given import with_template_of
from myocohort.analyses.study_file import load_study
from myocohort.geometry.measures import triangle_normals
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.simulate.cohort import simulate_cohort
from myocohort.simulate.design import Design
from myocohort.simulate.truth import rv_patch
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.analyses.rv.studies import run, stored, write_study
from tests.findings import effects
from tests.outputs.test_destination import command
from tests.strain import hearts
from tests.strain.hearts import remeshed

WHOLE = [
    "end_diastolic_volume",
    "ejection_fraction",
    "global_area_strain",
    "global_longitudinal_strain",
    "global_circumferential_engineering_strain",
]
FIRST = {f"a{index}": remeshed(260, index) for index in range(8)}
SECOND = {f"b{index}": remeshed(380, index) for index in range(4)}


@pytest.fixture(scope="module")
def vendors(tmp_path_factory):
    random, mirrored = np.random.default_rng(0), remeshed(300, 5)
    cohort = FIRST | SECOND
    cohort |= {"b1-renumbered": hearts.renumbered(*SECOND["b1"], random)[:2], "own": remeshed(340, 2)}
    cohort |= {"buckled": hearts.buckled(320), "mirrored": (-mirrored[0], mirrored[1])}
    groups = ["control", "patient"] * 8
    study = write_study(
        tmp_path_factory.mktemp("vendors"),
        cohort,
        "[strain]\nharmonise = true\n[groups]\npermutations = 199",
        group=groups,
    )
    return study, myocohort_services.run(study, backend="serial"), stored(study)


def test_every_mesh_joins_but_a_mirror_image(vendors):
    _, summary, rv = vendors
    assert [(each["subject"], each["cause"]) for each in summary["set_aside"]] == [
        ("mirrored", "mirrored heart")
    ]
    assert rv.sizes["point"] == 260
    assert rv.subject[~rv.has_maps].values.tolist() == ["buckled", "mirrored"]
    assert (rv.strain_es.notnull().all(("measure", "definition", "point")) == rv.has_maps).all()
    source = rv.mesh_source.to_series()
    assert source["a0"] != source["b0"] == source["b1-renumbered"]
    assert source["own"] == source["buckled"] == "individual"


def test_the_same_heart_on_another_mesh_has_the_same_map_place_and_directions(vendors):
    rv = vendors[-1]
    for native, mapped in (("a1", "b1"), ("a2", "own")):
        one, other = rv.sel(subject=native), rv.sel(subject=mapped)
        assert xr.corr(*(each.strain_es.sel(measure="area")[0] for each in (one, other))) > 0.9
        assert np.linalg.norm(one.points[0] - other.points[0], axis=1).mean() < 2
        assert np.median((one.longitudinal_direction * other.longitudinal_direction).sum("xyz")) > 0.99
        normals = triangle_normals(one.points[0].values, rv.triangles.values)
        crossed = np.cross(normals, other.longitudinal_direction) * other.circumferential_direction
        assert np.median(crossed.sum("xyz")) > 0.99
        np.testing.assert_allclose(one.regional_strain_es[5], other.regional_strain_es[5], atol=0.025)
        assert (other.file_point == -1).all()
    names = ["strain_es", "regional_strain_es", "points"]
    xr.testing.assert_equal(*(rv[names].sel(subject=name, drop=True) for name in ("b1", "b1-renumbered")))
    np.testing.assert_allclose(rv.mean_shape, rv.aligned_points.mean("subject"), atol=1e-3)


def test_volumes_and_global_strain_are_those_of_a_study_of_that_mesh_alone(vendors, tmp_path):
    rv = vendors[-1]
    for name, cohort in (("first", FIRST), ("second", SECOND | {"b1-renumbered": SECOND["b1"]})):
        run(study := write_study(tmp_path / name, cohort))
        alone = stored(study)
        xr.testing.assert_allclose(alone[WHOLE], rv[WHOLE].sel(subject=alone.subject), atol=1e-7)
    xr.testing.assert_equal(
        stored(tmp_path / "first/study.toml").strain_es, rv.strain_es.sel(subject=list(FIRST))
    )


def test_a_subject_without_maps_keeps_its_own_measures_and_is_flagged(vendors):
    study, summary, rv = vendors
    alone = myocohort.rv_strain(*hearts.buckled(320))
    np.testing.assert_allclose(
        rv.regional_strain_es.sel(subject="buckled"), alone.regional_strain_es, atol=1e-5
    )
    assert stored(study, "measures").rv_tapse.sel(subject="buckled") == pytest.approx(
        alone.rv_tapse.item(), abs=1e-3
    )
    flagged = stored(study, "quality").flagged.sel(check="mapping", ventricle="rv")
    assert flagged.subject[flagged].values.tolist() == ["buckled"]
    assert any("buckled" in each["reason"] for each in summary["left_out"])
    has = stored(study, "uncertainty").uncertainty.notnull().any(("comparison", "point"))
    assert (has == rv.has_maps).all()
    harmonised = stored(study, "rv_harmonised").strain_es.notnull().all(("measure", "definition", "point"))
    assert (harmonised == rv.has_maps).all()


def test_paraview_gets_the_mean_and_every_subject(vendors, tmp_path):
    study, _, rv = vendors
    command(
        "export", study, tmp_path / "out", "--only", "paraview", "--subject", "b1", "--subject", "buckled"
    )
    for name in ("b1", "mean"):
        series = read_sequence(find_frames(str(next(tmp_path.glob(f"out/paraview/*{name}")) / "rv_*.vtp")))
        expected = rv.mean_shape if name == "mean" else rv.points.sel(subject=name)[0]
        np.testing.assert_allclose(series.points[0], expected, atol=1e-2)
    own = read_sequence(find_frames(str(next(tmp_path.glob("out/paraview/*buckled")) / "rv_*.vtp")))
    np.testing.assert_allclose(own.points, hearts.buckled(320)[0], atol=1e-2)


def test_a_shared_mesh_is_mapped_once(vendors):
    # The second vendor's mesh, and the two that only one subject has.
    assert len(list(vendors[0].parent.glob("results.zarr/**/objects/rv_mapping/*.npz"))) == 3


def test_where_everyone_has_a_mesh_of_their_own_no_one_heart_decides(tmp_path):
    cohort = {f"ct{count}": remeshed(count, index) for index, count in enumerate((260, 300, 340, 380))}
    mirrored = remeshed(320, 4)
    study = write_study(tmp_path, {"a-mirrored": (-mirrored[0], mirrored[1])} | cohort)
    assert [each.subject for each in run(study).run.set_aside] == ["a-mirrored"]
    rv = stored(study).sel(subject=list(cohort))
    assert rv.has_maps.all()
    assert set(rv.mesh_source.values) == {"individual"}
    assert rv.sizes["point"] == 340
    shape = stored(study, "rv_template").mean_shape
    assert abs(shape - rv.mean_shape).mean() < abs(shape - rv.aligned_points).mean(("point", "xyz")).min() / 2


def test_new_subjects_get_on_a_studys_template_what_they_would_get_in_it(vendors, tmp_path):
    rv, random = vendors[-1], np.random.default_rng(1)
    cohort = {name: hearts.renumbered(*(FIRST | SECOND)[name], random)[:2] for name in ("a3", "b2")}
    study = write_study(tmp_path, cohort | {"own": remeshed(340, 2)})
    stages = with_template_of(load_study(str(vendors[0])).store, leading_to(["rv"]))
    run_stages(load_study(str(study)), stages, Choice("serial"))
    names = ["strain_es", "regional_strain_es", "point_zone", "apex"]
    found, expected = stored(study), rv.sel(subject=[*cohort, "own"])
    xr.testing.assert_allclose(found[names], expected[names], atol=1e-6)
    xr.testing.assert_equal(found.mesh_name, expected.mesh_name)


def test_zones_that_a_user_drew_reach_other_meshes_but_not_one_without_maps(tmp_path):
    upper = hearts.mesh_of(260).points[:, 2] > 10
    zones = (
        f"[strain.zones]\nupper = {np.flatnonzero(upper).tolist()}\nlower = {np.flatnonzero(~upper).tolist()}"
    )
    cohort = {"a0": FIRST["a0"], "a1": FIRST["a1"], "b1": SECOND["b1"], "buckled": hearts.buckled(320)}
    run(study := write_study(tmp_path, cohort, zones))
    area = stored(study).regional_strain_es.sel(measure="area", definition="heat", region=["upper", "lower"])
    np.testing.assert_allclose(area.sel(subject="b1"), area.sel(subject="a1"), atol=0.01)
    assert area.sel(subject="buckled").isnull().all()


def test_tomtec_and_biv_me_share_a_study(shared, tmp_path):
    (points, triangles), (small, closed), random = (
        hearts.patient(shared),
        hearts.tomtec(shared),
        np.random.default_rng(0),
    )
    cohort = {f"tomtec{i}": (hearts.warped(1.4 * small, random), closed) for i in range(3)}
    cohort |= {"patient1": (points[[0, 9]], triangles), "patient2": hearts.second_patient(shared)}
    study = write_study(tmp_path, cohort)
    assert not run(study).run.set_aside
    rv = stored(study)
    assert rv.has_maps.all()
    assert (rv.sizes["point"], rv.zone_source, rv.mapping_folded.max()) == (822, "tomtec", 0)
    assert rv.global_area_strain.sel(subject="patient1") == pytest.approx(
        myocohort.rv_strain(points[[0, 9]], triangles).global_area_strain.item(), abs=1e-6
    )


def test_a_vendor_is_not_taken_for_a_disease_and_the_planted_patch_is_found(tmp_path):
    """One group is four fifths of the one vendor, the other of the other, and the table names no site."""
    design = Design(
        subjects=40,
        sites=2,
        second_vendor=True,
        group_imbalance=0.6,
        site_bias=2,
        group_effect=2,
        lv=False,
        coarse=True,
        frames=2,
    )
    subjects = list(simulate_cohort(design))
    cohort = {each.name: (each.tracked("rv"), each.surface("rv").triangles) for each in subjects}
    settings = "[uncertainty]\ndefault_comparisons = false\n[groups]\npermutations = 249"
    run(study := write_study(tmp_path, cohort, settings, group=[each.group for each in subjects]), "effects")
    points = "kind == 'point' and feature == 'rv_regional_area_strain'"
    found = effects(study.with_name("results.zarr"), points).finding.to_numpy(bool)
    patch = rv_patch(coarse=True)
    assert found[patch > 0.5].mean() > 0.8
    assert found[patch == 0].mean() < 0.03
