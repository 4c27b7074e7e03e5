"""Whose results a store holds: which table's, and whether that table and the settings are still the same.

No input file is looked at, and the answer is the same wherever the study's folder has been moved.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from myocohort import location
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.inputs.study import Study
from myocohort.inputs.table.columns import CINE_EXTRAS, INPUTS, NAMES, column_name
from myocohort.inputs.table.numbers import is_record_number, number
from myocohort.inputs.table.sheet import read_sheet
from myocohort.store import first_records
from myocohort.store.runs import RunRecord, StudyOrigin

# Where things are, how patient a run is and what is shared change no result.
_NOT_COMPARED = ("subjects", "pool", "store", "tasks", "share")
_MOST_NAMED = 6


def origin_of(study: Study) -> StudyOrigin:
    """What a run records about its study, besides the settings."""

    def from_store(place: str) -> str:
        on_disk = place and not location.is_remote(place) and not location.is_remote(study.store)
        return os.path.relpath(place, location.parent(study.store)) if on_disk else place

    columns = {name: _digest(name, cells) for name, cells in _columns(study.table).items()}
    origin = StudyOrigin(file=from_store(study.file), table=from_store(_owner(study)), columns=columns)
    if study.pool:
        origin["pool"] = {share.digest: share.stem for share in study.pool}
    return origin


def _path(record: RunRecord, setting: str) -> str:
    return str(record["settings"].get(setting)).replace("\\", "/")


def _owner(study: Study) -> str:
    return study.table or (study.file if study.settings.pool else "")


def require_own_store(study: Study, record: RunRecord | None) -> None:
    """Refuse a store whose latest run was of another table, so long as that table is still there.

    A study file that names its store may change its own table, and a copy under another name is nobody's.
    """
    if not record or not _owner(study):
        return
    named = location.resolve(study.folder, _path(record, "store"))
    if location.basename(named) != location.basename(study.store):
        return
    if origin := record.get("origin"):
        home, file, table = location.parent(study.store), origin["file"], origin["table"]
    else:
        home, file, table = study.folder, "study.toml", _path(record, "subjects")
    file, table = location.resolve(home, file), location.resolve(home, table)
    if _is_same_file(table, _owner(study)) or not location.is_file(table):
        return
    if "store" in study.settings.model_fields_set and _is_same_file(file, study.file):
        return
    is_a_copy = origin and origin["columns"] == origin_of(study)["columns"]
    if not (is_a_copy and location.basename(table) == location.basename(_owner(study))):
        raise _anothers(study, table)


def require_same_study(study: Study, record: RunRecord) -> None:
    """Refuse results that were made from another table, or with other settings."""
    require_own_store(study, record)
    # Of two tables that differ only in their paths, the first records can tell just the names apart.
    named = _path(record, "subjects")
    if "origin" not in record and location.basename(named) != location.basename(study.table):
        raise _anothers(study, named)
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
    if "origin" in record:
        then, now = record["origin"]["columns"], origin_of(study)["columns"]
        columns = [name for name in now | then if now.get(name) != then.get(name)]
    else:
        columns = first_records.changed_columns(study, _columns(study.table))
    if "subject" in columns:
        columns = ["subject"]
    same_pool = record.get("origin", {}).get("pool", {}) == {each.digest: each.stem for each in study.pool}
    return [
        *(f"the column `{name}`" for name in columns),
        *([] if same_pool else ["the shares of `pool`"]),
        *(f"the setting `{'.'.join(key)}`" for key in _changed_settings(study, record)),
    ]


def _changed_settings(study: Study, record: RunRecord) -> Iterator[tuple[str, ...]]:
    """A setting that the run did not know had its default, and a default is the same in any release."""
    now = dict(_leaves(study.settings.model_dump(mode="json")))
    default = dict(_leaves(type(study.settings).model_construct(subjects="").model_dump(mode="json")))
    then = dict(_leaves(record["settings"]))
    default_then = default if "origin" in record else dict(_leaves(first_records.default_settings()))
    for key in now | then:
        left_alone = now.get(key) == default.get(key) and (
            key not in then or then[key] == default_then.get(key)
        )
        if key[0] not in _NOT_COMPARED and now.get(key) != then.get(key) and not left_alone:
            yield key


def _leaves(settings: Mapping[str, object], *path: str) -> Iterator[tuple[tuple[str, ...], object]]:
    for name, value in settings.items():
        yield from _leaves(value, *path, name) if isinstance(value, dict) else [((*path, name), value)]


def _columns(table: str) -> dict[str, list[str]]:
    """The cells as they were typed, which no rule of reading and no move of the folder changes."""
    if not table:
        return {}
    sheet = read_sheet(table)
    columns = {column_name(heading): sheet.column(place) for place, heading in enumerate(sheet.header)}
    return {name: cells for name, cells in columns.items() if name and any(cells)}


def _digest(column: str, cells: list[str]) -> str:
    """A spreadsheet spells numbers its own way whenever it saves."""
    if column in (*NAMES, *INPUTS, *CINE_EXTRAS):
        return fingerprint(cells)
    values = [None if is_record_number(cell) else number(cell) for cell in cells]
    return fingerprint([cell if value is None else value for cell, value in zip(cells, values, strict=True)])


def _is_same_file(one: str, other: str) -> bool:
    return one == other or (Path(one).is_file() and Path(other).is_file() and Path(one).samefile(other))


def _anothers(study: Study, table: str) -> InputError:
    theirs, ours = (each.removeprefix(f"{study.folder}/") for each in (table, _owner(study)))
    return InputError(
        f"{study.store} holds the results of the table {theirs}, not of {ours}.",
        f"In a study file, give this table a `store` of its own. If it replaces {theirs}, rename or remove "
        "that table, and run the study.",
        "another study's store",
    )
