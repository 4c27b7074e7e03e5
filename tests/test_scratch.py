"""A command that is cut off leaves no patient's data in a temporary folder."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from myocohort.scratch import scratch_folder


def cut_off(arguments, watched, how):
    """Start the command, and send the signal twice once it has written a file below `watched`."""
    process = subprocess.Popen(
        [sys.executable, "-m", "myocohort_services", *map(str, arguments)],
        env=os.environ | {"TMPDIR": str(watched)},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    while not any(name.endswith((".npz", ".csv")) for *_, names in os.walk(watched) for name in names):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(how)
    process.send_signal(how)
    assert process.wait() != 0


@pytest.fixture(scope="module")
def never_run(small_study, tmp_path_factory):
    """`check` keeps in its temporary folder only what the study's store lacks."""
    folder = tmp_path_factory.mktemp("never") / "cohort"
    return shutil.copytree(small_study, folder, ignore=shutil.ignore_patterns("*.zarr"))


@pytest.mark.parametrize("name", ["check", "predict", "export"])
def test_a_closed_terminal_leaves_nothing(small_study, never_run, tmp_path, name):
    more = {"check": [], "predict": [small_study / "subjects.csv"], "export": [tmp_path / "new/out"]}
    cut_off([name, never_run if name == "check" else small_study, *more[name]], tmp_path, signal.SIGHUP)
    assert list(tmp_path.iterdir()) == []


def test_what_a_killed_command_leaves_goes_with_the_next_but_a_living_ones_stays(never_run, tmp_path):
    with scratch_folder(tmp_path) as living:
        assert living.parent.stat().st_mode & 0o077 == 0
        cut_off(["check", never_run], tmp_path, signal.SIGKILL)
        assert len(list(tmp_path.iterdir())) == 2
        with scratch_folder(tmp_path) as later:
            assert set(tmp_path.iterdir()) == {living.parent, later.parent}
    assert list(tmp_path.iterdir()) == []
