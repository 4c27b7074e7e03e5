"""Where things are in a store. Reading its records needs no zarr, which is slow to import."""

import json
import re
from importlib import import_module
from typing import Any

import google_crc32c

from myocohort import location
from myocohort.errors import InputError

FORMAT_VERSION = 2

# Files that are not arrays are kept inside an empty array. zarr does not look there, so that listing
# the whole hierarchy, as xarray.open_datatree does, meets nothing foreign.
BOOKKEEPING = "bookkeeping"
FILES = f"{BOOKKEEPING}/files"
CHUNK = re.compile(r"[^/]+/[^/]+/c(/\d+)*")

SHARED_STORE = "On a cluster, the store must be on S3, or on a disk that every worker sees at the same path."


def zarr_store(store: str, *, read_only: bool = False) -> Any:
    stores = import_module("myocohort.store.zarr_stores")
    return (stores.OnS3 if location.is_remote(store) else stores.OnDisk)(store, read_only=read_only)


def is_sound(chunk: bytes) -> bool:
    """Every chunk ends in the CRC-32C of the rest, and the CRC of such a whole is always the same."""
    return google_crc32c.value(chunk) == 0x48674BC7


def damaged(store: str, group: str) -> InputError:
    return InputError(
        f"The group `{group}` of {store} is damaged: a file is missing, cut short or altered.",
        "Run the study again, which restores it.",
        "damaged store",
    )


def read_json(file: str) -> Any:
    """The file's value, or None where it is missing or damaged."""
    try:
        return json.loads(location.read_bytes(file))
    except (FileNotFoundError, NotADirectoryError, json.JSONDecodeError, UnicodeDecodeError):
        return None


def write_json(file: str, value: object) -> None:
    location.write_bytes(file, json.dumps(value).encode())
