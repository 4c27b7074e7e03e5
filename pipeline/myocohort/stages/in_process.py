"""Tasks one after the other, in this process, on one thread. Nothing guards against a crash or a hang."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from myocohort.memory import available_memory
from myocohort.stages.engine import Task
from myocohort.threads import one_thread


def read_only(array: NDArray[Any] | Task) -> Any:
    view = (array.function(*array.args) if isinstance(array, Task) else array).view()
    view.flags.writeable = False
    return view


class InProcess:
    """The engine of whatever is computed outside a run."""

    share = staticmethod(read_only)

    def run(self, label: str, tasks: Sequence[Task]) -> list[Any]:
        with one_thread():
            return [task.function(*task.args) for task in tasks]

    def memory(self) -> int:
        return available_memory()
