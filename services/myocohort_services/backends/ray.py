"""Ray: a cluster that is running, or one started for this run."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from myocohort.errors import InputError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort_services.backends.dispatch import Dispatcher
from myocohort_services.backends.embedded.launch import launch
from myocohort_services.backends.interface import Backend, Choice
from myocohort_services.backends.ray_privacy import ONE_MACHINE, private_driver
from myocohort_services.backends.remote import check_reachable

# Nothing reads Ray's metrics, or its history of tasks.
_QUIET = {"RAY_enable_metrics_collection": "0", "RAY_task_events_report_interval_ms": "0"}
_WARM = {"RAY_preload_python_modules": "myocohort_services.backends.embedded.warming"}
# A task on a node that falls silent fails only when a ping does, which by default takes seven minutes.
# Ray's workers hang up on whoever pings more than once a minute.
_WATCHFUL = {"RAY_grpc_client_keepalive_time_ms": "65000", "RAY_grpc_client_keepalive_timeout_ms": "20000"}


@contextmanager
def start(choice: Choice, settings: TasksSettings) -> Iterator[Backend]:
    with ExitStack() as stack:
        variables: dict[str, str] = {}
        if not choice.address:
            # Other users of this machine can reach loopback too.
            variables |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
            announced = stack.enter_context(
                launch("ray_node", choice.local_workers(), ONE_MACHINE | _QUIET | _WARM | variables)
            )
        elif "://" in choice.address:
            raise InputError(
                "`run --address` takes a Ray head's host and port, such as head:6379, on one of its nodes.",
                "From another machine, use `myocohort submit`.",
            )
        elif choice.address != "auto":
            check_reachable(choice.address, "head:6379")
        stack.enter_context(private_driver(_WATCHFUL if choice.address else variables))
        # Imported only now, so that the embedded cluster starts meanwhile.
        from myocohort_services.backends.ray_driver import RayCluster, connected

        stack.enter_context(connected(choice.address or announced()["address"]))
        yield stack.enter_context(Dispatcher(RayCluster(may_grow=bool(choice.address)), settings))
