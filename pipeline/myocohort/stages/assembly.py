"""From one object per subject to arrays in the table's order, many subjects to a chunk."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import Arrays, Values
from myocohort.fingerprint import fingerprint
from myocohort.stages.engine import Engine, Task
from myocohort.store.writing import GroupWriter, missing_value, numpy_dtype

RowFunction: TypeAlias = Callable[..., Values]

_TASK_BYTES = 32 * 2**20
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
    *,
    keys: Sequence[object] | None = None,
    lasting: tuple[Collection[str], Sequence[object]] = ((), ()),
    label: str | None = None,
) -> int:
    """Fill the variables `names`, which start with `subject`, one task to a chunk. Gives a chunk's size.

    `arguments` has an entry for each subject of the table: None where there is no result, else what the
    module-level function `row` takes to give that subject's values. `sizes` has the other dimensions.
    Values that are absent or shorter, as with fewer frames, are padded as missing. A name that the
    group does not declare is an error.

    `keys` has all that each subject's values depend on. A chunk with the same keys is not made again.
    `lasting` names variables that depend on less, with keys of their own, and so are written less often.
    """
    shapes = {name: tuple(sizes[dim] for dim in writer.group[name].dims[1:]) for name in names}
    each = {
        name: math.prod(shape) * numpy_dtype(writer.group[name]).itemsize for name, shape in shapes.items()
    }
    large, total = [name for name in names if each[name] >= _SMALL_BYTES], sum(each.values())
    chunk = max(1, min(_TASK_BYTES // total, _MOST_SUBJECTS, len(arguments)))
    chunks = [slice(start, start + chunk) for start in range(0, len(arguments), chunk)]
    made_from = [
        " ".join(fingerprint(some[rows], shapes, chunk) for some in (lasting[1], keys))
        for rows in chunks
        if keys
    ]
    compared = list(enumerate(zip(made_from, writer.kept, strict=False)))
    same = {at for at, (now, kept) in compared if now == kept}
    alike = {at for at, (now, kept) in compared if now.split()[0] == kept.split()[0]}
    small = _missing(writer, len(arguments), {name: shapes[name] for name in names if name not in large})
    if alike:
        writer.resize(large, len(arguments))
        for name, values in small.items():
            before = writer.read(name)
            for at in same:
                values[chunks[at]] = before[chunks[at]]
    else:
        writer.allocate(large, {**sizes, "subject": len(arguments)}, chunk)
    changed, memory = [at for at in range(len(chunks)) if at not in same], (3 * chunk + 4) * total
    renewed = {name: shape for name, shape in shapes.items() if name in small or name not in lasting[0]}
    tasks = [
        Task(
            _write_chunk,
            (writer, chunks[at].start, row, arguments[chunks[at]], renewed if at in alike else shapes, large),
            memory,
        )
        for at in changed
    ]
    for at, block in zip(changed, engine.run(label or f"Storing {writer.group.name}", tasks), strict=True):
        for name, values in small.items():
            values[chunks[at]] = block[name]
    writer.write(small)
    if keys:
        writer.record_chunks(names, made_from)
    return chunk


def _missing(
    writer: GroupWriter, subjects: int, shapes: Mapping[str, tuple[int, ...]]
) -> dict[str, NDArray[Any]]:
    group = writer.group
    return {
        name: np.full((subjects, *shape), missing_value(group[name]), numpy_dtype(group[name]))
        for name, shape in shapes.items()
    }


def _write_chunk(
    writer: GroupWriter,
    start: int,
    row: RowFunction,
    arguments: Sequence[tuple[Any, ...] | None],
    shapes: Mapping[str, tuple[int, ...]],
    large: Collection[str],
) -> Arrays:
    """Store these subjects' `large` variables, and give back the others."""
    block = _missing(writer, len(arguments), shapes)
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
    writer.write_rows(start, {name: block.pop(name) for name in large if name in shapes})
    return block
