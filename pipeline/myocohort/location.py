"""Files that are on a disk or on S3. A location is an absolute path or an `s3://bucket/key` address.

obstore's `LocalStore` cannot serve for disks: it lists no folder that holds macOS's `Icon\\r`.
"""

import errno
import os
import posixpath
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import obstore
from obstore.store import S3Store

from myocohort import s3
from myocohort.errors import InputError
from myocohort.s3 import reaching as reaching
from myocohort.scratch import is_throwaway, scratch_folder

if TYPE_CHECKING:
    from obstore import ObjectMeta

_S3 = "s3://"


def is_remote(location: str) -> bool:
    return location.startswith(_S3)


def absolute(location: str | os.PathLike[str]) -> str:
    """What the user typed on a command line, as a location."""
    return resolve(str(Path.cwd()), os.fspath(location))


def resolve(folder: str, path: str) -> str:
    """`path` as seen from `folder`."""
    if scheme := re.match(r"([A-Za-z][A-Za-z0-9+]+)://", path):
        if scheme[1].lower() != "s3":
            raise InputError(
                f"A {scheme[0]} address cannot be used.",
                "Give a path, or s3://bucket/key.",
                "malformed address",
            )
        return _S3 + s3.normalise(path[scheme.end() :])
    if is_remote(folder) and not path.startswith("/"):
        return _S3 + s3.normalise(posixpath.join(folder.removeprefix(_S3), path))
    return os.path.normpath(Path(folder) / os.path.expanduser(path))  # noqa: PTH111


def parent(location: str) -> str:
    return posixpath.dirname(location)


def basename(location: str) -> str:
    return location.rpartition("/")[2]


def prefixed_client(location: str) -> S3Store:
    """A client for everything below an S3 location."""
    bucket, _, prefix = location.removeprefix(_S3).partition("/")
    return s3.client(bucket, prefix)


def split(location: str) -> tuple[S3Store, str]:
    """The client and the key of an S3 location."""
    bucket, _, key = location.removeprefix(_S3).partition("/")
    return s3.client(bucket), key


@dataclass(frozen=True)
class Entry:
    """One file or folder of a listing. `etag` is known for files on S3 only."""

    location: str
    is_folder: bool
    size: int = 0
    etag: str | None = None

    @property
    def name(self) -> str:
        return basename(self.location)


def list_folder(folder: str) -> list[Entry]:
    """What is directly in a folder, by name. Empty where there is no such folder."""
    if is_remote(folder):
        client, key = split(folder)
        found = s3.ask(folder, lambda: obstore.list_with_delimiter(client, key or None))
        entries = [Entry(f"{folder}/{basename(prefix)}", True) for prefix in found["common_prefixes"]]
        entries += [
            Entry(f"{folder}/{basename(item['path'])}", False, item["size"], _unquoted(item["e_tag"]))
            for item in found["objects"]
            if item["path"] != key
        ]
    else:
        try:
            with os.scandir(folder) as listing:
                entries = [
                    Entry(item.path, item.is_dir(), item.stat().st_size if item.is_file() else 0)
                    for item in listing
                ]
        except (FileNotFoundError, NotADirectoryError):
            return []
    return sorted(entries, key=lambda entry: entry.location)


def objects_below(folder: str) -> Sequence["ObjectMeta"]:
    """What S3 says of every file at any depth. Their paths are from `folder`."""
    return s3.ask(folder, lambda: obstore.list(prefixed_client(folder)).collect())


def sizes_below(folder: str) -> dict[str, int]:
    """The size of every file at any depth, by its path from `folder`."""
    if is_remote(folder):
        return {item["path"]: item["size"] for item in objects_below(folder)}
    sizes: dict[str, int] = {}
    for entry in list_folder(folder):
        if entry.is_folder:
            sizes |= {f"{entry.name}/{path}": size for path, size in sizes_below(entry.location).items()}
        else:
            sizes[entry.name] = entry.size
    return sizes


def size_of(location: str) -> int:
    """A file's bytes, which are not read; FileNotFoundError where there is none."""
    if is_remote(location):
        # The answer to a HEAD request would not say why it was refused.
        return s3.ask(location, lambda: obstore.get(*split(location)).meta["size"])
    return Path(location).stat().st_size


def is_file(location: str) -> bool:
    """Its folder is not listed: on S3, one malformed key there would prevent that."""
    if not is_remote(location):
        return os.path.isfile(location)  # noqa: PTH113
    try:
        size_of(location)
    except FileNotFoundError:
        return False
    return True


def read_bytes(location: str) -> bytes:
    """The whole file; FileNotFoundError where there is none."""
    return read_tagged(location)[0]


def read_ahead(paths: Iterable[str]) -> None:
    """Ask a disk for all of these files at once, which is quicker than waiting for one after the other."""
    # macOS takes no such advice, and reading will tell what is wrong with a file.
    with suppress(AttributeError, OSError):
        for path in paths:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_WILLNEED)


def read_tagged(location: str) -> tuple[bytes, str | None]:
    """The whole file and, on S3, its ETag."""
    if not is_remote(location):
        # pathlib would take longer to parse the name of a small file than this takes to read it.
        with open(location, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(), None
    content, facts = download(location)
    return content, _unquoted(facts["e_tag"])


def download(location: str) -> tuple[bytes, "ObjectMeta"]:
    """A whole file on S3, and what the server says of it."""

    def request() -> tuple[bytes, "ObjectMeta"]:
        response = obstore.get(*split(location))
        facts = response.meta
        return bytes(response.bytes()), facts

    return s3.ask(location, request)


def write_bytes(location: str, content: bytes) -> None:
    """Replace the file in one step, so that a reader sees all of the old one or all of the new."""
    if is_remote(location):
        s3.ask(location, lambda: obstore.put(*split(location), content))
        return
    path = Path(location)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.urandom(6).hex()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            if not is_throwaway(location):
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_new(location: str, content: bytes, mode: int = 0o666) -> None:
    """A file outside a store, of which a killed process leaves no part: it is named only once it is whole.

    Only Linux's local disks have files without a name. Elsewhere the draft lies in a private scratch folder.
    """
    if is_remote(location):
        write_bytes(location, content)
        return
    path = Path(location)
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(AttributeError, OSError), ExitStack() as opened:
        opened.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
        file = opened.enter_context(os.fdopen(os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode), "wb"))
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        os.link(f"/proc/self/fd/{file.fileno()}", path.name, dst_dir_fd=folder)
        return
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), location)
    with scratch_folder(path.parent) as drafts:
        (draft := drafts / "draft").touch(mode)
        draft.write_bytes(content)
        draft.rename(path)


def delete(location: str) -> None:
    if is_remote(location):
        s3.ask(location, lambda: obstore.delete(*split(location)))
    else:
        Path(location).unlink(missing_ok=True)


def delete_folder(folder: str) -> None:
    """Delete a folder that exists, with all that it holds."""
    if not is_remote(folder):
        shutil.rmtree(folder)
        return
    client, prefix = split(folder)

    def request() -> None:
        for batch in obstore.list(client, prefix, chunk_size=1000):
            obstore.delete(client, [item["path"] for item in batch])

    s3.ask(folder, request)


def _unquoted(etag: str | None) -> str | None:
    """Some servers put quotation marks around an ETag in a listing only, or in a download only."""
    return etag and etag.strip('"')
