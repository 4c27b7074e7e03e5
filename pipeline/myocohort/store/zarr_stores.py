"""The zarr stores of a disk and of S3, which check every chunk that they read."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator
from typing import Any, Self

from obstore.exceptions import BaseError as ObjectStoreError
from obstore.store import S3Store
from zarr.abc.buffer import Buffer, BufferPrototype
from zarr.abc.store import ByteRequest
from zarr.abc.store import Store as ZarrStore
from zarr.core.sync import sync
from zarr.storage import LocalStore, ObjectStore

from myocohort import location, s3
from myocohort.errors import InputError, RunError
from myocohort.store.layout import CHUNK, SHARED_STORE, damaged, is_sound

_LATER_CHUNK = re.compile(r"[^/]+/[^/]+/c(/0)*/[1-9].*")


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


class OnS3(ObjectStore):  # type: ignore[type-arg]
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


class OnDisk(LocalStore):
    """zarr reads a missing chunk as NaN, so a worker that cannot see the disk would compute with those.

    Only chunks after the first go to zarr's threads: handing over a small file costs more than reading it.
    """

    async def set(self, key: str, value: Buffer) -> None:
        if _LATER_CHUNK.fullmatch(key):
            await super().set(key, value)
        else:
            self.set_sync(key, value)

    async def set_if_not_exists(self, key: str, value: Buffer) -> None:
        if not (self.root / key).exists():
            await super().set_if_not_exists(key, value)

    async def get(
        self, key: str, prototype: BufferPrototype | None = None, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        if _LATER_CHUNK.fullmatch(key) or not self._is_open:
            found = await super().get(key, prototype, byte_range)
        else:
            found = self.get_sync(key, prototype=prototype, byte_range=byte_range)
        if found is None and not self.root.is_dir():
            raise RunError(f"{self.root} cannot be found. {SHARED_STORE}")
        return _checked(found, str(self.root), key, byte_range)


def _is_news(record: logging.LogRecord) -> bool:
    """zarr makes several writes at once and raises the first failure. asyncio would print the others."""
    repeated = record.exc_info and isinstance(record.exc_info[1], OSError | ObjectStoreError | InputError)
    return not (repeated and "never retrieved" in str(record.msg))


logging.getLogger("asyncio").addFilter(_is_news)
