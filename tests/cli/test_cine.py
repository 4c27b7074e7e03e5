"""`myocohort motion --cine`, and a simulated cohort of cines from `simulate` to `generate`."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
import xarray as xr
from PIL import Image, ImageSequence
from typer.testing import CliRunner

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.cine.pictures import PALETTE, PICTURE_SHAPE
from myocohort.analyses.study_file import load_study
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume
from myocohort.simulate.anatomy import Tissue
from myocohort_services.backends.interface import Choice
from myocohort_services.cli.app import build
from myocohort_services.coordinator.run_stages import run_stages
from tests.inputs.images.exams import write_exam
from tests.inputs.images.scans import ED_FRAME, ES_FRAME, HEART, PHASES, renumbered, scan, write_pair


def command(*arguments):
    return CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False)


def test_the_tracked_labels_are_in_the_inputs_grid_frames_and_numbers(tmp_path):
    layout = (1, 0, 2), (True, False, False)
    drawn = renumbered(scan()[1], 9, 4, 200).reordered(*layout)
    cine, labels = write_pair(tmp_path, scan()[0].reordered(*layout), drawn, ".nii.gz")
    arguments = "motion", "--cine", cine, "--labels", labels, "--out", tmp_path / "out"
    summary = json.loads(command(*arguments, "--json").stdout)
    assert (summary["ed_frame"], summary["es_frame"], summary["cavity_label"]) == (ED_FRAME, ES_FRAME, 9)

    tracked = read_volume(find_image(str(tmp_path / "out/labels.nii.gz")))
    assert np.abs(tracked.grid.centres() - drawn.grid.centres()).max() < 1e-3
    assert np.array_equal(tracked.values[ED_FRAME], drawn.values[0])
    for frame in (ES_FRAME, ES_FRAME + 2):
        true = HEART.tissue(drawn.grid.centres(), PHASES[frame])
        for number, tissue in ((9, Tissue.LV_CAVITY), (4, Tissue.LV_WALL)):
            ours, theirs = tracked.values[frame] == number, true == tissue
            assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) > 0.85
    with Image.open(tmp_path / "out/contours.png") as picture:
        colours = np.asarray(picture.convert("RGB"))
    assert colours.shape[:2] == PICTURE_SHAPE
    assert all((colours == colour).all(axis=-1).sum() > 100 for colour in PALETTE[-3:])

    again = command(*arguments)
    assert again.exit_code == 2
    assert "exists already" in again.stderr


def test_a_failed_tracking_gives_no_labels_until_it_is_accepted(tmp_path):
    cine, labels = scan()
    spoilt = cine.values.copy()
    spoilt[4] = np.random.default_rng(0).permuted(spoilt[4], axis=1)
    paths = write_pair(tmp_path, replace(cine, values=spoilt), renumbered(labels, 1, 0, 0))
    arguments = "motion", "--cine", paths[0], "--labels", paths[1], "--out", tmp_path / "out"
    refused = command(*arguments)
    assert refused.exit_code == 2
    assert "--accept-tracking" in refused.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["failed_contours.png"]
    summary = json.loads(command(*arguments, "--accept-tracking", "--json").stdout)
    assert "differs from end-diastole" in summary["failed_checks"]
    assert summary["global_radial_strain"] is None


def test_a_dicom_exam_brings_its_long_axes(shared, tmp_path):
    write_exam(shared, tmp_path / "exam")
    labels = shared / "data/bivme-exam/patient1_ED_seg.nii.gz"
    summary = json.loads(command("motion", "--cine", tmp_path / "exam", "--labels", labels, "--json").stdout)
    assert summary["long_axes_used"] == 3
    assert summary["measures"]["lv_gls"] == pytest.approx(-23.2, abs=4)
    assert summary["measures"]["lv_mapse"] == pytest.approx(17.7, abs=4)
    low, high = summary["intervals"]["lv_ef"]
    assert low < summary["measures"]["lv_ef"] < high


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The images are gone afterwards."""
    folder = tmp_path_factory.mktemp("cines") / "study"
    design = "--subjects 8 --sites 1 --frames 8 --no-rv --cine --age-effect 2"
    assert command("simulate", folder, *design.split()).exit_code == 0
    with (folder / "study.toml").open("a") as file:
        file.write(
            "[age]\nby_group = false\ncomponents = 1\npermutations = 19\nbootstraps = 20\nrestarts = 0\n"
        )
        file.write("comparisons = false\n")
    loaded = load_study(str(folder / "study.toml"))
    assert not run_stages(
        loaded, leading_to(["age", "cine"]), Choice("serial", None, None), None
    ).run.set_aside
    shutil.rmtree(folder / "images")
    return folder


def test_a_simulated_cohort_is_tracked_to_its_truth(study):
    truth = pd.read_csv(study / "truth.csv")
    motion = xr.open_zarr(study / "results.zarr", group="motion", consolidated=False, chunks=None)
    assert list(motion["ed_frame"]) == list(truth["ed_frame"])
    errors = motion["global_circumferential_strain"].values - truth["lv_wall_circumferential"]
    assert errors.abs().max() < 0.03


def test_itk_makes_the_generated_cine_from_the_generated_fields(study, tmp_path):
    done = command("generate", study / "study.toml", tmp_path, "--age", 50, "--subject", "sim-0002", "--json")
    (heart,) = json.loads(done.stdout)["generated"]
    cine, fields = map(sitk.ReadImage, heart["files"][1:])
    assert cine.GetSize() == fields.GetSize()
    assert cine.GetSize()[3] == 29

    first, systole = cine[:, :, :, 0], cine[:, :, :, 11]
    transform = sitk.DisplacementFieldTransform(sitk.Cast(fields[:, :, :, 11], sitk.sitkVectorFloat64))
    applied = sitk.Resample(first, transform, defaultPixelValue=np.nan)
    first, systole, applied = map(sitk.GetArrayFromImage, (first, systole, applied))
    # Above the base, some tissue comes from beyond the stack.
    assert np.isnan(applied).mean() < 0.05
    assert np.nanmax(np.abs(applied - systole)) < 0.1
    assert (systole > 600).sum() < 0.85 * (first > 600).sum()
    assert np.array_equal(systole[:, 0, 0], first[:, 0, 0])
    with Image.open(heart["files"][0]) as gif:
        assert len({frame.tobytes() for frame in ImageSequence.Iterator(gif)}) > 20
