"""Real servers on fixed ports of loopback, which is safe in the namespace of `make test-cluster`."""

import os
import socket
import subprocess
import sys
from contextlib import suppress

import obstore
import psutil
import pytest

from myocohort import location
from myocohort.errors import RunError
from myocohort_services.backends.ray_privacy import LOOPBACK, one_machine
from tests.cluster.processes import PROGRAMS, ROOT, kill_tree, wait_for

TOOLS = ROOT / ".tools"
S3_PORT, S3_TLS_PORT = 8333, 8443
S3_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "dummy-key-8c1f",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret-52d7",
    "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{S3_PORT}",
    "AWS_EC2_METADATA_DISABLED": "true",
}
TOKEN = "dummy-token-9e4b"
RAY_HEAD, JOBS_API, DASK_SCHEDULER = f"{LOOPBACK}:6379", f"http://{LOOPBACK}:8265", f"tcp://{LOOPBACK}:8786"
# Importing this keeps Dask from opening a socket towards a public DNS server.
QUIET_DASK = "myocohort_services.backends.embedded.dask_node"


def require_isolation():
    if [name for name, link in psutil.net_if_stats().items() if link.isup] != ["lo"]:
        pytest.skip("servers are started only where there is nothing but loopback; use `make test-cluster`")


def listening(port, address=LOOPBACK):
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


class Server:
    """A process that can be killed, with all that it started, and started again."""

    def __init__(self, log, command, ready, variables=()):
        self.log, self._command, self._ready, self._variables = log, command, ready, dict(variables)

    def start(self):
        require_isolation()
        inherited = {"PATH": f"{PROGRAMS}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self._command)),
                stdout=log,
                stderr=log,
                cwd=self.log.parent,
                env=os.environ | inherited | self._variables,
            )
        try:
            wait_for(self._ready, self.process, pause=0.2)
        except AssertionError:
            self.kill()
            pytest.fail(self.log.read_text()[-3000:])
        return self

    def kill(self):
        kill_tree(self.process)

    __enter__ = start

    def __exit__(self, *_):
        self.kill()


def _certify(folder):
    """A private authority, `authority.pem`, and the certificate that it gives to loopback."""
    new = ["openssl", "req", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    authority = ["-subj", "/CN=authority", "-keyout", "authority.key", "-out", "authority.pem"]
    server = ["-subj", "/CN=s3", "-keyout", "s3.key", "-out", "s3.pem", "-CA", "authority.pem"]
    server += ["-CAkey", "authority.key", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    for options in (authority, [*server, "-addext", "basicConstraints=CA:FALSE"]):
        subprocess.run([*new, *options], cwd=folder, check=True, capture_output=True)


def s3_is_ready(address=LOOPBACK):
    # SeaweedFS makes a bucket when it is first written to.
    with suppress(RunError, FileNotFoundError):
        if listening(S3_PORT, address):
            with location.reaching("s3://studies"):
                client, key = location.split("s3://studies/ready")
                etag = obstore.put(client, key, b"first")["e_tag"]
                return obstore.put(client, key, b"second", mode={"e_tag": etag})
    return False


def weed(folder, address=LOOPBACK):
    command = [TOOLS / "bin/weed", "server", f"-dir={folder}", f"-ip={address}", f"-ip.bind={address}"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50"]
    return [*command, "-s3", f"-s3.port={S3_PORT}", "-s3.port.iceberg=0"]


def seaweedfs(folder):
    tls = [f"-s3.port.https={S3_TLS_PORT}", "-s3.cert.file=s3.pem", "-s3.key.file=s3.key"]
    _certify(folder)
    return Server(folder / "log", [*weed(folder), *tls], s3_is_ready, S3_ENVIRONMENT)


def ray_node(folder, name, cpus=1):
    """The head, or a node that joins it."""
    command = [sys.executable, "-m", "tests.cluster.joining_node", RAY_HEAD, cpus]
    if name == "head":
        command = [PROGRAMS / "ray", "start", "--block", "--head", "--port=6379", "--num-cpus=1"]
        command += [
            f"--node-ip-address={LOOPBACK}",
            "--object-store-memory=100000000",
            f"--temp-dir={folder}",
        ]
    variables = one_machine(folder) | S3_ENVIRONMENT
    variables |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": TOKEN, "PYTHONUNBUFFERED": "1"}
    log = folder / f"{name}.log"
    return Server(log, command, lambda: "Ray runtime started" in log.read_text(), variables)


def dask_scheduler(folder):
    """It is given no S3 keys. One failure is allowed, where the embedded scheduler allows none."""
    command = [PROGRAMS / "dask", "scheduler", f"--host={LOOPBACK}", "--no-dashboard"]
    variables = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1", "AWS_SECRET_ACCESS_KEY": ""}
    return Server(folder / "scheduler.log", command, lambda: listening(8786), variables)


def dask_workers(folder):
    command = [PROGRAMS / "dask", "worker", DASK_SCHEDULER, f"--host={LOOPBACK}", "--no-dashboard"]
    command += ["--nworkers=2", "--nthreads=1", "--memory-limit=4GiB", f"--local-directory={folder}"]
    command += [f"--preload={QUIET_DASK}"]
    log = folder / f"workers-{os.urandom(3).hex()}.log"
    return Server(log, command, lambda: log.read_text().count("Registered to") >= 2, S3_ENVIRONMENT)
