"""The library, the commands and a study give the same numbers for the real patient, by every route."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import myocohort
from myocohort.measures.registry import MEASURES
from myocohort_services.cli.app import build
from tests.analyses.rv.studies import run, stored

BSA, FRAME_MS = 1.9, 40


@pytest.fixture(scope="module")
def files(shared):
    meshes, exam = f"{shared}/data/bivme-patient/patient1", f"{shared}/data/bivme-exam/patient1"
    return {
        "rv": f"{meshes}_RV_ENDOCARDIAL_*.vtk",
        "lv_endo": f"{meshes}_LV_ENDOCARDIAL_*.vtk",
        "lv_epi": f"{meshes}_EPICARDIAL_*.vtk",
        "cine": f"{exam}_4d.nii.gz",
        "labels": f"{exam}_ED_seg.nii.gz",
        "long_axis": f"{exam}_4ch_4d.nii.gz",
    }


@pytest.fixture(scope="module")
def study(files, tmp_path_factory):
    """With a row for each route."""
    folder = tmp_path_factory.mktemp("routes")
    columns = {"rv": ["rv"], "lv": ["lv_endo", "lv_epi"], "cine": ["cine", "labels", "long_axis"]}
    rows = [{"subject": route} | {name: files[name] for name in names} for route, names in columns.items()]
    table = pd.DataFrame(rows).assign(bsa=BSA, rv_frame_ms=FRAME_MS, lv_frame_ms=FRAME_MS)
    table.to_csv(folder / "subjects.csv", index=False)
    (folder / "study.toml").write_text('subjects = "subjects.csv"')
    assert not run(folder / "study.toml", "measures").run.set_aside
    return {group: stored(folder / "study.toml", group) for group in ("rv", "motion", "cine", "measures")}


def assert_alike(heart, arguments, study, subject, groups):
    """`groups` gives the prefix that each group's variables have in `heart`."""
    options = ["--bsa", str(BSA), "--frame-ms", str(FRAME_MS), "--json"]
    printed = json.loads(CliRunner().invoke(build(), [*arguments, *options], catch_exceptions=False).stdout)
    measures = {name: float(heart[name]) for name in MEASURES if name in heart}
    assert np.isfinite(list(measures.values())).sum() > 12
    assert printed["measures"] == {name: None if np.isnan(each) else each for name, each in measures.items()}

    for group, prefix in (groups | {"measures": ""}).items():
        row = study[group].sel(subject=subject)
        names = [name for name in (measures if group == "measures" else row) if prefix + name in heart]
        assert len(names) > 12
        for name in names:
            ours, theirs = heart[prefix + name].values, row[name].values
            if theirs.dtype.kind == "f":
                # The store holds curves and maps in single precision.
                np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, err_msg=name)
            else:
                assert ours.tolist() == theirs.tolist(), name


def test_a_right_ventricle(files, study):
    heart = myocohort.rv_strain(*myocohort.read_meshes(files["rv"]), bsa=BSA, frame_ms=FRAME_MS)
    assert_alike(heart, ["strain", files["rv"]], study, "rv", {"rv": ""})


def test_a_left_ventricle(files, study):
    endo, epi = files["lv_endo"], files["lv_epi"]
    heart = myocohort.lv_motion(*map(myocohort.read_meshes, (endo, epi)), bsa=BSA, frame_ms=FRAME_MS)
    assert_alike(heart, ["motion", "--endo", endo, "--epi", epi], study, "lv", {"motion": ""})


def test_a_cine(files, study):
    cine, labels, view = files["cine"], files["labels"], files["long_axis"]
    heart = myocohort.track_cine(cine, labels, long_axis=view, bsa=BSA, frame_ms=FRAME_MS)
    arguments = ["motion", "--cine", cine, "--labels", labels, "--long-axis", view]
    assert_alike(heart, arguments, study, "cine", {"motion": "", "cine": "cine_"})


@pytest.mark.parametrize(("column", "command"), [("rv", ["strain"]), ("lv_endo", ["motion", "--endo"])])
def test_frames_from_the_middle_of_a_beat_are_no_whole_cycle(files, tmp_path, column, command):
    """Frames 5 to 13 start and end at a like volume, and would give an EF of 33 % for 55 or 60."""
    frames = sorted(Path(files[column]).parent.glob(Path(files[column]).name))
    cases = {"cut": (frames[5:14], 5), "from_one": (frames, 1), "from_101": (frames, 101)}
    for name, (kept, first) in cases.items():
        (tmp_path / name).mkdir()
        for number, file in enumerate(kept, first):
            (tmp_path / name / f"patient7_{number}.vtk").symlink_to(file)
    rows = [{"subject": name, column: name} for name in cases]
    rows.append({"subject": "accepted", column: "cut", "accept": "yes"})
    pd.DataFrame(rows).to_csv(tmp_path / "subjects.csv", index=False)

    aside = run(tmp_path / "subjects.csv", f"{column[:2]}_prepare").run.set_aside
    assert [(each.subject, each.cause) for each in aside] == [("cut", "end-diastole not shown")]
    refused = CliRunner().invoke(build(), [*command, str(tmp_path / "cut"), "--json"])
    assert refused.exit_code == 2
    assert "numbered from 5" in json.loads(refused.stdout)["error"]
