"""Starting an embedded engine, and hearing where it is."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

from myocohort.errors import RunError
from myocohort_services.backends.attempt import ONE_THREAD
from myocohort_services.backends.ray_privacy import ONE_MACHINE

# Ray's processes share the workers' cores, and have nothing to tell each other that anyone would read.
_QUIET = {
    # Metrics, and the history of tasks.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_event_stats": "0",
    # Reports for an autoscaler and for other nodes, and housekeeping that is done several times a second.
    "RAY_gcs_pull_resource_loads_period_milliseconds": "30000",
    "RAY_raylet_report_resources_period_milliseconds": "1000",
    "RAY_raylet_check_gc_period_milliseconds": "5000",
    "RAY_local_fs_monitor_interval_ms": "2000",
    "RAY_kill_idle_workers_interval_ms": "2000",
    # No other job waits for a worker, which would be handed back and asked for again every half second.
    "RAY_worker_lease_timeout_milliseconds": "3600000",
}
_WARM = {"RAY_preload_python_modules": "myocohort_services.backends.warming"}


@dataclass(frozen=True)
class Launched:
    """An engine's process, which has these `variables`. It makes its imports, and waits for `start`."""

    variables: Mapping[str, str]
    _supervisor: subprocess.Popen[bytes]
    _log: IO[bytes]

    def start(self, workers: int) -> None:
        assert self._supervisor.stdin
        # `announced` says why it has gone.
        with suppress(BrokenPipeError):
            self._supervisor.stdin.write(b"%d\n" % workers)

    def announced(self) -> dict[str, str]:
        """Wait until it is up. The caller can import the engine's client before."""
        assert self._supervisor.stdout
        if line := self._supervisor.stdout.readline():
            return json.loads(line)
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise RunError(f"The workers could not be started: {last_words} `--backend serial` needs none.")

    def stop(self) -> None:
        assert self._supervisor.stdin
        self._supervisor.stdin.close()
        self._supervisor.wait()


def launch_ray() -> AbstractContextManager[Launched]:
    # Other users of this machine can reach loopback too.
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    return launch("ray_node", ONE_MACHINE | _QUIET | _WARM | token)


@contextmanager
def launch(node: str, variables: Mapping[str, str]) -> Iterator[Launched]:
    """Run the module `node` of this package under a supervisor."""
    # What the user has set for some other cluster must not steer this one.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "DASK_"))}
    path = os.pathsep.join(filter(None, sys.path))
    with (
        TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.supervisor", f"{__package__}.{node}"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**inherited, **ONE_THREAD, **variables, "PYTHONPATH": path},
            # Ctrl-C is for the coordinator alone, which would otherwise take the workers' end for a crash.
            start_new_session=True,
        ) as supervisor,
    ):
        launched = Launched(variables, supervisor, log)
        try:
            yield launched
        finally:
            launched.stop()


def awaited_workers() -> int:
    """In the engine's process: wait to be started, and with how many workers."""
    return int(input())


@contextmanager
def announcing() -> Iterator[dict[str, str]]:
    """In the engine's process: send the coordinator what the block puts in the dictionary, and nothing
    of what is printed."""
    # After a failure the pipe stays open until this process has ended, and so has said why.
    pipe = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    facts: dict[str, str] = {}
    yield facts
    with os.fdopen(pipe, "w") as file:
        print(json.dumps(facts), file=file)
