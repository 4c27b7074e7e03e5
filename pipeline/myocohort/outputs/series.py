"""A moving surface as a ParaView time series."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import Arrays, IntArray, Points, Triangles, Values
from myocohort.inputs.meshes.writing import pvd_bytes, vtp_bytes
from myocohort.outputs.stored import Stored

Fields = dict[str, NDArray[np.generic]]


def series_paths(folder: Path, stem: str, frames: int) -> list[Path]:
    """The file that ParaView opens, then one for each frame."""
    return [folder / f"{stem}.pvd", *(folder / f"{stem}_{frame:03d}.vtp" for frame in range(frames))]


def write_series(
    paths: Sequence[Path],
    rest: Points,
    moved: Points,
    triangles: Triangles,
    fields: Callable[[int], Values],
    times: Sequence[float] | None = None,
) -> None:
    """`moved` is (frame, point, 3). Each frame has `displacement` from `rest`, and its own `fields`."""
    index, *frames = paths
    index.parent.mkdir(parents=True, exist_ok=True)
    for frame, (path, points) in enumerate(zip(frames, moved, strict=True)):
        values = {"displacement": (points - rest).astype(np.float32), **fields(frame)}
        path.write_bytes(vtp_bytes(points, triangles, values))
    index.write_bytes(pvd_bytes([path.name for path in frames], times))


def write_fields(
    folder: Path,
    stem: str,
    rest: NDArray[Any],
    points: NDArray[Any],
    triangles: IntArray,
    still: Arrays,
    moving: Arrays,
    times: list[float],
) -> None:
    """`moving` fields are (point, frame)."""

    def fields(frame: int) -> Arrays:
        found = {**{name: values[:, frame] for name, values in moving.items()}, **still}
        return {
            name: each.astype(np.float32) if each.dtype.kind == "f" else each for name, each in found.items()
        }

    write_series(
        series_paths(folder, stem, len(points)), rest, points.astype(np.float32), triangles, fields, times
    )


def frame_times(group: Stored, row: int) -> list[float]:
    """In milliseconds where the table gives the time between frames, else in frames."""
    return (np.arange(group("frames")[row]) * np.nan_to_num(group("frame_ms")[row], nan=1)).tolist()


def by_chunk(group: Stored, name: str, rows: IntArray) -> list[IntArray]:
    """The rows in the batches in which they are stored, so that each chunk is read once, and alone."""
    chunks = rows // group.dataset[name].encoding["chunks"][0]
    return np.split(rows, np.flatnonzero(np.diff(chunks)) + 1)
