"""Whose results a store holds: which table's, and whether that table and the settings are still the same.

No input file is looked at, and the answer is the same wherever the study's folder has been moved.
"""

from collections.abc import Iterator
from pathlib import Path

from myocohort import location
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.store.migration.records import with_origin
from myocohort.store.origin import leaves, origin_of, owner_of, stated_settings
from myocohort.store.runs import RunRecord

# Where things are, how patient a run is and what is shared change no result.
_NOT_COMPARED = ("subjects", "pool", "store", "tasks", "share")
_MOST_NAMED = 6


def require_own_store(study: Study, record: RunRecord | None) -> None:
    """Refuse a store whose latest run was of another table, so long as that table is still there.

    A study file that names its store may change its own table, and a copy under another name is nobody's.
    """
    if not record or not owner_of(study):
        return
    named = location.resolve(study.folder, str(record["settings"].get("store")).replace("\\", "/"))
    if location.basename(named) != location.basename(study.store):
        return
    origin = with_origin(record, study)["origin"]
    file, table = (location.resolve(location.parent(study.store), origin[each]) for each in ("file", "table"))
    if _is_same_file(table, owner_of(study)) or not location.is_file(table):
        return
    if "store" in study.settings.model_fields_set and _is_same_file(file, study.file):
        return
    is_a_copy = origin["columns"] == origin_of(study)["columns"]
    if not (is_a_copy and location.basename(table) == location.basename(owner_of(study))):
        raise _anothers(study, table)


def require_same_study(study: Study, record: RunRecord) -> None:
    """Refuse results that were made from another table, or with other settings."""
    require_own_store(study, record)
    if changed := changes_since(study, record):
        shown = ", ".join(changed[:_MOST_NAMED]) + (" and more" if changed[_MOST_NAMED:] else "")
        raise InputError(
            f"The results in {study.store} are not of this table and these settings. They differ in {shown}.",
            "Run the study first: it computes just what has changed. To keep both results, give it a `store` "
            "of its own in its study file.",
            "study has changed",
        )


def changes_since(study: Study, record: RunRecord) -> list[str]:
    """The columns and the settings in which the study differs from that of a run."""
    record = with_origin(record, study)
    then, now = record["origin"]["columns"], origin_of(study)["columns"]
    columns = [name for name in now | then if now.get(name) != then.get(name)]
    same_pool = record["origin"].get("pool", {}) == {each.digest: each.stem for each in study.pool}
    return [
        *(["the list of subjects"] if "subject" in columns else [f"the column `{name}`" for name in columns]),
        *([] if same_pool else ["the shares of `pool`"]),
        *(f"the setting `{'.'.join(key)}`" for key in _changed_settings(study, record)),
    ]


def _changed_settings(study: Study, record: RunRecord) -> Iterator[tuple[str, ...]]:
    """Only an edit of the study file counts, so a default that a release changes locks nobody out."""
    now, then = leaves(study.settings.model_dump(mode="json")), leaves(record["settings"])
    stated_now, stated_then = leaves(stated_settings(study.settings)), leaves(record["origin"]["stated"])
    for key in stated_now | stated_then:
        is_edited = stated_now.get(key, ...) != stated_then.get(key, ...)
        if key[0] not in _NOT_COMPARED and is_edited and now.get(key) != then.get(key):
            yield key


def _is_same_file(one: str, other: str) -> bool:
    return one == other or (Path(one).is_file() and Path(other).is_file() and Path(one).samefile(other))


def _anothers(study: Study, table: str) -> InputError:
    theirs, ours = (each.removeprefix(f"{study.folder}/") for each in (table, owner_of(study)))
    return InputError(
        f"{study.store} holds the results of the table {theirs}, not of {ours}.",
        f"In a study file, give this table a `store` of its own. If it replaces {theirs}, rename or remove "
        "that table, and run the study.",
        "another study's store",
    )
