"""From files to the group `rv`."""

import numpy as np
import pytest
import xarray as xr

import myocohort_services
from myocohort.errors import InputError
from tests.analyses.rv.studies import run, stored, write_study
from tests.strain import hearts
from tests.strain.hearts import TURN, analyse, closed, renumbered, simulated, untidy

POINTS, TRIANGLES = simulated()
ALONE = analyse(POINTS, TRIANGLES)
RIMS = ALONE.placed.template.wall.tricuspid_rim, ALONE.placed.template.wall.pulmonary_rim
COUNT = POINTS.shape[1]


def causes(outcome):
    return {entry.subject: entry.cause for entry in outcome.run.set_aside}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    random = np.random.default_rng(0)
    cohort = {
        "a-mirrored": (-POINTS, TRIANGLES),
        "a-renumbered": renumbered(POINTS, TRIANGLES, random)[:2],
        "closed": closed(POINTS, TRIANGLES, RIMS),
        "plain": (POINTS, TRIANGLES),
        "untidy": untidy(np.roll(POINTS, 2, axis=0) @ TURN / 10, TRIANGLES, random),
        "two-frames": (np.array([0.8 * POINTS[0], POINTS[0]]), TRIANGLES),
        "unusual": (POINTS * [1.5, 0.6, 1], TRIANGLES),
        "longer": simulated(1, frames=8),
        "again": simulated(2),
        "none": None,
    }
    columns = {"bsa": [None] * 3 + [2] + [None] * 6, "repeat_of": [""] * 8 + ["plain", ""]}
    columns["units"] = ["cm" if name == "untidy" else "" for name in cohort]
    study = write_study(tmp_path_factory.mktemp("mixed"), cohort, **columns)
    return cohort, columns, run(study), stored(study)


def test_only_mirror_images_and_surfaces_without_valves_are_set_aside(mixed):
    cohort, _, outcome, rv = mixed
    aside = {"a-mirrored": "mirrored heart", "closed": "no landmarks"}
    assert causes(outcome) == aside
    assert rv.subject.values.tolist() == list(cohort)
    assert rv.longitudinal_strain.sel(subject=[*aside, "none"]).isnull().all()
    assert rv.subject[rv.in_mean].values.tolist() == [
        "a-renumbered",
        "plain",
        "untidy",
        "two-frames",
        "unusual",
        "longer",
    ]
    xr.testing.assert_equal(
        *(rv.strain_es.sel(subject=name, drop=True) for name in ("plain", "a-renumbered"))
    )


def test_an_untidy_export_gives_the_same_result_in_its_own_numbering(mixed):
    plain, messy = (mixed[-1].sel(subject=name, drop=True) for name in ("plain", "untidy"))
    names = [
        "strain_es",
        "regional_strain_peak",
        "aligned_points",
        "stroke_volume",
    ]
    xr.testing.assert_allclose(plain[names], messy[names], atol=1e-5)
    assert (messy.file_point == plain.file_point + 3).all()
    assert (messy.file_units, messy.es_frame) == ("cm", (plain.es_frame + 2) % 5)


def test_frames_count_as_the_files_do(mixed):
    rv = mixed[-1].sel(subject=mixed[-1].in_mean)
    assert (rv.longitudinal_strain.sel(frame=rv.ed_frame) == 0).all()
    for name in rv.measure.values:
        assert (rv[f"{name}_strain"].sel(frame=rv.es_frame) == rv.strain_es.sel(measure=name)).all()
    assert (rv.volume.notnull().sum("frame") == rv.frames).all()
    assert rv.points.sel(subject="plain")[:5].values == pytest.approx(POINTS)


def test_a_heart_that_shrinks_evenly_has_the_strain_and_volumes_of_that(mixed):
    one = mixed[-1].sel(subject="two-frames")
    assert one.global_longitudinal_strain.values == pytest.approx(-0.18, abs=1e-6)
    assert one.global_circumferential_engineering_strain.values == pytest.approx(-0.2, abs=1e-6)
    assert one.regional_strain_peak.sel(measure="area").values == pytest.approx(-0.36, abs=1e-6)
    assert one.ejection_fraction == pytest.approx(1 - 0.8**3)
    assert one.stroke_volume_index.isnull()
    plain = mixed[-1].sel(subject="plain")
    assert plain.end_diastolic_volume_index == pytest.approx(ALONE.prepared["volume"].max() / 2)


def test_only_whole_cycles_are_put_on_the_common_clock(tmp_path):
    points = simulated(frames=20)[0]
    cycles = {
        "whole": points,
        "late": np.roll(points, 6, axis=0),
        "systole": points[:11],
        "pair": points[[0, 7]],
    }
    # Frames that start in full ejection and stop in filling could be from mid-beat, unless ED is stated.
    hearts = {name: (frames, TRIANGLES) for name, frames in cycles.items()}
    study = write_study(tmp_path, hearts, rv_ed_frame=["", "", 0, ""])
    run(study)
    rv = stored(study)
    assert rv.ejection_fraction.notnull().all()
    for name in ("volume_by_phase", "regional_strain_by_phase"):
        assert rv[name].sel(subject=["systole", "pair"]).isnull().all()
        assert rv[f"mean_{name}"].values == pytest.approx(rv[name].sel(subject="late").values, abs=1e-5)


def test_means_and_the_mean_shape_leave_out_repeat_readings(mixed):
    rv, _ = mixed[-1].sel(subject=mixed[-1].in_mean), mixed[2].run.study.store
    for name in ("strain_es", "regional_strain_es", "ejection_fraction"):
        np.testing.assert_allclose(rv[f"mean_{name}"], rv[name].values.mean(axis=0), atol=1e-6)
        np.testing.assert_allclose(rv[f"sd_{name}"], rv[name].values.std(axis=0, ddof=1), atol=1e-6)
    np.testing.assert_allclose(rv.mean_shape, rv.aligned_points.mean("subject"), atol=1e-4)
    assert rv.mean_stroke_volume_index == rv.stroke_volume_index.sel(subject="plain")


def test_the_order_of_the_table_decides_nothing(mixed, tmp_path):
    cohort, columns, outcome, rv = mixed
    backward = {name: cells[::-1] for name, cells in columns.items()}
    study = write_study(tmp_path, dict(reversed(cohort.items())), **backward)
    assert causes(run(study)) == causes(outcome)
    xr.testing.assert_allclose(stored(study).sel(subject=rv.subject), rv, atol=1e-8)


def test_a_new_subject_a_bsa_or_zones_recompute_nobody_else(tmp_path):
    def to_do(*arguments, **columns):
        stages = run(write_study(tmp_path, *arguments, **columns)).stages
        return [stages[name]["to_do"] for name in ("rv_prepare", "rv_strain", "rv")]

    # The files have three unused points in front, so their numbers are not the store's.
    cohort = {name: untidy(*simulated(i), np.random.default_rng(i)) for i, name in enumerate("ab")}
    apex = f"[strain]\napex = {ALONE.placed.template.wall.apex + 3}\n"
    assert to_do(cohort, apex) == [2, 2, 1]
    cohort["c"] = cohort["a"][0] * 1.2, cohort["a"][1]
    zones = f"[strain.zones]\nroof = {list(range(3, 103))}\nSeptal = {list(range(103, COUNT + 3))}"
    assert to_do(cohort, apex + zones, bsa=[1.5, 2, 2]) == [1, 1, 1]
    assert to_do(cohort, apex + zones, bsa=[1.5, 2, 2], age=[20, 30, 40]) == [0, 0, 0]

    rv = stored(tmp_path / "study.toml")
    assert (rv.apex, rv.zone_source) == (ALONE.placed.template.wall.apex, "user")
    roof = rv.strain_es[..., :100].weighted(rv.point_area[:, :100]).mean("point")
    for region in ("roof", "free_wall"):
        np.testing.assert_allclose(rv.regional_strain_es.sel(region=region), roof, atol=1e-6)
    with pytest.raises(InputError, match=r"\[strain\] in the study file.*apex is given with point 1,"):
        to_do(cohort, "[strain]\napex = 1")


def test_closed_surfaces_need_their_valves_named(tmp_path):
    cohort = {name: closed(*simulated(i), RIMS) for i, name in enumerate("ab")}
    outcome = run(write_study(tmp_path, cohort))
    assert causes(outcome) == {"a": "no landmarks", "b": "no landmarks"}
    assert "rv" not in outcome.run.fingerprints
    study = write_study(tmp_path, cohort, f"[strain]\ntricuspid = [{COUNT}]\npulmonary = [{COUNT + 1}]")
    assert causes(run(study)) == {}
    assert set(stored(study).tricuspid_rim.values) == set(RIMS[0])


def test_tomtec_exports_are_one_topology_however_they_are_numbered(shared, tmp_path):
    points, triangles, new = renumbered(*hearts.tomtec(shared), np.random.default_rng(0))
    study = write_study(tmp_path, {"a": (points, triangles), "b": hearts.tomtec(shared)})
    assert causes(run(study)) == {}
    rv = stored(study)
    assert rv.global_longitudinal_strain.values == pytest.approx(
        np.tile([-0.13951, -0.14508, -0.14589], (2, 1)), abs=1e-5
    )
    assert np.array_equal(rv.file_point[0], new[rv.file_point[1]])
    assert rv.zone_source == "tomtec"


def test_warped_copies_of_the_real_patient_go_through_ray(shared, tmp_path):
    (points, triangles), random = hearts.patient(shared), np.random.default_rng(0)
    points = points[[0, 4, 9, 17]]
    cohort = {f"{i:03}": (hearts.warped(points, random) if i else points, triangles) for i in range(12)}
    summary = myocohort_services.run(write_study(tmp_path, cohort), backend="ray", workers=2)
    assert summary["set_aside"] == []
    rv, uncertainty = (xr.open_zarr(summary["store"], group=name) for name in ("rv", "uncertainty"))
    assert rv.longitudinal_strain.dims == ("subject", "definition", "point", "frame")
    assert rv.global_longitudinal_strain.sel(subject="000").values == pytest.approx(
        [-0.181134, -0.189162, -0.195625], abs=1e-4
    )
    assert rv.ejection_fraction.values == pytest.approx(0.53, abs=0.1)
    assert (uncertainty.uncertainty > 0).all()
