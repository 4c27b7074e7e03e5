"""`myocohort compare`."""

from typing import Annotated

import typer

from myocohort_services.cli.summary import show_omissions
from myocohort_services.cli.terminal import (
    SUBJECTS_SET_ASIDE,
    JsonOption,
    StudyArgument,
    WorkersOption,
    print_json,
    print_table,
    progress_bars,
    say,
)

PANEL = "Results"


def compare(
    study: StudyArgument,
    table: Annotated[str, typer.Argument(metavar="TABLE", help="The new subjects, as in a subjects table.")],
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write a printable page for each subject here.")
    ] = None,
    backend: Annotated[
        str, typer.Option(metavar="serial|ray|dask", help="What measures them. Ray pays for hundreds.")
    ] = "serial",
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare new subjects with the study's reference group. The store is only read."""
    from myocohort.measures.registry import MEASURES
    from myocohort_services.backends.interface import Choice
    from myocohort_services.new_subjects import compare_table

    with progress_bars() as progress:
        found = compare_table(study, table, out, Choice(backend, None, workers), progress)

    if as_json:
        subjects = [each.facts() | {"page": found.pages.get(each.subject.name)} for each in found.patients]
        print_json({"reference": found.reference, "subjects": subjects, "set_aside": found.set_aside})
    else:
        for patient in found.patients:
            say(f"{patient.subject.name}, against {patient.reference}. {' '.join(patient.verdicts())}")
            shown = [name for name in patient.measures if MEASURES[name].main or name in patient.unusual]
            rows = [(MEASURES[name].heading, *patient.cells(name)) for name in shown]
            print_table(("Measure", "Value", "95 % range", "z"), rows)
            for line in (*(f"Quality flag: {each}" for each in patient.flags), *patient.cautions):
                say(line)
        show_omissions({"set_aside": found.set_aside, "left_out": []})
        say(
            f"Pages: {out}"
            if found.pages
            else "`--out DIR` writes a page with every measure for each subject."
        )
    if found.set_aside:
        raise typer.Exit(SUBJECTS_SET_ASIDE)
