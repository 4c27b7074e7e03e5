"""Carrying over the groups and the objects that hold each subject's own values."""

from collections.abc import Collection, Mapping

import numpy as np
import xarray as xr

from myocohort.fingerprint import fingerprint
from myocohort.store import groups
from myocohort.store.declaration import Group
from myocohort.store.layout import FILES, read_json
from myocohort.store.migration.old_results import copy_folder, old_store
from myocohort.store.migration.values import Upgrade, upgrade
from myocohort.store.objects import ObjectCache, Result
from myocohort.store.runs import RunRecord
from myocohort.store.writing import GroupWriter, all_missing

CARRIED = ("rv", "motion", "cine", "rv_template", "lv_handedness", "pool")
"""These cannot be computed again without the inputs."""
_OWN_VALUES = CARRIED[:3]


def held_groups(store: str, record: RunRecord) -> list[str]:
    """A run of 0.2.0 leaves the groups of 0.3.0 as they are, out of date, and does not record them."""
    old = old_store(store)
    return [
        name for name in (*CARRIED, "subjects") if name in record["stages"] and groups.is_complete(old, name)
    ]


def is_whole(store: str, record: RunRecord) -> bool:
    old = old_store(store)
    broken = (
        groups.is_damaged(old, each) or groups.is_altered(old, each) for each in held_groups(store, record)
    )
    return record["state"] == "finished" and not any(broken)


def carry_over(store: str, record: RunRecord, declared: Mapping[str, Group]) -> Upgrade | None:
    """Write the `CARRIED` groups in format 2. Gives what has changed, if anybody has results."""
    source = old_store(store)
    names = [name for name in held_groups(store, record) if name in CARRIED]
    old = {name: groups.open_unchecked(source, name, chunks=None) for name in names}
    own = {name: old[name] for name in _OWN_VALUES if name in old}
    upgraded = upgrade(own) if own else None
    for name in CARRIED:
        if name not in old:
            groups.remove(store, name)
            continue
        changed = upgraded.changed.get(name, xr.Dataset()) if upgraded else xr.Dataset()
        writer, known = (
            GroupWriter.begin(store, declared[name]),
            {each.name for each in declared[name].variables},
        )
        for variable in known & old[name].variables.keys() - changed.variables.keys():
            copy_folder(f"{source}/{name}/{variable}", f"{store}/{name}/{variable}")
        if name in own:
            writer.write(_unmeasured(declared[name], old[name]))
        writer.write(changed.drop_vars(changed.variables.keys() - known))
        finish(writer, record)
    return upgraded


def finish(writer: GroupWriter, record: RunRecord) -> None:
    """With inputs that no stage has, so that the next run computes the group anew."""
    writer.flush()
    store, name, inputs = writer.store, writer.group.name, {"the store's format": record["run"]}
    groups.annotate(
        store,
        name,
        complete=True,
        attempt=None,
        inventory=groups.inventory(store, name),
        inputs=inputs,
        fingerprint=fingerprint(name, inputs),
        findings={"set_aside": [], "left_out": []},
    )


def _unmeasured(group: Group, old: xr.Dataset) -> xr.Dataset:
    """Each subject's variables that format 1 lacks, as missing."""
    return xr.Dataset(
        {
            each.name: (each.dims, all_missing(each, old.sizes))
            for each in group.variables
            if each.name not in old.variables
            and "subject" in each.dims
            and old.sizes.keys() >= set(each.dims)
        }
    )


def objects(store: str, stage: str, subjects: Collection[str]) -> dict[str, Result]:
    """The results that the latest run had of a subject stage, for those of `subjects` who have one."""
    retained, cache = read_json(f"{store}/{FILES}/retained.json") or {}, ObjectCache(store, stage)
    keys, absent = retained.get("subjects", {}).get(stage, {}), set(retained.get("absent", ()))
    stored = cache.stored()
    found = {
        name: Result(cache, keys[name])
        for name in subjects
        if keys.get(name) in stored and f"{stage}/{name}" not in absent
    }
    for each in found.values() if stage == "cine_prepare" else ():
        if not each.load("labelled"):
            cache.put(each.key, {**each.load(), "labelled": np.empty(0, int)})
    return found
