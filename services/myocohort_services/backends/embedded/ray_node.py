"""A Ray head and its workers, on loopback."""

import os
import shutil
import signal
import socket
import sys
from pathlib import Path

from ray._private import services, utils
from ray._private.node import Node
from ray.cluster_utils import Cluster

from myocohort.memory import available_memory
from myocohort_services.backends.attempt import USERS_HOME
from myocohort_services.backends.embedded import idle_agent
from myocohort_services.backends.embedded.launch import announcing, awaited_workers
from myocohort_services.backends.ray_privacy import LOOPBACK, one_machine

_AGENT_PORTS = (
    "dashboard_agent_listen_port",
    "metrics_agent_port",
    "metrics_export_port",
    "runtime_env_agent_port",
)
_SHARED_MEMORY = Path("/dev/shm")
_SMALLEST_STORE = 256 * 2**20
# Ray refuses a larger one on macOS, which has no such shared memory.
_STORE_ON_DISK = 2 * 2**30


def _store_size(memory: int) -> int:
    """The bytes for shared arrays, of which only what they fill is taken. What does not fit goes to disk.

    Ray keeps the whole of a store on disk if it is any larger than the shared memory, as in a container.
    """
    room = 0.9 * shutil.disk_usage(_SHARED_MEMORY).free if _SHARED_MEMORY.is_dir() else 0
    return int(max(_SMALLEST_STORE, min(0.6 * memory, room if room >= _SMALLEST_STORE else _STORE_ON_DISK)))


def _reserved_port() -> int:
    """A free port. On Linux, nobody else is given it, since it stays bound until a server takes it over."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACK, 0))
        port = holder.getsockname()[1]
        if sys.platform == "linux":
            holder.detach()
    return port


def _idle(*_: object, **__: object) -> list[str]:
    """The start of the command of each of Ray's agents."""
    return [sys.executable, "-I", "-S", idle_agent.__file__]


def main(scratch: str) -> None:
    # While there is time: Ray would make these imports as it starts, and from a cold disk its programs take a
    # second to load.
    utils.get_dashboard_dependency_error()
    for program in (services.GCS_SERVER_EXECUTABLE, services.RAYLET_EXECUTABLE):
        Path(program).read_bytes()
    workers = awaited_workers()
    os.environ.update({USERS_HOME: str(Path.home()), "RAY_TMPDIR": scratch} | one_machine(Path(scratch)))
    # Ray leaves its address here, where no other program's `ray.init` finds it.
    Path(scratch, "ray").mkdir()
    with announcing() as facts:
        memory = available_memory()
        # Even with no page to serve, Ray would start a dashboard and wait for it.
        Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
        services._build_python_executable_command_memory_profileable = _idle
        # `ray.init` would start two monitors as well, and take a fixed port for which a second run waits.
        cluster = Cluster(shutdown_at_exit=False)
        cluster.add_node(
            wait=True,
            node_ip_address=LOOPBACK,
            num_cpus=workers,
            num_gpus=0,
            memory=memory,
            object_store_memory=_store_size(memory),
            temp_dir=scratch,
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
            # Unless it is told its agents' ports, Ray waits for them, and gives up on a slow or busy machine.
            **{name: _reserved_port() for name in _AGENT_PORTS},
        )
        facts["address"] = cluster.address
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
