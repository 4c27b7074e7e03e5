"""Where things are in a store, and how a location becomes a zarr store."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncGenerator
from typing import Any, Self

import google_crc32c
from obstore.exceptions import BaseError as ObjectStoreError
from obstore.store import S3Store
from zarr.abc.buffer import Buffer, BufferPrototype
from zarr.abc.store import ByteRequest
from zarr.abc.store import Store as ZarrStore
from zarr.core.sync import sync
from zarr.storage import LocalStore, ObjectStore

from myocohort import location, s3
from myocohort.errors import InputError, RunError

FORMAT_VERSION = 2

# Files that are not arrays are kept inside an empty array. zarr does not look there, so that listing
# the whole hierarchy, as xarray.open_datatree does, meets nothing foreign.
BOOKKEEPING = "bookkeeping"
FILES = f"{BOOKKEEPING}/files"
CHUNK = re.compile(r"[^/]+/[^/]+/c(/\d+)*")

SHARED_STORE = "On a cluster, the store must be on S3, or on a disk that every worker sees at the same path."


def zarr_store(store: str, *, read_only: bool = False) -> ZarrStore:
    return (_OnS3 if location.is_remote(store) else _OnDisk)(store, read_only=read_only)


def is_sound(chunk: bytes) -> bool:
    """Every chunk ends in the CRC-32C of the rest, and the CRC of such a whole is always the same."""
    return google_crc32c.value(chunk) == 0x48674BC7


def damaged(store: str, group: str) -> InputError:
    return InputError(
        f"The group `{group}` of {store} is damaged: a file is missing, cut short or altered.",
        "Run the study again, which restores it.",
        "damaged store",
    )


def await_writes() -> None:
    """zarr writes on a thread of its own, which goes on when the caller is interrupted."""

    async def others() -> None:
        if pending := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(pending, timeout=5)

    sync(others())


def _checked(found: Buffer | None, store: str, key: str, part: ByteRequest | None) -> Buffer | None:
    """zarr would notice an altered chunk too, but cannot say where it is."""
    if found is not None and part is None and CHUNK.fullmatch(key) and not is_sound(found.to_bytes()):
        raise damaged(store, key.partition("/")[0])
    return found


class _OnS3(ObjectStore):  # type: ignore[type-arg]
    """It travels to workers as its location alone: each makes its own client, with its own credentials."""

    getsize = s3.patient(ObjectStore.getsize)
    exists = s3.patient(ObjectStore.exists)
    set = s3.patient(ObjectStore.set)
    set_if_not_exists = s3.patient(ObjectStore.set_if_not_exists)
    delete = s3.patient(ObjectStore.delete)
    delete_dir = s3.patient(ObjectStore.delete_dir)

    def __init__(self, place: str, read_only: bool) -> None:
        ZarrStore.__init__(self, read_only=read_only)
        self._place = place

    @property
    def store(self) -> S3Store:
        return location.prefixed_client(self._place)

    def with_read_only(self, read_only: bool = False) -> Self:
        return type(self)(self._place, read_only)

    @s3.patient
    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        return _checked(await super().get(key, prototype, byte_range), self._place, key, byte_range)

    @s3.patient
    async def _paths(self, prefix: str) -> list[str]:
        return [path async for path in self.list_prefix(prefix)]

    async def list_dir(self, prefix: str) -> AsyncGenerator[str, None]:
        """Only what holds an object. SeaweedFS goes on listing an emptied folder, and zarr warns of each."""
        start = len(prefix.rstrip("/"))
        paths = [path[start:].lstrip("/") for path in await self._paths(prefix)]
        for name in sorted({path.partition("/")[0] for path in paths} - {""}):
            yield name

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._place, self.read_only)


class _OnDisk(LocalStore):
    """zarr reads a missing chunk as NaN, so a worker that cannot see the disk would compute with those."""

    async def get(
        self, key: str, prototype: BufferPrototype | None = None, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        found = await super().get(key, prototype, byte_range)
        if found is None and not self.root.is_dir():
            raise RunError(f"{self.root} cannot be found. {SHARED_STORE}")
        return _checked(found, str(self.root), key, byte_range)


def _is_news(record: logging.LogRecord) -> bool:
    """zarr makes several writes at once and raises the first failure. asyncio would print the others."""
    repeated = record.exc_info and isinstance(record.exc_info[1], OSError | ObjectStoreError | InputError)
    return not (repeated and "never retrieved" in str(record.msg))


logging.getLogger("asyncio").addFilter(_is_news)


def read_json(file: str) -> Any:
    """The file's value, or None where it is missing or damaged."""
    try:
        return json.loads(location.read_bytes(file))
    except (FileNotFoundError, NotADirectoryError, json.JSONDecodeError, UnicodeDecodeError):
        return None


def write_json(file: str, value: object) -> None:
    location.write_bytes(file, json.dumps(value).encode())
