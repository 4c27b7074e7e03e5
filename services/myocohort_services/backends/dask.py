"""dask.distributed: a scheduler that is running, or one started for this run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.memory import available_memory
from myocohort_services.backends.dispatch import Dispatcher
from myocohort_services.backends.embedded.launch import launch
from myocohort_services.backends.interface import Backend, Choice
from myocohort_services.backends.remote import Machine, check_reachable


@contextmanager
def start(choice: Choice, settings: TasksSettings) -> Iterator[Backend]:
    with ExitStack() as stack:
        if choice.address:
            check_reachable(choice.address, "tcp://scheduler:8786")
        else:
            node = stack.enter_context(launch("dask_node", {}))
            node.start(choice.local_workers())
        # Imported only now, so that the embedded cluster starts meanwhile.
        from myocohort_services.backends.dask_client import DaskCluster, connected

        if choice.address:
            cluster = DaskCluster(stack.enter_context(connected(choice.address)))
        else:
            this_machine, facts = Machine(choice.local_workers(), available_memory()), node.announced()
            cluster = DaskCluster(stack.enter_context(connected(facts.pop("address"), facts)), this_machine)
        yield stack.enter_context(Dispatcher(cluster, settings))
