"""`myocohort init`."""

import shlex
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from myocohort_services.cli.terminal import JsonOption, print_json, progress_bars, say

PANEL = "Studies"


class UnnamedSurface(StrEnum):
    RV = "rv"
    LV_ENDO = "lv_endo"


def init(
    exports: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder of exams or meshes.", show_default=False)
    ],
    out: Annotated[Path | None, typer.Option(help="Where to write the two files. Default: DIR.")] = None,
    surface: Annotated[
        UnnamedSurface, typer.Option(help="What meshes are, where their names do not say.")
    ] = UnnamedSurface.RV,
    demographics: Annotated[
        bool, typer.Option("--demographics", help="Fill in age, sex, height and weight from DICOM headers.")
    ] = False,
    xlsx: Annotated[
        bool, typer.Option("--xlsx", help="Write the table for Excel, instead of as CSV.")
    ] = False,
    update: Annotated[
        bool,
        typer.Option("--update", help="Add rows for new subjects to the table, and change no other cell."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a subjects table and a study file for a folder of exams or meshes. Nothing is overwritten."""
    from myocohort.analyses.study_file import StudyFile
    from myocohort.inputs.discovery.subjects import discover
    from myocohort.inputs.new_study import start_study, update_study

    with progress_bars() as progress:
        find = partial(discover, exports.resolve(), surface.value, demographics, progress)
        if update:
            started = update_study(out or exports, find, StudyFile)
        else:
            started = start_study(out or exports, find, StudyFile, workbook=xlsx)
    if as_json:
        print_json(started)
        return
    inputs = ", ".join(f"{count} with {column}" for column, count in started["inputs"].items())
    say(
        f"Subjects {'added' if update else 'found'}: {started['subjects']}{f' ({inputs})' if inputs else ''}."
    )
    for note in started["notes"]:
        say(note)
    say(f"Fill in what you know of them in {started['table']}, and then:")
    say(f"  myocohort run {shlex.quote(started['study'])}")
