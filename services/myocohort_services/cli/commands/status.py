"""`myocohort status`."""

from myocohort_services.cli.summary import show_omissions, show_stages
from myocohort_services.cli.terminal import JsonOption, StudyArgument, print_json, say

PANEL = "Studies"


def status(study: StudyArgument, as_json: JsonOption = False) -> None:
    """Show how far the latest run has come, and who was set aside. It only reads the store."""
    from myocohort import location
    from myocohort.analyses.study_file import inspect_study
    from myocohort.inputs.problems import refuse_if_any
    from myocohort.inputs.settings.faults import KEY_FAULTS
    from myocohort.store import root
    from myocohort.store.claim import is_claimed
    from myocohort.store.ownership import changes_since, require_own_store
    from myocohort.store.runs import latest_record

    loaded, faults = inspect_study(location.absolute(study))
    store = loaded.store
    exists = root.exists(store)
    # Asked first: a run that ends between the two questions has then written that it finished.
    held = exists and is_claimed(store)
    record = latest_record(store) if exists else None
    if not record or any(each.cause in KEY_FAULTS for each in faults):
        refuse_if_any(faults)
    require_own_store(loaded, record)
    if record and record["state"] == "running" and not held:
        record.update({"state": "stopped", "failure": "The run was killed."})
    changed = changes_since(loaded, record) if record and record["state"] == "finished" else []
    if as_json:
        not_started = {"state": "not started", "stages": {}, "set_aside": [], "left_out": []}
        print_json({"store": store, "changed": changed, **(record or not_started)})
        return
    if not record:
        say(f"Nothing has been run into {store} yet.")
        return
    say(f"The run of {record['started']} is {record['state']}; last heard of {record['updated']}.")
    if record["state"] == "stopped":
        say(f"{record['failure']} Run it again to resume.")
    if changed:
        say(f"The study has changed since, in {', '.join(changed)}. Run it again for its results.")
    show_stages(record["stages"])
    if progress := record["progress"]:
        say(f"{progress['label']}: {progress['ended']} of {progress['total']} tasks ended.")
    show_omissions(record)
