"""`myocohort run`."""

from typing import Annotated

import typer

from myocohort_services.cli.summary import end_run, show_departed, show_omissions, show_stages
from myocohort_services.cli.terminal import (
    BackendOption,
    JsonOption,
    StudyArgument,
    WorkersOption,
    print_json,
    progress_bars,
)

PANEL = "Studies"


def run(
    study: StudyArgument,
    backend: BackendOption = "ray",
    address: Annotated[
        str | None, typer.Option(help="A running Ray cluster or Dask scheduler. Default: start one here.")
    ] = None,
    workers: WorkersOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would be computed, and why.")
    ] = False,
    prune: Annotated[
        bool,
        typer.Option(
            "--prune",
            help="Erase subjects who are no longer in the table, and results from before a migration.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Compute what is not yet done of a study."""
    from myocohort_services import running

    with progress_bars() as progress:
        summary = running.run(
            study,
            backend=backend,
            address=address,
            workers=workers,
            dry_run=dry_run,
            prune=prune,
            progress=progress,
        )
    if not dry_run:
        end_run(summary, as_json)
    elif as_json:
        print_json(summary)
    else:
        show_stages(summary["stages"])
        show_omissions(summary)
        show_departed(summary, "Would be erased")
