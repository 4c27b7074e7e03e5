"""dask.distributed: a scheduler that is running, or one started for this run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from myocohort.inputs.settings.tasks import TasksSettings
from myocohort_services.backends.embedded.launch import launch
from myocohort_services.backends.interface import Backend, Choice
from myocohort_services.backends.memory import available_memory
from myocohort_services.backends.remote import Machine, knock


@contextmanager
def start(choice: Choice, settings: TasksSettings) -> Iterator[Backend]:
    with ExitStack() as stack:
        if choice.address:
            knock(choice.address, "tcp://scheduler:8786")
        else:
            announced = stack.enter_context(launch("dask_node", choice.local_workers(), {}))
        # Imported only now, so that the embedded cluster starts meanwhile.
        from myocohort_services.backends.dask_client import DaskBackend, connected

        if choice.address:
            yield DaskBackend(stack.enter_context(connected(choice.address)), settings)
        else:
            this_machine = Machine(choice.local_workers(), available_memory())
            facts = announced()
            yield DaskBackend(
                stack.enter_context(connected(facts.pop("address"), facts)), settings, this_machine
            )
