"""An export as a whole. It appears complete or not at all, and replaces only an unedited export."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import TypeAlias, TypedDict

import numpy as np

from myocohort.arrays import IntArray
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.outputs.export.replacing import move_into, require_replaceable
from myocohort.outputs.export.spreadsheets import write_csv, write_workbook
from myocohort.outputs.export.tables import all_tables
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.new_files import local_folder
from myocohort.outputs.report.contents import all_figures
from myocohort.outputs.results import Job, Presentation, Results, reading, spread_over
from myocohort.scratch import scratch_folder

Steps: TypeAlias = Iterable[tuple[str, Sequence[Job]]]
"""Labelled jobs, of which none depends on another."""
_Opener: TypeAlias = Callable[[], Results]

_ENTRIES = {"tables": ("tables", "results.xlsx"), "figures": ("figures",), "paraview": ("paraview",)}
_DEFAULT_SUBJECTS, _SERIES_PER_JOB = 10, 16


class Exported(TypedDict):
    """`subjects` are those whose hearts were written for ParaView."""

    folder: str
    written: list[str]
    subjects: list[str]


def in_turn(steps: Steps) -> None:
    for _, jobs in steps:
        for job in jobs:
            job()


def export(
    study: Study,
    analyses: Sequence[Presentation],
    folder: str,
    *,
    only: Sequence[str] = (),
    subjects: Sequence[str] = (),
    all_subjects: bool = False,
    carry_out: Callable[[Steps], None] = in_turn,
) -> Exported:
    """Write the parts `only`, or the usual ones. ParaView's has the cohort's mean and some of the subjects.

    The analyses' own parts are of the named `subjects`, or of all. `carry_out` may start on the first
    steps while the later ones are made.
    """
    own = {name: part for each in analyses for name, part in each.parts.items()}
    known = _ENTRIES | {name: (name,) for name in own}
    if unknown := [part for part in only if part not in known]:
        raise InputError(f"An export has no part {unknown[0]!r}.", f"Choose from {', '.join(known)}.")
    usual = [*_ENTRIES, *(name for name, part in own.items() if part.by_default)]
    parts, target = list(dict.fromkeys(only or usual)), local_folder(folder)
    if target.resolve().is_relative_to(Path(study.store).resolve()):
        raise InputError(f"{folder} is inside the store, where a run may remove it.", "Name another folder.")
    entries = [entry for part in parts for entry in known[part]]
    require_replaceable(target, entries)
    with ExitStack() as tidying:
        with reading(study.store, analyses, study) as results:
            rows = _chosen(results, subjects if "paraview" in parts else (), all_subjects)
            names, named = results.names(rows) if "paraview" in parts else [], _named(results, subjects)
            tidying.callback(_remove_empty, [each for each in (target, *target.parents) if not each.exists()])
            target.mkdir(parents=True, exist_ok=True)
            draft = tidying.enter_context(scratch_folder(target))
            carry_out(_steps(results, parts, draft, rows, named))
        written = [entry for entry in entries if Path(draft, entry).exists()]
        move_into(target, draft, entries)
    return {"folder": str(target), "written": [str(target / entry) for entry in written], "subjects": names}


def _remove_empty(folders: Sequence[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()


def _named(results: Results, names: Sequence[str]) -> IntArray | None:
    listed = results.table["subject"]
    if unknown := sorted(set(names) - set(listed)):
        raise InputError(
            f"There is no subject {unknown[0]!r}.", "Name one as the table does.", "unknown subject"
        )
    return np.flatnonzero(listed.isin(names)) if names else None


def _chosen(results: Results, names: Sequence[str], everyone: bool) -> IntArray:
    meshed = np.zeros(len(results.table), bool)
    for each in results.shown:
        if each.has_series:
            meshed |= each.has_series(results)
    rows = np.flatnonzero(meshed)
    known = dict(zip(results.names(rows), rows, strict=True))
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"The store holds no meshes of a subject called {unknown[0]!r}.",
            "Name one as the table does; `myocohort status` lists those that were set aside.",
            "unknown subject",
        )
    if everyone:
        return rows
    return np.unique([known[name] for name in names]) if names else spread_over(rows, _DEFAULT_SUBJECTS)


def _steps(
    results: Results, parts: Sequence[str], draft: Path, rows: IntArray, named: IntArray | None
) -> Steps:
    # A job opens the results where it runs.
    opener = partial(Results, results.store, results.record, results.analyses)
    if "tables" in parts:
        yield "Tables", [partial(_tables, opener, draft)]
    if "paraview" in parts:
        batches = np.array_split(np.array([None, *rows.tolist()]), 1 + len(rows) // _SERIES_PER_JOB)
        yield "ParaView", [partial(_series, opener, each.tolist(), draft / "paraview") for each in batches]
    for name, part in (item for each in results.shown for item in each.parts.items()):
        if name in parts:
            yield name.capitalize(), list(part.jobs(results, draft / name, named))
    if "figures" in parts:
        yield "Figures", list(_figures(results, draft / "figures"))


def _tables(opener: _Opener, folder: Path) -> None:
    tables = all_tables(opener())
    (folder / "tables").mkdir()
    for name, table in tables.items():
        write_csv(table, folder / "tables" / f"{name}.csv")
    write_workbook(tables, folder / "results.xlsx")


def _figures(results: Results, folder: Path) -> Iterator[Job]:
    if not (figures := all_figures(results)):
        return
    folder.mkdir()
    captions = [f"{name}\n{figure.title}. {figure.caption}\n" for name, figure in figures.items()]
    (folder / "captions.txt").write_text("\n".join(captions), "utf-8")
    for each in results.shown:
        each.pictures(results, folder)
    for figure in sorted(figures.values(), key=lambda each: -len(each.panels)):
        yield partial(_draw, figure, folder)


def _draw(figure: Figure, folder: Path) -> None:
    from myocohort.outputs.figures.drawing import encode

    drawn = figure.draw()
    for kind in ("png", "svg"):
        (folder / f"{figure.name}.{kind}").write_bytes(encode(drawn, kind))


def _series(opener: _Opener, rows: Sequence[int | None], folder: Path) -> None:
    results = opener()
    for row, each in product(rows, results.shown):
        each.series(results, row, folder / ("mean" if row is None else results.file_name(row)))
