"""Tasks that each do a little for many subjects."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from myocohort.stages.engine import Engine, Task
from myocohort.store.objects import Result

Item = TypeVar("Item")
Value = TypeVar("Value")

SUBJECTS_PER_TASK = 128


def in_batches(items: Sequence[Item], size: int = SUBJECTS_PER_TASK) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def for_each(
    engine: Engine,
    label: str,
    function: Callable[..., Value],
    items: Sequence[Any],
    *arguments: object,
    size: int = SUBJECTS_PER_TASK,
) -> list[Value]:
    """`function(item, *arguments)` of each item, on the workers. The values should be small."""
    tasks = [Task(_apply, (function, batch, arguments)) for batch in in_batches(items, size)]
    return [value for batch in engine.run(label, tasks) for value in batch]


def gather(engine: Engine, label: str, results: Sequence[Result], *names: str) -> list[list[Any]]:
    """For each of `names`, its value in each result, as Python's own numbers, text and lists."""
    rows = for_each(engine, label, Result.load, results, *names)
    return [[row[name].tolist() for row in rows] for name in names]


def _apply(function: Callable[..., Value], batch: Sequence[Any], arguments: Sequence[object]) -> list[Value]:
    return [function(item, *arguments) for item in batch]
