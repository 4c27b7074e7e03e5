"""`myocohort generate`."""

from typing import Annotated

import typer

from myocohort_services.cli.terminal import JsonOption, StudyArgument, print_json, print_table, say

PANEL = "Results"


def generate(
    study: StudyArgument,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="Gets a new folder for each age and group.")],
    age: Annotated[
        list[float] | None,
        typer.Option(metavar="A...", help="Ages, in years. Default: the mean, and 2 SD either side."),
    ] = None,
    group: Annotated[
        str | None, typer.Option(help="Whose model to use. Default: the subject's group, or every group.")
    ] = None,
    subject: Annotated[
        str | None, typer.Option(help="Whose anatomy to move. Default: a typical one of the group.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write the left ventricle beating as the age model expects at given ages. It only reads the store."""
    from myocohort import location
    from myocohort.analyses.age import generated_hearts
    from myocohort.analyses.study_file import open_study

    store = open_study(location.absolute(study)).store
    summary = generated_hearts.generate(store, folder, age or (), group, subject)
    if as_json:
        print_json(summary)
        return
    print_table(
        ("Group", summary["response"], "Anatomy of", "Open"),
        [
            (each["group"], f"{each['age']:g}", each["subject"], each["files"][0])
            for each in summary["generated"]
        ],
    )
    for caution in summary["cautions"]:
        say(caution)
