"""`myocohort share`."""

from typing import Annotated

import typer

from myocohort_services.cli.terminal import JsonOption, StudyArgument, print_json, say

PANEL = "Results"


def share(
    study: StudyArgument,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A new file, such as site-a.share.")],
    keep_names: Annotated[
        bool, typer.Option("--keep-names", help="Send the subjects' names instead of codes.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a site's results as one file for another study's `pool`, and say what it holds."""
    from myocohort import location
    from myocohort.analyses.catalogue import ANALYSES
    from myocohort.analyses.sharing.description import describe, people_in, shared_cells
    from myocohort.analyses.sharing.writing import share_study
    from myocohort.analyses.study_file import open_study

    written = share_study(open_study(location.absolute(study)), ANALYSES, location.absolute(file), keep_names)
    description = "\n".join(describe(written))
    if not as_json:
        say(description)
        return
    print_json(
        {
            "file": written.file,
            "key": written.key,
            "subjects": len(written.manifest.subjects),
            "participants": people_in(written.manifest),
            "columns": list(shared_cells(written.manifest)),
            "withheld_columns": written.withheld,
            "description": description,
        }
    )
