"""An embedded engine leaves the machine, and the program that called it, as they were."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from myocohort.inputs.images.formats import write_volume
from tests.cluster.processes import MYOCOHORT
from tests.cluster.studies import study_in
from tests.inputs.images.scans import scan

# Without a guard for __main__, as scripts are written.
SCRIPT = """
import glob, os, re, signal, sys
import psutil
import threadpoolctl
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task
from myocohort_services.backends.interface import Choice

def state():
    return dict(os.environ), signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT), os.getpgrp()

before = state()
with Choice(sys.argv[1], workers=1).start(TasksSettings()) as backend:
    assert list(backend.run([Task(print, ("from a task",))], 60)) == [(0, None)]
    assert list(backend.run([Task(os.getenv, ("HOME",))], 60)) == [(0, os.environ["HOME"])]
    [scratch] = glob.glob(os.environ["TMPDIR"] + "/*")
    named = {
        folder
        for process in psutil.Process().children(recursive=True)
        for folder in re.findall(r"/tmp/myocohort-\\w+", " ".join(process.cmdline()))
    }
    assert [os.stat(folder).st_mode & 0o777 for folder in (scratch, *named)] == [0o700, 0o700]
assert state() == before
"""


@pytest.mark.parametrize("backend", ["ray", "dask"])
def test_nothing_is_left_changed_or_printed(backend, tmp_path):
    home, scratch = tmp_path / "home", tmp_path / ("a long name " * 12).strip()
    home.mkdir()
    scratch.mkdir()
    (tmp_path / "script.py").write_text(SCRIPT)
    # What is set for some other cluster is not used: nothing can listen on port 0.
    elsewhere = dict.fromkeys(("RAY_ADDRESS", "RAY_REDIS_ADDRESS", "DASK_SCHEDULER_ADDRESS"), "127.0.0.1:0")
    variables = os.environ | elsewhere | {"HOME": str(home), "TMPDIR": str(scratch), "RAY_AUTH_TOKEN": "mine"}
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py", backend], env=variables, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert [*home.iterdir(), *scratch.iterdir()] == []


@pytest.mark.system
def test_in_a_container_with_little_shared_memory_arrays_still_lie_there():
    script = """
import numpy, shutil
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort_services.backends.interface import Choice

with Choice("ray", workers=1).start(TasksSettings()) as backend:
    shared = backend.share(numpy.ones(10**7))
    print(shutil.disk_usage("/dev/shm").used)
"""
    small = 'mount -t tmpfs -o size=500m none /dev/shm && exec "$@"'
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c", small, "-", sys.executable, "-c", script]
    assert int(subprocess.run(command, check=True, capture_output=True).stdout) >= 8 * 10**7


@pytest.mark.system
@pytest.mark.parametrize("options", [[], ["--backend", "dask"]], ids=["default", "dask"])
def test_a_run_contacts_and_listens_on_nothing_but_loopback(options, table, tmp_path):
    """One subject has a cine without labels, so that ONNX Runtime runs on a worker."""
    cohort, home, trace = (
        shutil.copytree(table.parent, tmp_path / "cohort"),
        tmp_path / "home",
        tmp_path / "trace",
    )
    home.mkdir()
    write_volume(scan()[0], cohort / "cine.nii")
    rows = pd.read_csv(table)
    rows.loc[0, "cine"] = "cine.nii"
    rows.to_csv(cohort / table.name, index=False)
    study = study_in(tmp_path, cohort / table.name)
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    watched = [
        "strace",
        "-f",
        "-qq",
        "--seccomp-bpf",
        "-o",
        trace,
        "-e",
        "trace=bind,connect,sendto,sendmsg,sendmmsg",
    ]
    command = [*isolated, *watched, MYOCOHORT, "run", study, *options]
    done = subprocess.run(command, env=variables | {"HOME": str(home)}, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"automatic contours" in (tmp_path / "report.html").read_bytes()
    assert not list(home.rglob("Microsoft"))
    assert b"strace:" not in done.stderr

    calls = re.findall(
        r'(\w+)\(.*?sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"',
        trace.read_text(errors="replace"),
    )
    assert {"bind", "connect"} <= {call for call, _, _ in calls}
    assert {address for _, _, address in calls} <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "53" not in {port for _, port, _ in calls}, "a name was looked up"
