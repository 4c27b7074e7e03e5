"""Ray: a cluster that is running, or one started for this run."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from myocohort.errors import InputError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort_services.backends.dispatch import Dispatcher
from myocohort_services.backends.embedded.launch import launch_ray
from myocohort_services.backends.head_start import HEAD_START
from myocohort_services.backends.interface import Backend, Choice
from myocohort_services.backends.ray_privacy import private_driver
from myocohort_services.backends.remote import check_reachable

# A task on a node that falls silent fails only when a ping does, which by default takes seven minutes.
# Ray's workers hang up on whoever pings more than once a minute.
_WATCHFUL = {"RAY_grpc_client_keepalive_time_ms": "65000", "RAY_grpc_client_keepalive_timeout_ms": "20000"}
# They give tasks a runtime environment, for which an embedded node has no agent.
_OF_ANOTHER_CLUSTER = ("RAY_JOB_CONFIG_JSON_ENV_VAR", "RAY_RUNTIME_ENV_HOOK")


@contextmanager
def start(choice: Choice, settings: TasksSettings) -> Iterator[Backend]:
    with ExitStack() as stack:
        if not choice.address:
            node, HEAD_START.ray = HEAD_START.ray or stack.enter_context(launch_ray()), None
            stack.callback(node.stop)
            node.start(choice.local_workers())
        elif "://" in choice.address:
            raise InputError(
                "`run --address` takes a Ray head's host and port, such as head:6379, on one of its nodes.",
                "From another machine, use `myocohort submit`.",
            )
        elif choice.address != "auto":
            check_reachable(choice.address, "head:6379")
        stack.enter_context(private_driver(_WATCHFUL if choice.address else node.variables))
        for name in () if choice.address else _OF_ANOTHER_CLUSTER:
            os.environ.pop(name, None)
        # Imported only now, so that the embedded cluster starts meanwhile.
        from myocohort_services.backends.ray_driver import RayCluster, connected

        stack.enter_context(connected(choice.address or node.announced()["address"]))
        yield stack.enter_context(Dispatcher(RayCluster(embedded=not choice.address), settings))
