"""The container image, built on a Debian root so that no registry is needed."""

import json
import os
import ssl
import subprocess

import pytest

from myocohort_services.backends.ray_privacy import ANY_CLUSTER
from tests.cluster.processes import ROOT
from tests.cluster.servers import TOOLS

LIMITS = ("--isolation=chroot", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096")
ISOLATED = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-")
SCRIPT = """
    set -e
    test "$(id -u)" = 10001
    test ! -w /opt/myocohort/bin
    test ! -e /opt/myocohort/bin/pytest
    myocohort simulate cohort --subjects 12 >&2
    myocohort simulate cines --cine --subjects 1 --sites 1 --no-rv --frames 4 >&2
    myocohort segment cines/images/*/*/cine.nii.gz labels.nii.gz >&2
    myocohort run cohort/study.toml --json
"""


def test_the_image_has_the_settings_that_keep_ray_private():
    dockerfile = (ROOT / "docker/Dockerfile").read_text()
    assert [name for name, value in ANY_CLUSTER.items() if f"{name}={value}" not in dockerfile] == []


@pytest.mark.image
@pytest.mark.timeout(2400)
def test_the_image_runs_a_study_as_its_own_user(tmp_path):
    variables = os.environ | {"CONTAINERS_HELPER_BINARY_DIR": str(TOOLS / "lib/podman")}
    storage = ("--storage-driver=vfs", f"--root={tmp_path}/root", f"--runroot={tmp_path}/run")
    policy = f"--signature-policy={TOOLS}/etc/containers/policy.json"

    def buildah(*arguments, within=()):
        command = [*within, TOOLS / "bin/buildah", *storage, *arguments]
        return subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout

    debian = tmp_path / "debian"
    packages = "--include=python3,python3-venv,ca-certificates"
    subprocess.run(["debootstrap", "--variant=minbase", packages, "bookworm", debian], check=True)
    try:
        buildah("from", policy, "--name=base", "scratch")
        buildah("add", "base", debian, "/")
        buildah("config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", "base")
        buildah("commit", policy, "--rm", "base", "localhost/base")
        # pip is to trust what this machine trusts.
        trust = (f"--volume={ssl.get_default_verify_paths().cafile}:/etc/ssl/certs/ca-certificates.crt:ro",)
        build = (
            "--build-arg=BASE=localhost/base",
            "--tag=myocohort",
            f"--file={ROOT}/docker/Dockerfile",
            ROOT,
        )
        buildah("build", policy, "--pull=never", *LIMITS, *trust, *build)
        buildah("from", policy, "--pull=never", *LIMITS, "--name=trial", "localhost/myocohort")
        summary = json.loads(
            buildah("run", "--isolation=chroot", "trial", "sh", "-c", SCRIPT, within=ISOLATED)
        )
    finally:
        subprocess.run(["rm", "-rf", "--one-file-system", debian, tmp_path / "root"], check=False)
    assert summary["engine_started"]
    assert summary["set_aside"] == []
    assert {summary["stages"][name]["state"] for name in ("rv", "uncertainty", "motion")} == {"computed"}
