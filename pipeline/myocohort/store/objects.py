"""Immutable results, each named by the fingerprint of what made it."""

import io
import struct
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from isal.isal_zlib import crc32
from numpy.lib.format import read_array_header_1_0
from numpy.typing import NDArray

from myocohort import location
from myocohort.arrays import Arrays, Values
from myocohort.errors import InputError, RunError
from myocohort.store.layout import FILES, read_json, write_json


@dataclass(frozen=True)
class ObjectCache:
    """The objects of one stage: results as `<key>.npz`, faults of the input as `<key>.json`."""

    store: str
    stage: str

    def __fingerprint__(self) -> str:
        """The store may be moved."""
        return self.stage

    @property
    def _folder(self) -> str:
        return f"{self.store}/{FILES}/objects/{self.stage}"

    def stored(self) -> set[str]:
        """The keys of all results and faults, from one listing."""
        names = [entry.name for entry in location.list_folder(self._folder)]
        return {name.split(".")[0] for name in names if name.endswith((".npz", ".json"))}

    def put(self, key: str, values: Values) -> None:
        """Numbers, text and arrays of them; no pickles."""
        self.ready_to_put(key, values)()

    def ready_to_put(self, key: str, values: Values) -> Callable[[], None]:
        """The first half of `put`, which computes. It gives the second, which waits for the disk or S3."""
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **values)
        return partial(location.write_bytes, f"{self._folder}/{key}.npz", content.getvalue())

    def get(self, key: str, names: Collection[str] | None = None) -> Arrays:
        """A result's arrays, or those of `names` that it has."""
        file = f"{self._folder}/{key}.npz"
        with (
            io.BytesIO(location.read_bytes(file))
            if location.is_remote(file)
            else Path(file).open("rb") as content
        ):
            try:
                members = {each.filename.removesuffix(".npy"): each for each in ZipFile(content).infolist()}
                wanted = [name for name in members if names is None or name in names]
                return {name: _array(content, members[name]) for name in wanted}
            except (BadZipFile, EOFError, TypeError, ValueError, struct.error):
                raise _damaged(file) from None

    def put_fault(self, key: str, fault: InputError) -> None:
        write_json(f"{self._folder}/{key}.json", fault.args)

    def get_fault(self, key: str) -> InputError:
        file = f"{self._folder}/{key}.json"
        if not (parts := read_json(file)):
            raise _damaged(file)
        return InputError(*parts)

    def keep_only(self, keys: Collection[str]) -> None:
        """Remove every other object, and what killed writers left unfinished."""
        for entry in location.list_folder(self._folder):
            if entry.name.split(".")[0] not in keys or entry.name.endswith(".partial"):
                location.delete(entry.location)


@dataclass(frozen=True)
class Result:
    """One stored object. It can be passed to a task, which then loads the data itself."""

    cache: ObjectCache
    key: str

    def load(self, *names: str) -> Arrays:
        """The named arrays, or all."""
        return self.cache.get(self.key, names or None)


def _array(archive: io.BufferedIOBase, member: ZipInfo) -> NDArray[Any]:
    """zipfile's own reading takes five times as long, most of it for the checksum."""
    archive.seek(member.header_offset)
    archive.seek(sum(struct.unpack("<26x2H", archive.read(30))), io.SEEK_CUR)
    content = np.empty(member.compress_size, np.uint8)
    if archive.readinto(content.data) != len(content) or crc32(content.data) != member.CRC:
        raise BadZipFile
    return npy_array(content)


def npy_array(content: NDArray[np.uint8]) -> NDArray[Any]:
    """The array in the bytes of an .npy file, without a copy. `np.load` would parse each header anew."""
    start = 10 + int.from_bytes(content[8:10].tobytes(), "little")
    shape, transposed, dtype = _header(content[8:start].tobytes())
    if dtype.hasobject:
        raise ValueError("a pickle")
    return np.ndarray(shape, dtype, content, start, order="F" if transposed else "C")


@lru_cache(maxsize=1024)
def _header(content: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    return read_array_header_1_0(io.BytesIO(content))


def _damaged(file: str) -> RunError:
    return RunError(f"{file} is damaged. Delete it, and run the study again to compute it anew.")
