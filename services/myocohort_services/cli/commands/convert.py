"""`myocohort convert`."""

from typing import Annotated

import typer

from myocohort_services.cli.terminal import (
    SUBJECTS_SET_ASIDE,
    JsonOption,
    WorkersOption,
    print_json,
    print_table,
    progress_bars,
    say,
)

PANEL = "One subject"


def convert(
    exams: Annotated[
        list[str],
        typer.Argument(metavar="EXAMS...", help="Folders of one DICOM exam, or of many.", show_default=False),
    ],
    out: Annotated[str, typer.Argument(metavar="DIR", help="Where to write.", show_default=False)],
    series: Annotated[
        str | None, typer.Option(help="The short axis's series, if several could be: 7, or 7-18.")
    ] = None,
    frames: Annotated[
        bool, typer.Option("--frames", help="Also write each frame as a file, for a segmenter of your own.")
    ] = False,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the cines of DICOM exams as NIfTI, with no text from their headers. A study needs no copy."""
    from myocohort import location
    from myocohort.outputs.new_files import local_folder
    from myocohort_services import converting

    sources, folder = list(map(location.absolute, exams)), local_folder(out)
    with progress_bars() as progress:
        done = converting.convert(sources, folder, series, frames, workers, progress)
    stacks = [each for each in done["cines"] if each["slices"] > 1]
    if as_json:
        print_json(done)
    else:
        if len(stacks) == 1:
            print_table(list(stacks[0]), [list(each.values()) for each in done["cines"]])
        say(f"Exams converted into {folder}: {len(stacks)}. Converted before: {len(done['kept'])}.")
        for line in (
            *done["notes"],
            *(f"{name} is set aside: {why}" for name, why in done["set_aside"].items()),
        ):
            say(line)
        if frames:
            say("Segment each exam's `frames` into `labels` beside it, where `init` finds them.")
    if done["set_aside"]:
        raise typer.Exit(SUBJECTS_SET_ASIDE)
