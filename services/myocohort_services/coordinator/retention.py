"""What a run may throw away. A mistyped path, a disk that is not mounted or the wrong table costs no work."""

from collections.abc import Collection, Mapping, Sequence

from myocohort import location
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.stages.stage import Run, Stage, SubjectStage
from myocohort.store import groups, root
from myocohort.store.layout import FILES, read_json, write_json
from myocohort.store.objects import Shelf
from myocohort.store.runs import latest_record


def remove_unneeded(run: Run, stages: Sequence[Stage], needed: Mapping[str, Collection[str]]) -> None:
    """Keep the `needed` objects, and the earlier ones of subjects that are now set aside.

    While there are such, the cohort's earlier objects stay too, unless a subject has left the study.
    """
    file = f"{run.study.store}/{FILES}/retained.json"
    before = read_json(file) or {"subjects": {}, "cohort": {}}
    subjects, cohort, waiting = {}, {}, False
    for stage in stages:
        if not isinstance(stage, SubjectStage):
            cohort[stage.name] = sorted(needed[stage.name])
            continue
        aside = {entry.subject for entry in run.set_aside if entry.analysis == stage.analysis}
        earlier = {name: key for name, key in before["subjects"].get(stage.name, {}).items() if name in aside}
        waiting |= any(key not in needed[stage.name] for key in earlier.values())
        subjects[stage.name] = {
            name: each.key for name, each in run.results.get(stage.name, {}).items()
        } | earlier
    enrolled = {each.name for each in run.study.subjects if not each.exclude}
    if waiting and all(keys.keys() <= enrolled for keys in before["subjects"].values()):
        cohort = before["cohort"]
    if (now := {"subjects": subjects, "cohort": cohort}) != before:
        write_json(file, now)
    for name, keys in needed.items():
        kept = {*keys, *subjects.get(name, {}).values(), *cohort.get(name, ())}
        Shelf(run.study.store, name).keep_only(kept)


def refuse_anothers_store(study: Study) -> None:
    """Two tables in one folder have the same default store, and each would remove the other's subjects."""
    if "store" in study.settings.model_fields_set or not root.exists(study.store):
        return
    record = latest_record(study.store)
    if (
        not record
        or "fingerprint" not in groups.attributes(study.store, "subjects")
        or groups.is_damaged(study.store, "subjects")
    ):
        return
    theirs, ours = (
        location.resolve(study.folder, table.replace("\\", "/"))
        for table in (record["settings"]["subjects"], study.settings.subjects)
    )
    if theirs == ours or all(
        entry.location != theirs for entry in location.list_folder(location.parent(theirs))
    ):
        return
    stored = groups.open_unchecked(study.store, "subjects", chunks=None)["subject"].values
    if lost := set(stored) - {each.name for each in study.subjects}:
        raise InputError(
            f"{study.store} holds the results of {theirs}. This would remove {len(lost)} of its subjects.",
            "In a study file, give this table a `store` of its own, or write "
            f'store = "{study.settings.store}" to replace those results.',
            "another study's store",
        )
