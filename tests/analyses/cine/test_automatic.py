"""Cines that come without labels, in a study, in Python and on the command line."""

import json
from dataclasses import replace

import nibabel
import numpy as np
import pytest
from typer.testing import CliRunner

import myocohort
from myocohort.errors import InputError
from myocohort.inputs.images.formats import write_volume
from myocohort.segmentation.network import built_in_model
from myocohort.simulate import truth
from myocohort.simulate.surfaces import reference_surface
from myocohort_services import run
from myocohort_services.cli.app import build
from tests.inputs.images.scans import ED_FRAME, HEART, renumbered, scan, write_pair
from tests.outputs.pages import Page

TABLE = "subject,cine,labels\nfound,cine.nii,\ndrawn,cine.nii,labels.nii\nnoise,noise.nii,\n"
# The same network with a description, which is the field 6 of an ONNX model.
OTHER_NETWORK = built_in_model() + b"\x32\x04ours"


def command(*arguments):
    return CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False)


def run_with(folder, settings=""):
    (folder / "study.toml").write_text(f'subjects = "subjects.csv"\n[cine]\ncavity_label = 7\n{settings}')
    summary = run(folder / "study.toml", backend="serial")
    return summary, myocohort.open_results(summary["store"]).load()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, (cine, labels) = tmp_path_factory.mktemp("automatic"), scan()
    write_pair(folder, cine, renumbered(labels, 7, 2, 3))
    write_volume(
        replace(cine, values=np.random.default_rng(0).permuted(cine.values, axis=2)), folder / "noise.nii"
    )
    (folder / "subjects.csv").write_text(TABLE)
    summary, results = run_with(folder)
    return folder, summary, results, (folder / "report.html").read_text("utf-8")


def test_a_cine_without_labels_has_its_true_measures_by_the_automatic_route(study):
    _, _, results, _ = study
    found, details = (
        results[name].to_dataset().sel(subject="found") for name in ("measures", "measure_details")
    )
    true = truth.volumes(HEART, reference_surface("lv_endo"))
    assert float(found["lv_edv"]) == pytest.approx(true["edv"], rel=0.1)
    assert float(found["lv_ef"]) == pytest.approx(100 * true["ef"], abs=7)
    assert set(details["route"].values.tolist()) - {""} == {"automatic"}
    assert found["rv_edv"].isnull()
    assert "right ventricle are too inexact" in details["missing"].sel(measure="rv_edv").item()


def test_labels_win_and_are_kept_apart(study):
    _, _, results, _ = study
    drawn, labels = results["measures"].to_dataset().sel(subject="drawn"), scan()[1]
    assert float(drawn["lv_edv"]) == pytest.approx(
        (labels.values == 1).sum() * labels.grid.spacing.prod() / 1000
    )
    assert results["measure_details"]["route"].sel(subject="drawn", measure="lv_ef") == "tracked"
    assert len(set(results["motion"]["stratum"].sel(subject=["found", "drawn"]).values)) == 2


def test_the_front_table_has_everyone_together_as_well_as_each_route(study):
    folder, _, results, _ = study
    rows = [
        row for row in Page(folder / "report.html").table("main-measures") if "LV end-diastolic vol" in row[0]
    ]
    drawn, found = results["measures"]["lv_edv"].sel(subject=["drawn", "found"]).values
    shown = [float(row[1].split()[0]) for row in rows]
    assert shown == pytest.approx([(drawn + found) / 2, drawn, found], abs=0.51)


def test_what_shows_no_heart_is_set_aside_and_the_report_names_the_route(study):
    _, summary, results, report = study
    assert [(each["subject"], each["cause"]) for each in summary["set_aside"]] == [
        ("noise", "no heart found")
    ]
    assert results["measures"]["lv_edv"].sel(subject="noise").isnull()
    assert "The contours of 1 scan are automatic" in report
    assert "Sunnybrook" in report


def test_a_found_right_ventricle_is_not_measured_when_it_is_given_back(study, tmp_path):
    folder, _, _, _ = study
    assert not command("export", folder / "study.toml", tmp_path / "edits", "--only", "labels").exit_code
    (found,) = tmp_path.glob("edits/labels/*found")
    heart = myocohort.track_cine(folder / "cine.nii", found)
    assert heart["septum_source"] == "right-ventricle label"
    assert heart["rv_edv"].isnull()
    assert "too inexact" in heart["rv_edv"].attrs["missing"]
    (drawn,) = tmp_path.glob("edits/labels/*drawn")
    assert myocohort.track_cine(folder / "cine.nii", drawn)["rv_edv"] > 0


def test_another_network_segments_again_and_leaves_labelled_cines_alone(study):
    folder, _, before, _ = study
    (folder / "ours.onnx").write_bytes(OTHER_NETWORK)
    summary, after = run_with(folder, 'segmenter = "ours.onnx"')
    kept = before["cine"]["image_key"] == after["cine"]["image_key"]
    assert kept.sel(subject=["found", "drawn"]).values.tolist() == [False, True]
    assert after["cine"]["segmenter"].sel(subject="found").item().startswith("user's")
    assert "Sunnybrook" not in (folder / "report.html").read_text("utf-8")

    (folder / "ours.onnx").write_bytes(b"no network")
    summary, _ = run_with(folder, 'segmenter = "ours.onnx"')
    assert {each["subject"]: each["cause"] for each in summary["set_aside"]} == dict.fromkeys(
        ["found", "noise"], "unusable segmenter"
    )


@pytest.mark.parametrize("layout", [((0, 1, 2), (False,) * 3), ((2, 0, 1), (True, True, False))])
def test_segment_writes_end_diastole_on_the_voxels_of_the_cine(layout, tmp_path):
    cine, labels = write_pair(tmp_path, *(each.reordered(*layout) for each in scan()))
    written = tmp_path / "new" / "found.nii.gz"
    assert json.loads(command("segment", cine, written, "--json").stdout)["ed_frame"] == ED_FRAME
    found, true = nibabel.load(written), nibabel.load(labels).get_fdata()
    assert found.shape == nibabel.load(cine).shape
    np.testing.assert_allclose(found.affine, nibabel.load(cine).affine, atol=1e-3)
    assert np.flatnonzero(found.get_fdata().any(axis=(0, 1, 2))).tolist() == [ED_FRAME]
    for number, least in ((1, 0.9), (2, 0.8), (3, 0.6)):
        ours, theirs = found.get_fdata()[..., ED_FRAME] == number, true == number
        assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) > least

    before = written.read_bytes()
    assert command("segment", cine, written).exit_code
    assert written.read_bytes() == before


def test_the_command_and_arrays_give_what_the_study_does(study):
    folder, _, results, _ = study
    expected, cine = float(results["measures"]["lv_ef"].sel(subject="found")), scan()[0]
    summary = json.loads(command("motion", "--cine", folder / "cine.nii", "--json").stdout)
    assert summary["measures"]["lv_ef"] == pytest.approx(expected)
    heart = myocohort.track_cine(cine.values, spacing=cine.grid.spacing)
    assert (float(heart["lv_ef"]), heart["lv_ef"].attrs["route"]) == (
        pytest.approx(expected, abs=1),
        "automatic",
    )


def test_labels_of_end_systole_alone_are_not_passed_over():
    cine, labels = scan()
    with pytest.raises(InputError) as refusal:
        myocohort.track_cine(cine.values, es_labels=labels.values[0], spacing=cine.grid.spacing)
    assert refusal.value.cause == "unclear labels"


def test_a_real_exam_gives_the_ejection_fraction_and_strain_of_its_meshes(dicom_exam):
    heart = myocohort.track_cine(dicom_exam)
    assert int(heart["ed_frame"]) in (24, 0)
    assert 58 < float(heart["lv_ef"]) < 72
    assert float(heart["lv_gls"]) == pytest.approx(-23.2, abs=4)
