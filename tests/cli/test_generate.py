"""`myocohort generate` on meshes, from simulated hearts with a planted effect of age."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.geometry.measures import triangle_areas
from myocohort.simulate.design import Design
from myocohort.simulate.population import typical_heart
from myocohort.simulate.regions import AGE_SEGMENTS
from myocohort_services.backends.interface import Choice
from myocohort_services.cli.app import build
from myocohort_services.coordinator.run_stages import run_stages
from tests.motion.hearts import cycle, tracked, write_frames

AGES = np.linspace(30, 70, 8)
ODD = "../<b>"


def heart_at(age, phases=None):
    return tracked(phases=phases, heart=typical_heart(Design(), age), coarse=True)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One group ages; the other's ages are unrelated to its motion. The meshes are gone afterwards."""
    folder = tmp_path_factory.mktemp("study")
    rows = ["subject,group,age,septum,lv_endo"]
    for number, (age, unrelated) in enumerate(zip(AGES, AGES[[3, 5, 0, 6, 7, 1, 4, 2]], strict=True)):
        write_frames(folder / "meshes" / str(number), heart_at(age, cycle(10)))
        rows += [
            f"s{number},ageing,{age},1 0 0,meshes/{number}",
            f"/t{number},{ODD},{unrelated},1 0 0,meshes/{number}",
        ]
    (folder / "subjects.csv").write_text("\n".join(rows))
    settings = "[age]\ncomponents = 1\npermutations = 39\nbootstraps = 20\nrestarts = 0\ncomparisons = false"
    (folder / "study.toml").write_text(
        f'subjects = "subjects.csv"\n{settings}\n[groups]\nreference = "ageing"'
    )
    run_stages(
        load_study(str(folder / "study.toml")), leading_to(["age"]), Choice("serial", None, None), None
    )
    shutil.rmtree(folder / "meshes")
    return folder / "study.toml"


def generate(*arguments):
    return CliRunner().invoke(build(), ["generate", *map(str, arguments)], catch_exceptions=False)


def read(series, frame):
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(Path(series).with_name(f"lv_{frame:03d}.vtp")))
    reader.Update()
    mesh = reader.GetOutput()
    fields = {name: vtk_to_numpy(mesh.GetPointData().GetArray(name)) for name in ("displacement", "segment")}
    return vtk_to_numpy(mesh.GetPoints().GetData()), fields


def test_the_heart_at_an_age_moves_as_was_planted(study, tmp_path):
    result = generate(study, tmp_path, "--subject", "s2", "--age", 35, "--age", 65, "--json")
    summary, areas = json.loads(result.stdout), []
    assert summary["cautions"] == []
    for each in summary["generated"]:
        assert (each["group"], each["subject"]) == ("ageing", "s2")
        true = heart_at(each["age"], [0, 11 / 29])
        points, fields = read(each["files"][0], 11)
        np.testing.assert_allclose(points - fields["displacement"], true.points[0], atol=1e-4)
        assert np.sqrt(np.mean(np.sum((points - true.points[1]) ** 2, axis=1))) < 0.4
        planted = true.triangles[np.isin(fields["segment"][true.triangles], AGE_SEGMENTS).all(axis=1)]
        areas.append([triangle_areas(surface, planted).sum() for surface in (points, true.points[1])])
    found, expected = np.diff(areas, axis=0)[0]
    assert found == pytest.approx(expected, rel=0.15)


def test_the_defaults_and_their_cautions(study, tmp_path):
    summary = json.loads(generate(study, tmp_path / "out", "--json").stdout)
    expected = (50 + 2 * AGES.std(ddof=1) * np.array([-1, 0, 1])).round(1)
    for group in ("ageing", ODD):
        hearts = [each for each in summary["generated"] if each["group"] == group]
        np.testing.assert_allclose([each["age"] for each in hearts], expected)
        assert [each["outside_range"] for each in hearts] == [True, False, True]
    assert "Group ageing: age 22 is outside the cohort's range, 30 to 70" in " ".join(summary["cautions"])
    assert [each.split(":")[0] for each in summary["cautions"] if "noise" in each] == [f"Group {ODD}"]
    # Names have led nowhere but into one folder for each heart.
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert [len(list(path.iterdir())) for path in (tmp_path / "out").iterdir()] == [30] * 6


def test_nothing_is_overwritten(study, tmp_path):
    first = generate(study, tmp_path, "--group", "Ageing", "--age", 90)
    assert "outside the cohort's range" in first.stdout
    (edited,) = tmp_path.glob("*/lv.pvd")
    edited.write_text("mine")
    assert generate(study, tmp_path, "--group", "ageing", "--age", 40, "--age", 90).exit_code == 2
    assert [path.read_text() for path in tmp_path.glob("*/lv.pvd")] == ["mine"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--group", "nobody"), "Choose from"),
        (("--subject", "nobody"), "no motion of a subject called 'nobody'"),
        (("--age", "nan"), "not a possible age"),
        (("--age", "4000"), "not a possible age"),
    ],
)
def test_mistakes_are_explained(study, tmp_path, options, message):
    result = generate(study, tmp_path / "out", *options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
