"""The folder `format_1`: a store of its own, with every group as the last run of format 1 left it.

The copy is whole before the root's format changes, and nothing else is touched until then. A migration reads
only that copy and the objects, and writes its record last. So one that is killed simply starts again.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import xarray as xr

from myocohort import location
from myocohort.store import groups, root
from myocohort.store.layout import BOOKKEEPING, FILES
from myocohort.store.runs import RunRecord, latest_record

FOLDER = "format_1"
_RECORDS = ("zarr.json", f"{BOOKKEEPING}/zarr.json", f"{FILES}/zarr.json", f"{FILES}/latest.json")


def is_of_format_1(record: RunRecord) -> bool:
    return "stated" not in record.get("origin", ())


def is_due(store: str) -> bool:
    """Whether a store is there, and its latest run was one of format 1."""
    return root.exists(store) and (record := latest_record(store)) is not None and is_of_format_1(record)


def old_store(store: str) -> str:
    """Where the results of format 1 are now."""
    return store if root.format_of(store) == 1 else f"{store}/{FOLDER}"


def set_aside(store: str, declared: Collection[str]) -> None:
    """For whoever holds the store. Groups that format 2 has not `declared` are then in the folder alone."""
    if root.format_of(store) == 1:
        # The older release may have run again since an earlier attempt.
        if location.list_folder(f"{store}/{FOLDER}"):
            location.delete_folder(f"{store}/{FOLDER}")
        for name in _group_names(store):
            copy_folder(f"{store}/{name}", f"{store}/{FOLDER}/{name}")
        for name in _RECORDS:
            with suppress(FileNotFoundError):
                location.write_bytes(f"{store}/{FOLDER}/{name}", location.read_bytes(f"{store}/{name}"))
        root.drop_index(store)
    if is_due(store):
        for name in _group_names(f"{store}/{FOLDER}"):
            if name not in declared:
                groups.remove(store, name)


def old_groups(store: str) -> dict[str, xr.Dataset]:
    """Those that were finished, lazily, by their path in the store."""
    old = f"{store}/{FOLDER}"
    names = [name for name in _group_names(old) if groups.is_complete(old, name)]
    return {f"{FOLDER}/{name}": groups.open_unchecked(old, name) for name in names}


def prune(store: str) -> None:
    """After a finished run. Whoever has left the table may be in any of the old results."""
    groups.remove(store, FOLDER)


def copy_folder(source: str, target: str, but: Collection[str] = ()) -> None:
    """No file of a store is ever changed in place, so on one disk a hard link serves and takes no room."""
    for path in location.sizes_below(source):
        if path.endswith(".partial") or path in but:
            continue
        if not location.is_remote(source):
            Path(target, path).parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):
                os.link(Path(source, path), Path(target, path))
                continue
        location.write_bytes(f"{target}/{path}", location.read_bytes(f"{source}/{path}"))


def _group_names(store: str) -> list[str]:
    folders = (entry.name for entry in location.list_folder(store) if entry.is_folder)
    return [name for name in folders if "complete" in groups.attributes(store, name)]
