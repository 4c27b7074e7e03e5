"""What a run may throw away. A mistyped path, a table cut short or an exclusion costs no work."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypedDict, cast

from myocohort import location
from myocohort.fingerprint import fingerprint
from myocohort.stages.stage import Run, Stage, SubjectStage
from myocohort.store import groups, runs
from myocohort.store.layout import BOOKKEEPING, FILES, read_json, write_json
from myocohort.store.objects import ObjectCache


class Retained(TypedDict):
    """By stage: the key of each subject's latest result, the cohort's keys in the latest run, and those that
    are `held` from before it lost subjects. `absent` has "stage/subject" for results that that run lacked."""

    subjects: dict[str, dict[str, str]]
    cohort: dict[str, list[str]]
    held: dict[str, list[str]]
    absent: list[str]


def retained(store: str) -> Retained:
    found = read_json(f"{store}/{FILES}/retained.json") or {}
    return cast(Retained, {"subjects": {}, "cohort": {}, "held": {}, "absent": []} | found)


def manifest_of(store: str, stage: str) -> str:
    """The file with the digests of what each subject's latest job depended on."""
    return f"{store}/{FILES}/inputs/{stage}.json"


def departed(run: Run) -> list[str]:
    """Those who have work in the store, but are no longer in the table."""
    store = run.study.store
    manifests = [read_json(entry.location) or {} for entry in location.list_folder(f"{store}/{FILES}/inputs")]
    known = {name for names in (*retained(store)["subjects"].values(), *manifests) for name in names}
    return sorted(known - {each.name for each in run.study.subjects})


def remove_unneeded(run: Run, stages: Sequence[Stage], needed: Mapping[str, Collection[str]]) -> None:
    """Keep the `needed` objects, and the latest of every subject who has no result in this run.

    While there are such subjects, the cohort's objects from when they were in it stay too.
    """
    store, before = run.study.store, retained(run.study.store)
    now = Retained(subjects=dict(before["subjects"]), cohort=dict(before["cohort"]), held={}, absent=[])
    kept, absent = {name: set(keys) for name, keys in needed.items()}, set()
    for stage in stages:
        if not isinstance(stage, SubjectStage):
            now["cohort"][stage.name] = sorted(needed[stage.name])
            continue
        results = {name: each.key for name, each in run.results.get(stage.name, {}).items()}
        now["subjects"][stage.name] = latest = before["subjects"].get(stage.name, {}) | results
        kept[stage.name].update(latest.values())
        # The manifest also knows the work of a run that was stopped.
        manifest = read_json(manifest_of(store, stage.name)) or {}
        kept[stage.name].update(fingerprint(manifest[name]) for name in manifest.keys() - results.keys())
        absent |= {f"{stage.name}/{name}" for name in latest.keys() - results.keys()}
    if absent:
        now["held"] = before["held"]
    if absent - set(before["absent"]):
        now["held"] = {
            name: sorted({*keys, *before["held"].get(name, ())}) for name, keys in before["cohort"].items()
        }
    now["absent"] = sorted(absent)
    if now != before:
        write_json(f"{store}/{FILES}/retained.json", now)
    for name, keys in kept.items():
        ObjectCache(store, name).keep_only({*keys, *now["held"].get(name, ())})


def forget_departed(run: Run, stages: Sequence[Stage]) -> None:
    """Take whoever is not in the table out of every record, so that `remove_unneeded` erases their work.

    What other releases left under the names of other stages goes too, since anyone may be in it.
    """
    store, known = run.study.store, {stage.name for stage in stages}
    listed, before = {each.name for each in run.study.subjects}, retained(store)
    runs.forget_subjects(store)
    for entry in location.list_folder(store):
        is_foreign = entry.is_folder and entry.name not in {*known, BOOKKEEPING}
        if is_foreign and "complete" in groups.attributes(store, entry.name):
            groups.remove(store, entry.name)
    for entry in location.list_folder(f"{store}/{FILES}/objects"):
        if entry.name not in known:
            ObjectCache(store, entry.name).keep_only(())
    for entry in location.list_folder(f"{store}/{FILES}/inputs"):
        if entry.name.removesuffix(".json") in known and (manifest := read_json(entry.location)):
            write_json(entry.location, {name: manifest[name] for name in manifest if name in listed})
        else:
            location.delete(entry.location)
    for entry in location.list_folder(f"{store}/{FILES}/recognised"):
        location.delete(entry.location)
    subjects = {
        stage: {name: keys[name] for name in keys if name in listed}
        for stage, keys in before["subjects"].items()
        if stage in known
    }
    write_json(f"{store}/{FILES}/retained.json", {"subjects": subjects})
