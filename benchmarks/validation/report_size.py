"""The report's size and memory for a large cohort, on a finished study's store tiled to that many subjects.

    myocohort demo demo
    python -m benchmarks.validation.report_size demo [--subjects 10000] [--export tables paraview]

Every chunk of a variable is a hard link to its first, so the store has a real one's chunks and takes no room.
Its numbers mean nothing. The exit status is 1 if a limit is passed.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import zarr

from myocohort.store import groups, root

MOST_MEGABYTES, MOST_GIBIBYTES = 25, 2
CHUNK_BYTES = 8 * 2**20


def tile(source: Path, target: Path, subjects: int) -> None:
    """A copy of the study in `source`, with its store's subjects repeated."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("meshes", "*.html"))
    store = target / "results.zarr"
    root.drop_index(str(store))
    for folder in [file.parent for file in store.glob("*/*/zarr.json")]:
        array = zarr.open_array(folder)
        if "subject" in (array.metadata.dimension_names or ()):
            _tile_array(folder, array, subjects)
    for name in [file.parent.name for file in store.glob("*/zarr.json")]:
        groups.annotate(str(store), name, inventory=groups.inventory(str(store), name))


def _tile_array(folder: Path, array: zarr.Array, subjects: int) -> None:
    axis, values = array.metadata.dimension_names.index("subject"), array[...]
    had, rows = array.shape[axis], array.chunks[axis]
    if rows == had:
        rows = min(max(had * CHUNK_BYTES // values.nbytes, 1), subjects)
    values = values.take(np.arange(rows) % had, axis)
    if folder.name == "frames":
        # Variables repeat with different periods, so nobody may claim a frame that another lacks.
        values[:] = np.nanmin(values)
    if folder.name == "subject":
        rows, values = subjects, np.array([f"sim-{number:05d}" for number in range(subjects)], values.dtype)
    if folder.name == "participant":
        values = np.array([each and f"{each}-{row // had}" for row, each in enumerate(values)], values.dtype)
    tiled = zarr.create_array(
        folder,
        shape=(*values.shape[:axis], subjects, *values.shape[axis + 1 :]),
        chunks=values.shape,
        dtype=array.metadata.data_type,
        fill_value=array.fill_value,
        compressors=array.compressors,
        dimension_names=array.metadata.dimension_names,
        attributes=dict(array.attrs),
        overwrite=True,
        config={"write_empty_chunks": True},
    )
    tiled[(*[slice(None)] * axis, slice(rows))] = values
    files = [
        folder.joinpath("c", *(str(chunk * (dim == axis)) for dim in range(values.ndim)))
        for chunk in range(math.ceil(subjects / rows))
    ]
    for file in files[1:]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.hardlink_to(files[0])


def peak_memory(*arguments: object) -> float:
    """Of one command, in GiB."""
    process = subprocess.Popen([Path(sys.executable).with_name("myocohort"), *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"myocohort {arguments[0]} failed")
    gibibytes = usage.ru_maxrss / 2**20
    print(
        f"{arguments[0]}: {gibibytes:.2f} GiB at most, {usage.ru_utime + usage.ru_stime:.0f} s of CPU",
        flush=True,
    )
    return gibibytes


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="the folder of a finished study")
    parser.add_argument("--subjects", type=int, default=10_000)
    parser.add_argument("--export", nargs="*", default=[], help="parts of the export to measure too")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        study = Path(scratch, "study")
        tile(given.study, study, given.subjects)
        memory = [peak_memory("report", study)]
        megabytes = (study / "report.html").stat().st_size / 1e6
        print(f"report.html: {megabytes:.1f} MB for {given.subjects:,} subjects", flush=True)
        memory += [
            peak_memory("export", study, Path(scratch, "out"), "--only", part) for part in given.export
        ]
    return megabytes < MOST_MEGABYTES and max(memory) < MOST_GIBIBYTES


if __name__ == "__main__":
    sys.exit(not main())
