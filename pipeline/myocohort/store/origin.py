"""What a run records about its study, so that the store can later be told from another study's."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

from myocohort import location
from myocohort.arrays import Json
from myocohort.fingerprint import fingerprint
from myocohort.inputs.study import Settings, Study
from myocohort.inputs.table.columns import CINE_EXTRAS, INPUTS, column_name
from myocohort.inputs.table.numbers import is_record_number, number
from myocohort.inputs.table.sheet import read_sheet
from myocohort.store.runs import StudyOrigin

Leaves: TypeAlias = dict[tuple[str, ...], Json]
"""Settings by the path of their key."""

# Stores hold digests that follow this list, so it never changes.
_NEVER_NUMBERS = ("subject", "site", "group", "repeat_of", "participant", "visit", *INPUTS, *CINE_EXTRAS)


def origin_of(study: Study, owner: str | None = None) -> StudyOrigin:
    def from_store(place: str) -> str:
        on_disk = place and not location.is_remote(place) and not location.is_remote(study.store)
        return os.path.relpath(place, location.parent(study.store)) if on_disk else place

    origin = StudyOrigin(
        file=from_store(study.file),
        table=from_store(owner or owner_of(study)),
        columns={name: _digest(name, cells) for name, cells in typed_columns(study.table).items()},
        stated=stated_settings(study.settings),
    )
    if study.pool:
        origin["pool"] = {share.digest: share.stem for share in study.pool}
    return origin


def owner_of(study: Study) -> str:
    """The table or, for a study that has only a pool, the study file."""
    return study.table or (study.file if study.settings.pool else "")


def stated_settings(settings: Settings) -> dict[str, Json]:
    return settings.model_dump(mode="json", exclude_unset=True)


def leaves(settings: Mapping[str, Json], *path: str) -> Leaves:
    found: Leaves = {}
    for name, value in settings.items():
        found |= leaves(value, *path, name) if isinstance(value, Mapping) else {(*path, name): value}
    return found


def nested(settings: Leaves) -> dict[str, Json]:
    """The reverse of `leaves`."""
    top: dict[str, Any] = {}
    for (*path, name), value in settings.items():
        table = top
        for part in path:
            table = table.setdefault(part, {})
        table[name] = value
    return top


def typed_columns(table: str) -> dict[str, list[str]]:
    """The cells as they were typed, which no rule of reading and no move of the folder changes."""
    if not table:
        return {}
    sheet = read_sheet(table)
    columns = {column_name(heading): sheet.column(place) for place, heading in enumerate(sheet.header)}
    return {name: cells for name, cells in columns.items() if name and any(cells)}


def _digest(column: str, cells: list[str]) -> str:
    """A spreadsheet spells numbers its own way whenever it saves."""
    if column in _NEVER_NUMBERS:
        return fingerprint(cells)
    values = [None if is_record_number(cell) else number(cell) for cell in cells]
    return fingerprint([cell if value is None else value for cell, value in zip(cells, values, strict=True)])
