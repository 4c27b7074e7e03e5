"""`myocohort predict`."""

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


def predict(
    study: StudyArgument,
    table: Annotated[str, typer.Argument(metavar="TABLE", help="The new subjects. They need no ages.")],
    group: Annotated[
        str | None,
        typer.Option(help="Whose model to apply to everyone. Default: each subject's own group's."),
    ] = None,
    backend: Annotated[
        str, typer.Option(metavar="serial|ray|dask", help="What fits their motion. Ray pays for hundreds.")
    ] = "serial",
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Apply the study's age model to new subjects. The store is only read."""
    from myocohort.analyses.age.prediction import StoredModels
    from myocohort.analyses.catalogue import leading_to
    from myocohort.analyses.lv.cohort import FITS
    from myocohort_services.backends.interface import Choice
    from myocohort_services.new_subjects import new_subjects
    from myocohort_services.running import scratch_run

    with new_subjects(study, table) as (results, new), progress_bars() as progress:
        models, choice = StoredModels(results.store, group), Choice(backend, None, workers)
        with scratch_run(models.study_of(new, new.subjects), leading_to(FITS), choice, progress) as run:
            found = models.predict(run)

    if as_json:
        print_json(found)
    else:
        errors = {(each["model"], each["response"]): each["error"] for each in found["models"]}
        rows = [
            (
                each["subject"],
                each["model"],
                name,
                f"{value:.4g}",
                f"{errors[each['model'], name]:.3g}" if each["site_known"] else "unknown",
            )
            for each in found["predictions"]
            for name, value in each["predicted"].items()
        ]
        print_table(("Subject", "Model", "Response", "Predicted", "Typical error"), rows)
        notes: dict[str, dict[str, None]] = {}
        for each in found["predictions"]:
            for note in each["notes"]:
                notes.setdefault(note, {})[each["subject"]] = None
        for line in (*(f"{', '.join(names)}: {note}" for note, names in notes.items()), *found["cautions"]):
            say(line)
        show_omissions({"set_aside": found["set_aside"], "left_out": []})
    if found["set_aside"]:
        raise typer.Exit(SUBJECTS_SET_ASIDE)
