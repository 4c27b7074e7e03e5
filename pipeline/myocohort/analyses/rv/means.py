"""What changes in the group `rv` with every subject who joins: the aligned surfaces, and the means."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.rv.route import aligned_ends
from myocohort.analyses.rv.variables import SUMMARISED
from myocohort.arrays import Arrays, BoolArray, FloatArray, Points
from myocohort.stages.engine import Engine, Task
from myocohort.store.writing import GroupWriter

ALIGNED = ("aligned_points", "aligned_es_points")
# So many of the store's chunks make one of these smaller variables, and one task.
_CHUNKS = 4


def write_means(
    engine: Engine, writer: GroupWriter, in_mean: BoolArray, mean_shape: Points, chunk: int
) -> None:
    """From counts, sums and sums of squares: one pass over the subjects, which never holds them all."""
    size = _CHUNKS * chunk
    writer.allocate(ALIGNED, {"subject": len(in_mean), "point": len(mean_shape), "xyz": 3}, size)
    parts = [slice(start, start + size) for start in range(0, len(in_mean), size)]
    tasks = [Task(_align_and_sum, (writer, rows, in_mean[rows], mean_shape)) for rows in parts]
    sums = engine.run("Averaging right ventricles", tasks)
    for name in SUMMARISED:
        count, total, squares = np.sum([each[name] for each in sums], axis=0)
        mean = total / np.where(count > 0, count, np.nan)
        variance = np.clip(squares - total * mean, 0, None) / np.where(count > 1, count - 1, np.nan)
        writer.write({f"mean_{name}": mean, f"sd_{name}": np.sqrt(variance)})


def _align_and_sum(writer: GroupWriter, rows: slice, in_mean: BoolArray, mean_shape: Points) -> Arrays:
    points, diastole, systole = (writer.read(name, rows) for name in ("points", "ed_frame", "es_frame"))
    aligned = {name: np.full((len(points), *mean_shape.shape), np.nan, np.float32) for name in ALIGNED}
    for row in np.flatnonzero(np.isfinite(points[:, 0, 0, 0])):
        ends = points[row, [int(diastole[row]), int(systole[row])]]
        for name, surface in aligned_ends(ends[0], ends[1], mean_shape).items():
            aligned[name][row] = surface
    writer.write_rows(rows.start, aligned)
    return {
        name: _sums((aligned[name] if name in aligned else writer.read(name, rows))[in_mean])
        for name in SUMMARISED
    }


def _sums(values: NDArray[Any]) -> FloatArray:
    """(power, ...): of the powers 0, 1 and 2 of the values that are known, over the first axis."""
    known = ~np.isnan(values)
    values = np.where(known, values, 0).astype(np.float64)
    return np.stack([known.sum(axis=0), values.sum(axis=0), (values * values).sum(axis=0)])
