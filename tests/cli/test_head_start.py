"""The processes that import ahead of a command are of no consequence to it, and end with it."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

PROGRAM = Path(sys.executable).with_name("myocohort")


def left_behind(mark):
    return [
        each for each in psutil.process_iter(["environ"]) if mark in (each.info["environ"] or {}).values()
    ]


@pytest.mark.parametrize("command", [["run"], ["check"], ["export", "out"]])
def test_a_refused_command_leaves_no_process_and_no_file(tmp_path, command):
    arguments = [PROGRAM, command[0], "absent.csv", *command[1:]]
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(arguments, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert (done.returncode, (done.stdout + done.stderr).count("absent.csv"), "Traceback" in done.stderr) == (
        2,
        1,
        False,
    )
    assert psutil.wait_procs(left_behind(str(tmp_path)), timeout=5)[1] == []
    assert list(tmp_path.iterdir()) == []


def test_workers_import_nothing_from_the_folder_that_the_user_is_in(small_study, tmp_path):
    for name in ("numpy", "signal", "xarray"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')")
    done = subprocess.run(
        [PROGRAM, "export", small_study, "out", "--only", "tables"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/results.xlsx").exists()


def test_a_script_that_starts_the_command_is_run_once(small_study, tmp_path):
    script = tmp_path / "start.py"
    script.write_text("from myocohort_services.cli.app import main\nprint('started', flush=True)\nmain()")
    arguments = [sys.executable, script, "export", small_study, tmp_path / "out", "--only", "tables"]
    assert subprocess.run(arguments, capture_output=True, check=True).stdout.count(b"started") == 1
