"""The groups of a store, one to a stage: opening one, and the record of whether it is finished and whole."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any, TypedDict

import xarray as xr
from xarray.backends import ZarrStore

from myocohort import location
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.scratch import is_throwaway
from myocohort.store import root
from myocohort.store.layout import CHUNK, damaged, is_sound, read_json, write_json, zarr_store
from myocohort.store.runs import Omissions
from myocohort.store.throwaway import plain_group

_ARRAY_FILE = re.compile(r"[^/]+/(zarr\.json|c(/\d+)*)")


class StoredNotes(Omissions):
    cached: list[str]


class GroupRecord(TypedDict, total=False):
    """What a run notes among a group's attributes. `inputs` are digests, and `fingerprint` is theirs."""

    complete: bool
    attempt: str | None
    inputs: dict[str, str]
    fingerprint: str
    findings: StoredNotes
    inventory: str
    etags: str
    chunks: dict[str, list[str]]


def open_group(store: str, name: str, **options: Any) -> xr.Dataset:
    """A finished group, lazily. With `chunks={}` its variables are Dask's arrays."""
    if not is_complete(store, name):
        raise InputError(
            f"{store} holds no finished `{name}` results.",
            "Run the study first; `myocohort status` says what is done and what was left out.",
            "no results",
        )
    require_intact(store, name)
    return open_unchecked(store, name, **options)


def open_unchecked(store: str, name: str, **options: Any) -> xr.Dataset:
    """For a caller that is writing the group, or has itself found it current. `options` are xarray's."""
    recorded = attributes(store, name)
    if is_throwaway(store):
        return plain_group(f"{store}/{name}", recorded)
    listing = _listing if recorded.get("complete") else _listing.__wrapped__
    with location.reaching(store):
        arrays = listing(store, name, fingerprint(recorded))
        group = xr.open_dataset(arrays, engine="store", decode_timedelta=False, **options)
    # zarr lists the arrays in the order in which their files happen to arrive.
    return group[sorted(group.variables, key=str)]


@lru_cache(maxsize=64)
def _listing(store: str, name: str, state: str) -> ZarrStore:
    """Finding a group's arrays takes most of the time of opening it, and they stay so while it is finished.

    `state` is a digest of its attributes, which name what it was made from and the files that it has.
    """
    return ZarrStore.open_group(zarr_store(store, read_only=True), group=name, mode="r", consolidated=False)


def attributes(store: str, name: str) -> GroupRecord:
    """A group's attributes; none where there is no such group."""
    return (read_json(f"{store}/{name}/zarr.json") or {}).get("attributes", {})


def is_complete(store: str, name: str) -> bool:
    return attributes(store, name).get("complete", False)


def inventory(store: str, name: str) -> str:
    """A digest of the names and sizes of a group's files: zarr reads a lost chunk as NaN, silently."""
    sizes = location.sizes_below(f"{store}/{name}")
    return fingerprint({path: size for path, size in sizes.items() if _ARRAY_FILE.fullmatch(path)})


def is_damaged(store: str, name: str) -> bool:
    """Whether a file has been lost or cut short since the group was finished."""
    recorded = attributes(store, name).get("inventory")
    return recorded is not None and recorded != inventory(store, name)


def etags(store: str, name: str) -> str | None:
    """On S3, a digest of the digests that it keeps of a group's chunks."""
    if not location.is_remote(store):
        return None
    found = {item["path"]: item["e_tag"] for item in location.objects_below(f"{store}/{name}")}
    return fingerprint({path: tag for path, tag in found.items() if CHUNK.fullmatch(f"{name}/{path}")})


def is_altered(store: str, name: str) -> bool:
    """Whether a chunk fails its checksum. All are read, unless S3 says that they are as they were written."""
    if (now := etags(store, name)) and now == attributes(store, name).get("etags"):
        return False
    chunks = filter(CHUNK.fullmatch, (f"{name}/{path}" for path in location.sizes_below(f"{store}/{name}")))
    return not all(is_sound(location.read_bytes(f"{store}/{chunk}")) for chunk in chunks)


def is_intact(store: str, name: str) -> bool:
    """Whether a group was finished, and has every chunk as it was written."""
    return (
        "inventory" in attributes(store, name) and not is_damaged(store, name) and not is_altered(store, name)
    )


def require_intact(store: str, name: str) -> None:
    if is_damaged(store, name):
        raise damaged(store, name)


def annotate(store: str, name: str, **changes: object) -> None:
    """Change some of a group's attributes, in one step."""
    root.drop_index(store)
    metadata = {"zarr_format": 3, "node_type": "group", "attributes": {**attributes(store, name), **changes}}
    write_json(f"{store}/{name}/zarr.json", metadata)


def remove(store: str, name: str, keep: Collection[str] = ()) -> None:
    """Delete a group, its record of completion first, except for the variables to `keep`."""
    folder = f"{store}/{name}"
    if not (entries := location.list_folder(folder)):
        return
    root.drop_index(store)
    location.delete(f"{folder}/zarr.json")
    for each in (
        [entry.location for entry in entries if entry.is_folder and entry.name not in keep]
        if keep
        else [folder]
    ):
        location.delete_folder(each)
