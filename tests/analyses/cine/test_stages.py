"""From a table of cines to the store."""

import shutil
from dataclasses import replace

import nibabel
import numpy as np
import pytest
import xarray as xr

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.inputs.images.formats import write_volume
from myocohort.inputs.meshes.writing import vtp_bytes
from myocohort.simulate import truth
from myocohort.simulate.surfaces import reference_surface
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.inputs.images import scans
from tests.inputs.images.scans import HEART, renumbered, scan, write_dicom, write_pair

COLUMNS = ("subject", "cine", "labels", "rv", "septum", "accept_tracking", "lv_frame_ms", "cavity_label")
COLUMNS += ("es_labels",)
PLAIN = {"cine": "plain/cine.nii", "labels": "plain/labels.nii"}
SPOILT = {"cine": "spoilt/cine.nii", "labels": "plain/labels.nii"}
ROWS = {
    "plain": PLAIN,
    "flipped": {"cine": "flipped/cine.nrrd", "labels": "flipped/labels.nrrd"},
    "permuted": {"cine": "permuted/cine.mhd", "labels": "permuted/labels.mhd"},
    "dicom": {"cine": "dicom", "labels": "flipped/labels.nrrd"},
    "with an echo": PLAIN | {"rv": "echo"},
    "spoilt": SPOILT,
    "spoilt pair": SPOILT | {"es_labels": "es.nii"},
    "damaged": {"cine": "damaged", "labels": "plain/labels.nii"},
}


def run(folder, rows, settings=""):
    cells = [[name, *(str(row.get(column, "")) for column in COLUMNS[1:])] for name, row in rows.items()]
    (folder / "subjects.csv").write_text("\n".join(map(",".join, [COLUMNS, *cells])))
    (folder / "study.toml").write_text(f'subjects = "subjects.csv"\n{settings}')
    study = load_study(str(folder / "study.toml"))
    return run_stages(study, leading_to(["motion", "cine", "measures"]), Choice("serial", None, None), None)


def stored(folder, group):
    return xr.open_zarr(folder / "results.zarr", group=group, consolidated=False, chunks=None)


def computed(outcome):
    return {name for name, facts in outcome.stages.items() if facts["to_do"]}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    cine, labels = scan()
    write_pair(folder / "plain", cine, labels)
    flipped = [each.reordered((0, 1, 2), (True, False, True)) for each in (cine, renumbered(labels, 3, 2, 1))]
    write_pair(folder / "flipped", *flipped, ".nrrd")
    write_pair(folder / "permuted", *(each.reordered((2, 0, 1), (False,) * 3) for each in scan()), ".mhd")
    write_dicom(folder / "dicom", cine.reordered((0, 2, 1), (False, True, False)), per_slice=True)
    write_dicom(folder / "damaged", cine, enhanced=True)[0, 3].write_bytes(b"")
    spoilt = cine.values.copy()
    spoilt[4] = np.random.default_rng(0).permuted(spoilt[4], axis=1)
    write_pair(folder / "spoilt", replace(cine, values=spoilt), labels)
    write_volume(scans.es_labels(), folder / "es.nii")
    right = reference_surface("rv", coarse=True)
    (folder / "echo").mkdir()
    for frame, points in enumerate(replace(HEART, rotation=np.eye(3)).place(right.points, [0, 0.4])):
        (folder / "echo" / f"{frame}.vtp").write_bytes(vtp_bytes(points, right.triangles))
    return folder, run(folder, ROWS)


@pytest.fixture
def copy(cohort, tmp_path):
    return shutil.copytree(cohort[0], tmp_path / "copy")


@pytest.mark.parametrize("subject", ["flipped", "permuted", "dicom", "with an echo"])
def test_the_same_image_gives_the_same_parameters(cohort, subject):
    motion = stored(cohort[0], "motion")
    for name in ("polyaffine", "axes", "circumferential_strain"):
        found, plain = (motion[name].sel(subject=each).values for each in (subject, "plain"))
        np.testing.assert_allclose(found, plain, atol=1e-4 * np.abs(plain).max(), equal_nan=False)


def test_the_store_holds_what_was_simulated(cohort):
    motion, cine = (stored(cohort[0], group).sel(subject="dicom") for group in ("motion", "cine"))
    assert (motion["route"], motion["septum_source"]) == ("cine", "right-ventricle label")
    assert (motion["ed_frame"], motion["es_frame"]) == (scans.ED_FRAME, scans.ES_FRAME)
    assert motion["frame_ms"] == scans.FRAME_MS
    assert motion["polyaffine"].shape == (12, 17, 29)
    true = truth.volumes(HEART, reference_surface("lv_endo"))
    assert float(motion["end_diastolic_volume"]) == pytest.approx(true["edv"], rel=0.04)
    assert float(motion["ejection_fraction"]) == pytest.approx(true["ef"], abs=0.07)
    assert (cine["cavity_label"], cine["wall_label"], cine["rv_label"]) == (3, 2, 1)
    assert cine["mismatch_after"] < 0.6 * cine["mismatch_before"]
    assert cine["mismatch_before_curve"].argmax("frame") == scans.ES_FRAME


def test_a_tracked_ejection_fraction_has_an_interval_that_holds_the_truth(cohort):
    found = stored(cohort[0], "measures").sel(measure="lv_ef")
    tracked, drawn = (found.sel(subject=name) for name in ("plain", "spoilt pair"))
    true = 100 * truth.volumes(HEART, reference_surface("lv_endo"))["ef"]
    assert true - 15 < tracked["low"] < true < tracked["high"] < true + 15
    assert drawn["lv_ef"].notnull()
    assert drawn["low"].isnull()


def test_a_failed_tracking_is_set_aside_with_its_picture(cohort):
    folder, outcome = cohort
    assert {each.subject: each.cause for each in outcome.run.set_aside} == {
        "spoilt": "failed tracking",
        "spoilt pair": "failed tracking",
        "damaged": "missing slice",
    }
    assert stored(folder, "motion")["polyaffine"].sel(subject="spoilt").isnull().all()
    cine = stored(folder, "cine").sel(subject="spoilt")
    assert not cine["kept"]
    assert "differs from end-diastole" in cine["failed_checks"].item()
    assert len(np.unique(cine["picture"])) > 100


def test_the_labels_own_volumes_outlive_a_failed_tracking(cohort):
    measures = stored(cohort[0], "measures").sel(subject="spoilt pair")
    full, empty = scan()[1], scans.es_labels()
    voxel = full.grid.spacing.prod() / 1000
    for name, labels, number in (
        ("lv_edv", full, 1),
        ("lv_esv", empty, 1),
        ("rv_edv", full, 3),
        ("rv_esv", empty, 3),
    ):
        assert measures[name].values == pytest.approx(voxel * np.sum(labels.values == number), abs=1)
        assert measures["route"].sel(measure=name) == "labels"
    assert measures["lv_mass"].values == pytest.approx(1.05 * voxel * np.sum(full.values == 2), abs=1)
    assert measures["lv_gcs"].isnull()


def test_labels_of_end_systole_give_no_end_diastolic_volume(copy):
    outcome = run(copy, {"plain": PLAIN, "systolic": PLAIN | {"labels": "es.nii"}})
    assert [each.subject for each in outcome.run.set_aside] == ["systolic"]
    for name in ("lv_edv", "rv_edv", "lv_mass"):
        assert stored(copy, "measures")[name].isnull().values.tolist() == [False, True]


def test_labels_of_a_part_of_a_cycle_give_no_ejection_fraction(shared, tmp_path):
    for name in ("4d", "all_seg"):
        nibabel.load(shared / f"data/bivme-exam/patient1_{name}.nii.gz").slicer[..., :5].to_filename(
            tmp_path / f"{name}.nii"
        )
    rows = {"cut": {"cine": "4d.nii", "labels": "all_seg.nii"}}
    for settings, cause in (
        ("", "end-systole not shown"),
        ("[cine]\nmost_mismatch = 0.01", "failed tracking"),
    ):
        assert [each.cause for each in run(tmp_path, rows, settings).run.set_aside] == [cause]
        assert stored(tmp_path, "cine")["lv_end_systolic_volume"].isnull().all()


def test_short_axis_images_give_no_longitudinal_strain(cohort):
    measures = stored(cohort[0], "measures").sel(subject="plain")
    assert measures["route"].sel(measure="lv_ef") == "tracked"
    for name in ("lv_gls", "lv_mapse", "lv_systolic_strain_rate"):
        assert measures[name].isnull()
        assert "long-axis" in measures["missing"].sel(measure=name).item()
    assert stored(cohort[0], "motion")["longitudinal_strain"].isnull().all()


def test_the_rr_interval_as_a_frame_duration_is_refused_on_reading(copy):
    outcome = run(copy, {"plain": PLAIN, "slow": PLAIN | {"lv_frame_ms": 900}})
    assert [each.cause for each in outcome.run.set_aside] == ["impossible frame duration"]
    assert stored(copy, "cine")["lv_end_diastolic_volume"].sel(subject="slow").isnull()


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        ({"accept_tracking": "yes"}, ""),
        ({}, "[cine]\naccept_tracking = true"),
        ({}, "[cine]\nmost_mismatch = 9"),
    ],
)
def test_overruling_does_not_track_again(copy, cells, settings):
    outcome = run(copy, {"spoilt": SPOILT | cells}, settings)
    assert not outcome.run.set_aside
    assert computed(outcome) == {"cine_track", "cine", "motion", "measures"}
    assert stored(copy, "cine")["kept"].all()


def test_a_cell_overrides_the_study_file(copy):
    rows = {"spoilt": SPOILT | {"accept_tracking": "no"}, "wrong": PLAIN | {"cavity_label": 2}}
    outcome = run(copy, rows, "[cine]\naccept_tracking = true")
    assert {each.cause for each in outcome.run.set_aside} == {"failed tracking", "labels do not fit"}


def test_a_stated_frame_duration_replaces_the_headers(copy):
    assert "cine_demons" not in computed(run(copy, {"plain": PLAIN | {"lv_frame_ms": 50}}))
    assert stored(copy, "motion")["peak_time"].item() == pytest.approx(150, abs=25)


def test_nothing_of_the_patient_is_in_the_store(cohort):
    folder, outcome = cohort
    texts = [str(outcome.run.set_aside)]
    for path in (folder / "results.zarr").rglob("*"):
        if path.suffix == ".npz":
            with np.load(path) as arrays:
                texts += [str(each) for each in arrays.values() if each.dtype.kind in "US"]
        elif path.suffix == ".json":
            texts.append(path.read_text())
    for group in ("cine", "motion"):
        texts += [str(each.values) for each in stored(folder, group).values() if each.dtype.kind in "OTU"]
    text = " ".join(texts).replace(str(folder), "").lower()
    assert "right-ventricle label" in text
    assert not [secret for secret in scans.SECRETS if secret in text]
