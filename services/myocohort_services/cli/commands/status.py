"""`myocohort status`."""

from typing import TYPE_CHECKING

from myocohort_services.cli.summary import show_changes, show_omissions, show_stages
from myocohort_services.cli.terminal import JsonOption, StudyArgument, print_json, say

if TYPE_CHECKING:
    from myocohort.store.runs import RunRecord

PANEL = "Studies"


def status(study: StudyArgument, as_json: JsonOption = False) -> None:
    """Show how far the latest run has come, what it changed, and who was set aside. It writes nothing."""
    from myocohort import location
    from myocohort.store.claim import is_claimed
    from myocohort.store.runs import latest_finished, latest_record
    from myocohort_services.coordinator.documents import untouched_study

    file = location.absolute(study)
    store, record, changed = (*found, []) if (found := untouched_study(file)) else _compared(file)
    if record and record["state"] == "running" and not is_claimed(store):
        # Read again: a run that has just ended has written that it finished.
        record = latest_record(store)
        if record and record["state"] == "running":
            record.update({"state": "stopped", "failure": "The run was killed."})
    finished = latest_finished(store) if record and record["state"] == "finished" else None
    changes = finished.get("changes", {}) if finished else {}
    if as_json:
        not_started = {"state": "not started", "stages": {}, "set_aside": [], "left_out": []}
        print_json({"store": store, "changed": changed, "changes": changes, **(record or not_started)})
        return
    if not record:
        say(f"Nothing has been run into {store} yet.")
        return
    say(f"The run of {record['started']} is {record['state']}; last heard of {record['updated']}.")
    if record["state"] == "stopped":
        say(f"{record['failure']} Run it again to resume.")
    if changed:
        say(f"The study has changed since, in {', '.join(changed)}. Run it again for its results.")
    show_stages(record["stages"], record["state"] == "stopped")
    if progress := record["progress"]:
        say(f"{progress['label']}: at least {progress['ended']} of {progress['total']} tasks ended.")
    show_changes(changes)
    show_omissions(record)


def _compared(file: str) -> tuple[str, "RunRecord | None", list[str]]:
    """The study's store, its latest record, and what has changed since that run finished."""
    from myocohort.analyses.study_file import inspect_study
    from myocohort.inputs.problems import refuse_if_any
    from myocohort.inputs.settings.faults import KEY_FAULTS
    from myocohort.store import root
    from myocohort.store.ownership import changes_since, require_own_store
    from myocohort.store.runs import latest_record

    study, faults = inspect_study(file)
    record = latest_record(study.store) if root.exists(study.store) else None
    if not record or any(each.cause in KEY_FAULTS for each in faults):
        refuse_if_any(faults)
    require_own_store(study, record)
    return (
        study.store,
        record,
        changes_since(study, record) if record and record["state"] == "finished" else [],
    )
