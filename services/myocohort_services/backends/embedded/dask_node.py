"""A Dask scheduler and its workers, on loopback, with a certificate that only this run has."""

import signal
import sys

import dask
from distributed import LocalCluster, Security
from distributed.comm import inproc

from myocohort_services.backends.embedded.launch import announcing, awaited_workers

_LOOPBACK = "127.0.0.1"
_CONFIGURATION: dict[str, object] = {
    # The backend does the retrying: Dask would also count a crash against the tasks queued behind it.
    "distributed.scheduler.allowed-failures": 0,
    # Compiled code may hold a worker's interpreter for long. A task's own time limit catches a hang.
    "distributed.scheduler.worker-ttl": None,
    "distributed.comm.timeouts.connect": "1h",
    # Dask would close a nanny for good if its worker is still, or again, away 15 s after a crash.
    "distributed.deploy.lost-worker-timeout": "365d",
    # Dask's web servers cannot be turned off, and take no certificate: they serve nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}

# Dask would learn this by opening a socket towards a public DNS server. Each worker imports this module too.
inproc.global_manager._ip = _LOOPBACK


def main(scratch: str) -> None:
    workers = awaited_workers()
    dask.config.set({**_CONFIGURATION, "temporary-directory": scratch})
    with announcing() as facts:
        security = Security.temporary()
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,
            host=_LOOPBACK,
            security=security,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
        )
        facts["address"] = cluster.scheduler_address
        facts |= {
            name: getattr(security, name) for name in ("tls_ca_file", "tls_client_cert", "tls_client_key")
        }
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
