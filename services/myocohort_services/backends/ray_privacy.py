"""Everything that keeps Ray from contacting what the user has not named.

Left alone, Ray asks the clouds' metadata addresses where it runs, opens a socket towards a public DNS server
to learn its own address, reports that its reports were declined, and under `uv run` uploads the working
directory. These measures rest on Ray's internals, so a test watches a run's system calls.
"""

# Ray's internals are not all typed, or not rightly.
# mypy: disable-error-code="attr-defined"

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

LOOPBACK = "127.0.0.1"

ANY_CLUSTER = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": f"http://{LOOPBACK}:9/",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
ONE_MACHINE = ANY_CLUSTER | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def one_machine(home: Path) -> dict[str, str]:
    """The environment of a Ray on one machine, with `home` as a scratch home.

    Even when it serves no page, Ray's dashboard asks the metadata addresses unless it finds this file.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return ONE_MACHINE | {"HOME": str(home)}


@contextmanager
def private_driver(variables: Mapping[str, str]) -> Iterator[None]:
    """Let this process talk to Ray, with some more variables set, and afterwards undo what that changed."""
    with ExitStack() as undo:
        undo.enter_context(ray_variables({}))
        # Imported here: the embedded cluster is launched first, and starts while this import runs.
        from ray._private import ray_constants, worker
        from ray._raylet import AuthenticationTokenLoader

        # Ray reads the first two from the environment on import, which the caller may have done long ago.
        # The third would print the cluster's troubles on standard output. Without the last, Ray aborts this
        # process three seconds after a SIGTERM, when it may still hold the store.
        for module, name, value in (
            (ray_constants, "ENABLE_RAY_CLUSTER", False),
            (ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
            (worker, "_worker_logs_enabled", False),
            (ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
        ):
            undo.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, value)
        undo.callback(AuthenticationTokenLoader.instance().reset_cache)
        os.environ.update(ANY_CLUSTER | dict(variables))
        AuthenticationTokenLoader.instance().reset_cache()
        yield


@contextmanager
def ray_variables(variables: Mapping[str, str]) -> Iterator[None]:
    """Set some of Ray's variables. Afterwards all are as they were, those that Ray itself has set too."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in [
            name for name in {**before, **os.environ} if name.startswith("RAY_") or name == "PYTHONBREAKPOINT"
        ]:
            if name in before:
                os.environ[name] = before[name]
            else:
                del os.environ[name]
