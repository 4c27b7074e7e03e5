"""`myocohort export`."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Annotated

import typer

from myocohort_services.cli.terminal import (
    JsonOption,
    StudyArgument,
    WorkersOption,
    print_json,
    progress_bars,
    say,
)

PANEL = "Results"


def export(
    study: StudyArgument,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="New, or with an unedited export.")],
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART...", help="tables, figures, paraview, review or labels. Default: all but labels."
        ),
    ] = None,
    subject: Annotated[
        list[str] | None,
        typer.Option(
            metavar="S...",
            help="Whose hearts to write. Default: ten for ParaView, and all for review or labels.",
        ),
    ] = None,
    all_subjects: Annotated[
        bool, typer.Option("--all-subjects", help="Write everyone's heart for ParaView: some 7 MB each.")
    ] = False,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write tables, figures, ParaView series, the review page or labels to edit. It only reads the store."""
    from myocohort import location
    from myocohort.analyses.catalogue import ANALYSES
    from myocohort.analyses.study_file import open_study
    from myocohort.outputs.export.folder import Steps, export
    from myocohort.stages.engine import Task
    from myocohort_services.backends.interface import Choice
    from myocohort_services.engine import LazyEngine

    loaded = open_study(location.absolute(study))
    choice = Choice("processes", None, workers)

    def on_workers(steps: Steps) -> None:
        # The workers end here, so that none is still writing when a stopped export removes its draft.
        with LazyEngine(choice, loaded.settings.tasks, progress) as engine, ThreadPoolExecutor() as threads:
            engine.start()
            try:
                running = [threads.submit(engine.run, label, list(map(Task, jobs))) for label, jobs in steps]
                for each in as_completed(running):
                    each.result()
            finally:
                engine.stop()

    with progress_bars() as progress:
        summary = export(
            loaded,
            ANALYSES,
            folder,
            only=only or (),
            subjects=subject or (),
            all_subjects=all_subjects,
            carry_out=on_workers,
        )
    if as_json:
        print_json(summary)
        return
    for entry in summary["written"]:
        say(f"Written: {entry}")
    if not summary["written"]:
        say("Nothing was written. Review and labels need cines that this release has tracked.")
    if summary["subjects"] and not (subject or all_subjects):
        say(f"For ParaView: the mean, and {', '.join(summary['subjects'])}. Choose others with --subject.")
