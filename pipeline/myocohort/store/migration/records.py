"""What a store of format 1 tells of its study: the settings, and the table as it was read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import ValidationError

from myocohort import location
from myocohort.fingerprint import fingerprint
from myocohort.inputs.study import Settings, Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import KINDS, spelling_key
from myocohort.inputs.table.numbers import is_missing, number
from myocohort.store import groups
from myocohort.store.layout import FILES, read_json
from myocohort.store.migration.old_results import is_of_format_1, old_store
from myocohort.store.migration.released import default_settings
from myocohort.store.origin import leaves, nested, origin_of, stated_settings, typed_columns
from myocohort.store.runs import RunRecord, StudyOrigin

# The subjects' own values were measured with these, whatever their defaults are now.
_OF_THE_MEASURING = ("motion", "cine")
_NOT_STORED = re.compile(
    r"subject|exclude|rv|lv_endo|lv_epi|cine|labels|units|septum|[rl]v_(e[ds]_frame|frame_ms)"
    r"|vendor_[rl]v_e(dv|sv|f)|(cavity|wall|rv)_label|apex_slice|cine_series|accept_tracking"
)


def with_origin(record: RunRecord, study: Study | None) -> RunRecord:
    """A record of any format, as format 2 has it. `study` is the one that claims the store, if any.

    Format 1 does not say which settings were stated. Those are taken to be that differ from their release's
    defaults, and those that the `study` states with the recorded value.
    """
    if not is_of_format_1(record):
        return record
    default = leaves(default_settings("0.3.0" if "origin" in record else "0.2.0"))
    typed = leaves(stated_settings(study.settings)) if study else {}
    stated = {
        key: value
        for key, value in leaves(record["settings"]).items()
        if typed.get(key, ...) == value or value != default.get(key, [] if value == [] else None)
    }
    origin = record["origin"].copy() if "origin" in record else _first_origin(record, study)
    origin["stated"] = nested(stated)
    record = {**record, "origin": origin}
    # A setting that is gone has to be taken out of the study file, which is then no change of the study.
    gone = stored_settings(record, type(study.settings))[1] if study else []
    kept = {key: value for key, value in leaves(record["settings"]).items() if ".".join(key) not in gone}
    return {**record, "settings": nested(kept)}


def is_borne_out(record: RunRecord, study: Study) -> bool:
    """Whether the record `with_origin` can stand for good. Up to 0.2.0 that takes the table as it was run."""
    return "origin" in record or _first_origin(record, study)["columns"] == origin_of(study)["columns"]


def stored_settings(record: RunRecord, model: type[Settings]) -> tuple[Settings, list[str]]:
    """From a record `with_origin`. With them come the names of those that cannot be followed."""
    measuring = {key: each for key, each in leaves(record["settings"]).items() if key[0] in _OF_THE_MEASURING}
    typed = {("subjects",): None} | measuring | (stated := leaves(record["origin"]["stated"]))
    # A sweep of the penalties would fit the subjects again.
    dropped: list[tuple[str, ...]] = [
        key for key in (("sweep", "alpha"), ("sweep", "beta")) if typed.get(key)
    ]
    while True:
        try:
            settings = model.model_validate(nested({key: typed[key] for key in typed if key not in dropped}))
        except ValidationError as error:
            places = [each["loc"] for each in error.errors()]
            wrong = [key for key in typed if any(key[: len(at)] == at[: len(key)] for at in places)]
            if not (wrong := [key for key in wrong if key not in dropped]):
                raise
            dropped += wrong
        else:
            return settings, [".".join(key) for key in dropped if key in stated]


def stored_subjects(store: str) -> tuple[Subject, ...]:
    """The table as the latest run read it. It names no files."""
    table = groups.open_group(old_store(store), "subjects", chunks=None).load()

    def cells(values: Any) -> list[Any]:
        return [None if each == "" or each != each else each for each in values.tolist()]

    own = ("site", "group", "sex", "age", "bsa", "repeat_of", "participant", "visit", "later_visit")
    fields = {name: cells(table[name].values) for name in own if name in table}
    covariates = {name: fields[name] for name in ("participant", "visit") if name in fields}
    for dim, variable in (("numeric_column", "number"), ("text_column", "text")):
        if variable in table:
            covariates |= dict(
                zip(table[dim].values.tolist(), map(cells, table[variable].values.T), strict=True)
            )
    subjects = (
        Subject(
            name,
            exclude=bool(table["excluded"].values[row]),
            covariates={column: values[row] for column, values in covariates.items()},
            **{field: values[row] for field, values in fields.items()},
        )
        for row, name in enumerate(table["subject"].values.tolist())
    )
    vendor = _vendor_values(old_store(store))
    return tuple(replace(each, vendor=vendor.get(each.name, {})) for each in subjects)


def _vendor_values(store: str) -> dict[str, dict[str, float]]:
    """Only quality control has them, as the first three of its measures."""
    if not groups.is_complete(store, "quality") or groups.is_damaged(store, "quality"):
        return {}
    quality = groups.open_unchecked(store, "quality", chunks=None)
    if "compared_with" not in quality or "vendor" not in quality["comparison"].values.tolist():
        return {}
    given = quality["compared_with"].sel(comparison="vendor").values[..., :3] * [1, 1, 100]
    names, routes = quality["subject"].values.tolist(), quality["route"].values.tolist()
    found: dict[str, dict[str, float]] = {}
    for row, route, measure in np.argwhere(np.isfinite(given)).tolist():
        name = f"{'rv' if routes[route] == 'rv' else 'lv'}_{('edv', 'esv', 'ef')[measure]}"
        found.setdefault(names[row], {})[name] = float(given[row, route, measure])
    return found


def _first_origin(record: RunRecord, study: Study | None) -> StudyOrigin:
    """Up to 0.2.0 a run recorded no origin, so the study's is taken in so far as the store bears it out."""
    table = str(record["settings"]["subjects"]).replace("\\", "/")
    if study is None:
        return StudyOrigin(file="study.toml", table=table, columns={}, stated={})
    file, table = (location.resolve(study.folder, each) for each in ("study.toml", table))
    origin = origin_of(replace(study, file=file, pool=()), table)
    # Of two tables that differ only in their paths, just the names can be told apart.
    if location.basename(table) != location.basename(study.table) or record["state"] != "finished":
        origin["columns"] = {}
    elif groups.is_complete(old := old_store(study.store), "subjects") and not groups.is_damaged(
        old, "subjects"
    ):
        origin["columns"] |= dict.fromkeys(_changed_columns(study, typed_columns(study.table)), "changed")
    return origin


def _changed_columns(study: Study, typed: Mapping[str, Sequence[str]]) -> list[str]:
    """Those of the `typed` columns that cannot have been read as what the store holds."""
    table = groups.open_group(old_store(study.store), "subjects", chunks=None)
    if table["subject"].values.tolist() != typed.get("subject"):
        return ["subject"]
    stored = {name: table[name].values for name in ("site", "group", "sex", "age", "bsa", "repeat_of")}
    for dim, variable in (("numeric_column", "number"), ("text_column", "text")):
        if variable in table:
            stored |= dict(zip(table[dim].values.tolist(), table[variable].values.T, strict=True))
    empty = [""] * table.sizes["subject"]
    changed = [
        name
        for name, values in stored.items()
        if [_gist(name, str(value)) for value in values]
        != [_gist(name, cell) for cell in typed.get(name, empty)]
    ]
    excluded = [not is_missing(cell) and KINDS["exclude"].parse(cell) for cell in typed.get("exclude", empty)]
    if excluded != table["excluded"].values.tolist():
        changed.append("exclude")
    changed += [name for name in typed if name not in stored and not _NOT_STORED.fullmatch(name)]
    return list(dict.fromkeys([*changed, *_changed_in_manifests(study)]))


def _gist(column: str, cell: str) -> float | str | None:
    """The same for a cell and for whatever those releases made of it."""
    if is_missing(cell) or is_missing(key := spelling_key(column, cell)):
        return None
    return value if (value := number(key)) is not None else key


def _changed_in_manifests(study: Study) -> Iterator[str]:
    """Units and frames are not in the group `subjects`, but each result's manifest has their digests."""
    results = (read_json(f"{study.store}/{FILES}/retained.json") or {}).get("subjects", {})
    manifests = {stage: read_json(f"{study.store}/{FILES}/inputs/{stage}.json") or {} for stage in results}
    for each in study.subjects:
        rv, lv = each.rv_timing, each.lv_timing
        for stage, entry, column, value in (
            ("rv_prepare", "units", "units", each.units),
            ("rv_prepare", "end frames", "rv_ed_frame` or `rv_es_frame", (rv.ed_frame, rv.es_frame)),
            ("lv_prepare", "units", "units", each.units),
            ("lv_prepare", "septum", "septum", None if isinstance(each.septum, str) else each.septum),
            ("lv_prepare", "lv_ed_frame", "lv_ed_frame", lv.ed_frame),
            ("lv_prepare", "lv_es_frame", "lv_es_frame", lv.es_frame),
            ("lv_fit", "lv_frame_ms", "lv_frame_ms", lv.frame_ms),
            ("cine_prepare", "lv_ed_frame", "lv_ed_frame", lv.ed_frame),
        ):
            digests = manifests.get(stage, {}).get(each.name, {})
            is_of_the_result = fingerprint(digests) == results[stage].get(each.name)
            if is_of_the_result and not each.exclude and digests.get(entry) != fingerprint(value):
                yield column
