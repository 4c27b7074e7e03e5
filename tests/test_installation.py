"""The distribution works away from the checkout, with the oldest and the newest of what it allows."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from myocohort.inputs.images.formats import write_volume
from tests.inputs.images.scans import ED_FRAME, scan
from tests.store.comparison import assert_same_store

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PINNED = ("--constraint", ROOT / "requirements.txt")
# What rests on libraries that a study of simulated meshes does not call.
TABLES = ("inputs/test_table.py", "test_location.py")
IMAGES = ("inputs/images/test_formats.py", "inputs/images/test_dicom.py")

pytestmark = [pytest.mark.system, pytest.mark.timeout(1800)]


def call(*arguments, **options):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(
        list(map(str, arguments)), capture_output=True, text=True, env=environment, **options
    )
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


def uv(*arguments):
    call(sys.executable, "-m", "uv", "--quiet", *arguments)


def test_a_wheel_works_with_the_lowest_versions(small_study, tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    uv("venv", "--python", sys.executable, tmp_path / "env")
    # Only what is named on the command line counts as direct.
    lowest = ("--resolution", "lowest-direct", *PROJECT["dependencies"])
    uv("pip", "install", "--python", tmp_path / "env", *lowest, *tmp_path.glob("*.whl"))
    assert_works(tmp_path, small_study, TABLES + IMAGES)


def test_a_git_url_works_with_the_newest_python(small_study, tmp_path):
    newest = max(line.rpartition(" ")[2] for line in PROJECT["classifiers"] if "Python :: 3." in line)
    creating = [
        sys.executable,
        "-m",
        "uv",
        "venv",
        "--no-python-downloads",
        "--python",
        newest,
        tmp_path / "env",
    ]
    if subprocess.run(creating, capture_output=True).returncode:
        pytest.skip(f"there is no python{newest} on the PATH")
    uv("pip", "install", "--python", tmp_path / "env", *PINNED, f"myocohort @ git+{ROOT.as_uri()}")
    assert_works(tmp_path, small_study, TABLES)


def assert_works(folder, finished, tests):
    """Only what the distribution asks for is installed at first, so a dependency that it forgot shows."""
    programs = folder / "env/bin"
    study = shutil.copytree(finished, folder / "cohort", ignore=shutil.ignore_patterns("*.zarr", "*.html"))
    assert "submit" in call(programs / "myocohort", "--help")
    summary = json.loads(call(programs / "myocohort", "run", "study.toml", "--json", cwd=study))
    assert summary["engine_started"]
    assert "sim-0002" in Path(summary["report"]).read_text("utf-8")
    assert_same_store(summary["store"], finished / "results.zarr", tolerance=1e-5)
    call(programs / "myocohort", "export", "study.toml", folder / "exported", cwd=study)
    write_volume(scan()[0], folder / "cine.nii")
    found = call(programs / "myocohort", "segment", "cine.nii", "labels.nii", "--json", cwd=folder)
    assert json.loads(found)["ed_frame"] == ED_FRAME

    uv("pip", "install", "--python", folder / "env", *PINNED, "pytest", "pytest-timeout", "hypothesis")
    # One library's warnings about another's future are not ours to mend.
    options = ("--quiet", "-p", "no:cacheprovider", "--override-ini", "filterwarnings=")
    call(programs / "pytest", *options, *tests, cwd=ROOT / "tests")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "myocohort_services", "--help"]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "typer" in imported
    assert not imported & {"ray", "vtk", "vtkmodules", "sklearn", "numpy", "numba", "xarray"}
