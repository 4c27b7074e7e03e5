"""`myocohort init`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from myocohort_services.cli.terminal import JsonOption, print_json, say

PANEL = "Studies"


class UnnamedSurface(StrEnum):
    RV = "rv"
    LV_ENDO = "lv_endo"


def init(
    exports: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of exports.", show_default=False)],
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
    as_json: JsonOption = False,
) -> None:
    """Write a subjects table and a study file for a folder of exports. Nothing is overwritten."""
    from myocohort.analyses.study_file import StudyFile
    from myocohort.inputs.new_study import start_study

    started = start_study(
        exports, out or exports, surface.value, StudyFile, demographics=demographics, workbook=xlsx
    )
    if as_json:
        print_json(started)
        return
    inputs = ", ".join(f"{count} with {column}" for column, count in started["inputs"].items())
    say(f"Subjects found: {started['subjects']} ({inputs}).")
    for note in started["notes"]:
        say(note)
    say(f"Fill in what you know of them in {started['table']}, and then:")
    say(f"  myocohort check {shlex.quote(started['study'])}")
