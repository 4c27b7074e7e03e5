"""From one object per subject to arrays in the table's order, many subjects to a chunk."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from myocohort.arrays import Arrays, Values
from myocohort.stages.engine import Engine, Task
from myocohort.store.writing import GroupWriter, missing_value, numpy_dtype

RowFunction: TypeAlias = Callable[..., Values]

_TASK_BYTES = 96 * 2**20
_MOST_SUBJECTS = 256
# A variable with less than this for each subject would make many tiny files. The coordinator writes it whole.
_SMALL_BYTES = 1024


def assemble(
    engine: Engine,
    writer: GroupWriter,
    row: RowFunction,
    arguments: Sequence[tuple[Any, ...] | None],
    names: Collection[str],
    sizes: Mapping[str, int],
) -> None:
    """Fill the variables `names`, whose first dimension is `subject`, one task to a chunk.

    `arguments` has an entry for each subject of the table: None where there is no result, else what the
    module-level function `row` takes to give that subject's values. `sizes` has the other dimensions.
    Values that are absent or shorter, as with fewer frames, are padded as missing. A name that the
    group does not declare is an error.
    """
    shapes = {name: tuple(sizes[dim] for dim in writer.group[name].dims[1:]) for name in names}
    each = {
        name: math.prod(shape) * numpy_dtype(writer.group[name]).itemsize for name, shape in shapes.items()
    }
    large, total = [name for name in names if each[name] >= _SMALL_BYTES], sum(each.values())
    most = max(1, min(_TASK_BYTES // total, _MOST_SUBJECTS))
    # Evenly, since zarr pads a short last chunk to the size of the others.
    chunk = math.ceil(len(arguments) / math.ceil(len(arguments) / most))
    writer.allocate(large, {**sizes, "subject": len(arguments)}, chunk)
    memory = (3 * chunk + 4) * total
    tasks = [
        Task(_write_chunk, (writer, start, row, arguments[start : start + chunk], shapes, large), memory)
        for start in range(0, len(arguments), chunk)
    ]
    small = engine.run(f"Assembling {writer.group.name}", tasks)
    writer.write({name: np.concatenate([block[name] for block in small]) for name in small[0]})


def _write_chunk(
    writer: GroupWriter,
    start: int,
    row: RowFunction,
    arguments: Sequence[tuple[Any, ...] | None],
    shapes: Mapping[str, tuple[int, ...]],
    large: Collection[str],
) -> Arrays:
    """Store these subjects' `large` variables, and give back the others."""
    block = {
        name: np.full(
            (len(arguments), *shape), missing_value(writer.group[name]), numpy_dtype(writer.group[name])
        )
        for name, shape in shapes.items()
    }
    declared = {variable.name for variable in writer.group.variables}
    for index, given in enumerate(arguments):
        values = {} if given is None else row(*given)
        if undeclared := values.keys() - declared:
            raise KeyError(f"the group {writer.group.name} does not declare {', '.join(sorted(undeclared))}")
        for name in values.keys() & block.keys():
            value = np.asarray(values[name])
            if value.ndim != len(shapes[name]):
                raise ValueError(f"{name} has shape {value.shape}, where {shapes[name]} is declared")
            corner: tuple[Any, ...] = (index, *map(slice, value.shape))
            block[name][corner] = value[()]
    writer.write_rows(start, {name: block.pop(name) for name in large})
    return block
