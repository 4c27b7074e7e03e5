"""A simulated cohort on a disk, and the commands that write it."""

import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from myocohort.analyses.study_file import load_study
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.simulate.cohort import simulate_cohort
from myocohort.simulate.design import Design
from myocohort.simulate.files import holds_cohort, write_cohort
from myocohort_services.cli.app import build

SMALL = Design(subjects=2, frames=3, coarse=True)


def myocohort(*arguments):
    return CliRunner().invoke(build(), list(map(str, arguments)))


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_study_reads_back_as_the_subjects_in_memory(tmp_path):
    design = Design(subjects=2, seed=5, frames=3, coarse=True, repeats=1, vendor_volumes=True, site_bias=0)
    study = load_study(str(write_cohort(tmp_path / "Zoë's cohort [1]", design)))
    assert study.settings.seed == 5
    with (tmp_path / "Zoë's cohort [1]" / "truth.csv").open() as stream:
        truths = list(csv.DictReader(stream))
    for row, subject, truth in zip(study.subjects, simulate_cohort(design), truths, strict=True):
        assert (row.name, row.site, row.group) == (subject.name, subject.site.name, subject.group)
        assert (row.age, row.bsa, row.repeat_of) == (subject.age, subject.bsa, subject.repeat_of)
        assert row.septum == pytest.approx(subject.heart.septum, abs=1e-4)
        assert (truth["subject"], int(truth["ed_frame"])) == (subject.name, subject.ed_frame)
        assert row.vendor["rv_edv"] == pytest.approx(float(truth["rv_edv"]), rel=0.1)
        for name in design.surfaces:
            sequence = read_sequence(find_frames(getattr(row, name)))
            np.testing.assert_allclose(sequence.points, subject.tracked(name), atol=1e-4)
            np.testing.assert_array_equal(sequence.triangles, subject.surface(name).triangles)


@pytest.mark.parametrize(
    ("options", "surfaces"), [(["--no-lv"], {"rv"}), (["--no-rv", "--no-epicardium"], {"lv_endo"})]
)
def test_the_command_writes_what_is_asked_for(tmp_path, options, surfaces):
    result = myocohort("simulate", tmp_path, "--subjects", 3, "--sites", 2, "--frames", 2, "--json", *options)
    subjects = load_study(json.loads(result.stdout)["study"]).subjects
    assert [subject.site for subject in subjects] == ["site-1", "site-2", "site-1"]
    assert {name for name in ("rv", "lv_endo", "lv_epi") if getattr(subjects[0], name)} == surfaces


@pytest.mark.parametrize("command", ["simulate", "demo"])
@pytest.mark.parametrize("name", ["subjects.csv", "truth.json", "unfinished.json"])
def test_a_users_files_are_never_overwritten(tmp_path, command, name):
    (tmp_path / name).write_text("[1]")
    for target, why in ((tmp_path, "already holds something"), (tmp_path / name, "is not a folder")):
        result = myocohort(command, target)
        assert result.exit_code == 2
        assert why in result.stderr
    assert list(contents(tmp_path).values()) == [b"[1]"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("simulate", "new", "--subjects", 0),
        ("simulate", "s3://bucket/x"),
        ("demo", "new", "--backend", "spark"),
    ],
)
def test_a_mistake_leaves_nothing_behind(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    assert myocohort(*arguments).exit_code == 2
    assert not any(tmp_path.iterdir())


def test_an_interrupted_simulation_can_be_done_again(tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_cohort(tmp_path / "interrupted", SMALL, interrupt)
    assert not holds_cohort(tmp_path / "interrupted", SMALL)
    for folder in ("interrupted", "whole"):
        write_cohort(tmp_path / folder, SMALL)
    assert holds_cohort(tmp_path / "interrupted", SMALL)
    assert not holds_cohort(tmp_path / "interrupted", Design(subjects=3, frames=3, coarse=True))
    assert contents(tmp_path / "interrupted") == contents(tmp_path / "whole")


def test_the_demo_runs_and_then_has_nothing_left_to_do(tmp_path):
    first, second = (
        myocohort("demo", tmp_path, "--subjects", 2, "--backend", "serial", "--json") for _ in range(2)
    )
    assert (first.exit_code, second.exit_code) == (0, 0)
    first, second = json.loads(first.stdout), json.loads(second.stdout)
    assert (first["subjects"], first["set_aside"]) == (2, [])
    assert any(stage["to_do"] for stage in first["stages"].values())
    assert not any(stage["to_do"] for stage in second["stages"].values())
    assert second["results"] == first["results"]
