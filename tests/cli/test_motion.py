"""`myocohort motion` on meshes."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.motion.meshes.ventricle import Tracked
from myocohort_services.cli.app import build
from tests.motion import hearts
from tests.motion.hearts import cycle, moved, tracked, write_frames

SEPTUM = ("--septum", *map(str, hearts.TURN[:, 0]))


def motion(*arguments):
    return CliRunner().invoke(build(), ["motion", *map(str, arguments)], catch_exceptions=False)


def test_the_tracking_is_in_the_files_own_unit_point_order_and_frame_order(tmp_path):
    surface = moved(tracked(phases=cycle(12, 5)))
    # In centimetres, with an unused point in front.
    points = np.concatenate([surface.points[:, :1], surface.points], axis=1) / 10
    write_frames(tmp_path / "in", Tracked(points, surface.triangles + 1))
    result = motion("--endo", tmp_path / "in", *SEPTUM, "--units", "cm", "--out", tmp_path / "out", "--json")
    summary = json.loads(result.stdout)
    assert (summary["ed_frame"], summary["route"], summary["global_radial_strain"]) == (
        7,
        "endocardium",
        None,
    )
    written = read_sequence(find_frames(f"{tmp_path}/out/endo_*.vtp"), "mm")
    np.testing.assert_array_equal(written.triangles, surface.triangles + 1)
    np.testing.assert_allclose(written.points[7], points[7], atol=1e-12)
    np.testing.assert_allclose(written.points, points, atol=0.05)


def test_files_can_be_listed_as_a_shell_lists_them(tmp_path):
    endo, epi = (write_frames(tmp_path / name, moved(tracked(name))) for name in ("lv_endo", "lv_epi"))
    result = motion("--endo", *endo, "--epi", *epi, *SEPTUM, "--out", tmp_path / "out")
    assert result.exit_code == 0
    assert "Fitted the wall in 2 frames." in result.stdout
    assert "Engineering strain by segment" in result.stdout
    assert sorted(path.name for path in (tmp_path / "out").glob("epi*")) == [
        "epi.pvd",
        "epi_000.vtp",
        "epi_001.vtp",
    ]


def test_nothing_is_overwritten(tmp_path):
    write_frames(tmp_path / "in", moved(tracked()))
    (tmp_path / "endo_001.vtp").write_text("mine")
    result = motion("--endo", tmp_path / "in", *SEPTUM, "--out", tmp_path)
    assert result.exit_code == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["endo_001.vtp", "in"]
    assert (tmp_path / "endo_001.vtp").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "Nothing shows where the septum is"),
        (("--septum", 0, 0, 0), "not a direction"),
        (("--septum", "nan", 1, 0), "not a direction"),
        ((*SEPTUM, "--rv", "right"), "Both --rv and --septum"),
        ((*SEPTUM, "--ed-frame", 2), "the frames are 0 to 1"),
        ((*SEPTUM, "--es-frame", 2), "the frames are 0 to 1"),
        ((*SEPTUM, "--cine", "cine.nii"), "in one way"),
        ((*SEPTUM, "--out", "s3://bucket/folder"), "not a folder on this machine"),
    ],
)
def test_mistakes_are_explained(tmp_path, options, message):
    write_frames(tmp_path, moved(tracked(coarse=True)))
    result = motion("--endo", tmp_path, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_real_patient(shared, tmp_path):
    files = f"{shared}/data/bivme-patient/*_LV_ENDOCARDIAL_*.vtk"
    summary = json.loads(motion("--endo", files, "--ed-frame", 0, "--out", tmp_path, "--json").stdout)
    assert (summary["es_frame"], summary["septum_source"]) == (9, "aortic rim")
    assert summary["ef"] == pytest.approx(1 - 72.0 / 174.5, abs=1e-3)
    offsets = read_sequence(find_frames(str(tmp_path))).points - hearts.patient(shared)[0].points
    assert np.sqrt(np.mean(np.sum(offsets**2, axis=-1), axis=-1)).max() <= 0.7
