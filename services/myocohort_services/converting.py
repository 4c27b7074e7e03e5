"""Writing the cines of one DICOM exam, or of a folder of many, as NIfTI."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypedDict

from myocohort import location
from myocohort.errors import InputError
from myocohort.inputs.discovery.subjects import Discovery, discover
from myocohort.inputs.images.conversion import cines_of_exam
from myocohort.inputs.images.formats import write_volume
from myocohort.outputs.new_files import require_new
from myocohort.scratch import scratch_folder

_WORTH_PROCESSES = 8


class WrittenCine(TypedDict):
    file: str
    source: str
    slices: int
    frames: int


class Conversion(TypedDict):
    """`kept` are the exams that had been converted before, and `set_aside` says why others could not be."""

    cines: list[WrittenCine]
    written: list[str]
    kept: list[str]
    set_aside: dict[str, str]
    notes: list[str]


def convert(
    sources: Sequence[str],
    out: Path,
    series: str | None,
    frames: bool,
    workers: int | None,
    progress: Callable[[str, int, int], None],
) -> Conversion:
    """One exam goes into `out`. Each of several goes into a folder there, named as `init` names it."""
    notes: list[str] = []
    exams: dict[str, str] = {}
    for source in sources:
        found = discover(Path(source), "rv", False, progress) if Path(source).is_dir() else Discovery()
        below = {row["subject"]: row["cine"] for row in found.rows if _is_exam(row)}
        below = below or {location.basename(source): source}
        if twice := sorted(below.keys() & exams.keys()):
            raise InputError(f"Two exams are called {twice[0]}.", "Name the folder that holds both.")
        exams |= below
        notes += found.notes
    done = Conversion(cines=[], written=[], kept=[], set_aside={}, notes=notes)
    if len(exams) == 1 and not (out / next(iter(exams))).is_dir():
        done["cines"], done["written"] = _write(sources[0], out, series, frames)
        return done
    done["kept"] = [name for name in exams if (out / name / "short_axis.nii.gz").exists()]
    new = sorted(exams.keys() - done["kept"])
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        each = pool.map if len(new) >= _WORTH_PROCESSES and workers != 1 else map
        results = each(
            partial(_attempt, series, frames), [exams[name] for name in new], [out / name for name in new]
        )
        for count, (name, result) in enumerate(zip(new, results, strict=True), 1):
            if isinstance(result, InputError):
                done["set_aside"][name] = str(result)
            else:
                done["cines"] += result[0]
                done["written"] += result[1]
            progress("Converting exams", count, len(new))
    return done


def _is_exam(row: dict[str, str]) -> bool:
    return "cine" in row and Path(row["cine"]).is_dir()


def _attempt(
    series: str | None, frames: bool, exam: str, folder: Path
) -> tuple[list[WrittenCine], list[str]] | InputError:
    try:
        return _write(exam, folder, series, frames)
    except InputError as fault:
        return fault


def _write(exam: str, folder: Path, series: str | None, frames: bool) -> tuple[list[WrittenCine], list[str]]:
    """The short axis is moved into place last, so an exam that has one is whole."""
    cines = cines_of_exam(exam, series)
    files = {name: image for cine in cines for name, image in cine.files(frames)}
    require_new(folder / name for name in files)
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder) as scratch:
        for number, image in enumerate(files.values()):
            write_volume(image, scratch / f"{number}.nii.gz")
        for number, name in reversed(list(enumerate(files))):
            (folder / name).parent.mkdir(exist_ok=True)
            (scratch / f"{number}.nii.gz").replace(folder / name)
    described = [
        WrittenCine(
            file=str(folder / f"{cine.name}.nii.gz"),
            source=cine.series,
            slices=cine.image.grid.shape[0],
            frames=len(cine.image.values),
        )
        for cine in cines
    ]
    return described, [str(folder / name) for name in files]
