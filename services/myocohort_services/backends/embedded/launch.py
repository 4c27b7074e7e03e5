"""Starting an embedded engine, and hearing where it is."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryFile

from myocohort.errors import RunError
from myocohort_services.backends.attempt import ONE_THREAD


@contextmanager
def launch(node: str, workers: int, variables: Mapping[str, str]) -> Iterator[Callable[[], dict[str, str]]]:
    """Run the module `node` of this package under a supervisor. The function given back waits until it has
    announced itself, so the caller can import the engine's client meanwhile."""
    # What the user has set for some other cluster must not steer this one.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "DASK_"))}
    path = os.pathsep.join(filter(None, sys.path))
    with (
        TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.supervisor", f"{__package__}.{node}", str(workers)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**inherited, **ONE_THREAD, **variables, "PYTHONPATH": path},
            # Ctrl-C is for the coordinator alone, which would otherwise take the workers' end for a crash.
            start_new_session=True,
        ) as supervisor,
    ):

        def announced() -> dict[str, str]:
            assert supervisor.stdout
            if line := supervisor.stdout.readline():
                return json.loads(line)
            log.seek(0)
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise RunError(f"The workers could not be started: {last_words} `--backend serial` needs none.")

        try:
            yield announced
        finally:
            assert supervisor.stdin
            supervisor.stdin.close()
            supervisor.wait()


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
