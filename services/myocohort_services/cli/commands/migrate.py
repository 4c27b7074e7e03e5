"""`myocohort migrate`."""

from typing import Annotated

import typer

from myocohort_services.cli.summary import show_omissions
from myocohort_services.cli.terminal import (
    JsonOption,
    StudyArgument,
    WorkersOption,
    print_json,
    progress_bars,
    say,
)

PANEL = "Studies"


def migrate(
    study: StudyArgument,
    backend: Annotated[
        str, typer.Option(metavar="serial|ray|dask", help="What computes the results. Ray pays for hundreds.")
    ] = "serial",
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring a store of an earlier release to the current format. It reads no mesh, image or share."""
    from myocohort import location
    from myocohort.analyses.migrating import migrate_store
    from myocohort.analyses.study_file import study_of_store
    from myocohort.outputs.results import finished_record
    from myocohort.store.layout import FORMAT_VERSION
    from myocohort.store.migration.old_results import old_store
    from myocohort_services.backends.interface import Choice
    from myocohort_services.engine import LazyEngine

    loaded = study_of_store(location.absolute(study))[0]
    choice = Choice(backend, None, workers)
    with progress_bars() as progress, LazyEngine(choice, loaded.settings.tasks, progress) as engine:
        migrated = migrate_store(loaded, engine)
    record, old = migrated or finished_record(loaded.store), migrated and old_store(loaded.store)
    if as_json:
        facts = {
            "store": loaded.store,
            "format": FORMAT_VERSION,
            "migrated": bool(migrated),
            "old_results": old,
        }
        print_json(
            facts
            | {"stages": record["stages"], "set_aside": record["set_aside"], "left_out": record["left_out"]}
        )
    elif migrated:
        show_omissions(record)
        say(f"{loaded.store} now has format {FORMAT_VERSION}, with the cohort's results computed again.")
        say(f"The old results stay in {old} until `run --prune`. `myocohort report` writes the new report.")
    else:
        say(f"{loaded.store} has format {FORMAT_VERSION} already.")
