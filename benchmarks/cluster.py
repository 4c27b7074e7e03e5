"""Work on two embedded Ray workers, and the memory of all its processes. For Linux."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from myocohort.inputs.settings.tasks import TasksSettings
from myocohort_services.backends.interface import Choice
from myocohort_services.engine import LazyEngine


@dataclass
class Usage:
    """`total` is the peak of all processes together, with shared pages counted once, looked at each second.

    `worker` is the kernel's high-water mark for the largest, in which shared pages count in full, and
    `worker_alone` the most that one was seen to hold apart from those. All are in bytes.
    """

    seconds: float = 0
    before_tasks: float = 0
    total: int = 0
    worker: int = 0
    worker_alone: int = 0

    def look(self) -> None:
        here, total = psutil.Process(), 0
        for process in (here, *here.children(recursive=True)):
            with suppress(psutil.NoSuchProcess, FileNotFoundError):
                total += process.memory_full_info().pss
                if process != here:
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    held = {name: 1024 * int(size) for name, size in re.findall(r"(\w+):\s+(\d+) kB", status)}
                    self.worker = max(self.worker, held.get("VmHWM", 0))
                    self.worker_alone = max(self.worker_alone, held.get("RssAnon", 0))
        self.total = max(self.total, total)

    def __str__(self) -> str:
        return (
            f"{self.seconds:.0f} s, of which {self.before_tasks:.0f} s before the first task; "
            f"all processes {self.total / 2**30:.2f} GiB; a worker "
            f"{self.worker / 2**30:.2f} GiB, and {self.worker_alone / 2**30:.2f} GiB without what is shared"
        )


@contextmanager
def on_two_workers() -> Iterator[tuple[LazyEngine, Usage]]:
    usage, ended, started = Usage(), threading.Event(), time.perf_counter()

    def watch() -> None:
        while not ended.wait(1):
            usage.look()

    def progress(*_: object) -> None:
        usage.before_tasks = usage.before_tasks or time.perf_counter() - started

    with LazyEngine(Choice("ray", workers=2), TasksSettings(), progress) as engine:
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield engine, usage
        finally:
            ended.set()
            watcher.join()
        usage.look()
    usage.seconds = time.perf_counter() - started
