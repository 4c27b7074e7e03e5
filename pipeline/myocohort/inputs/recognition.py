"""Recognising users' files by their contents, without reading again those that cannot have changed."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from myocohort import location as locations
from myocohort.errors import InputError, RunError
from myocohort.fingerprint import content_digest, fingerprint
from myocohort.location import Entry

# A file could be written again within one tick of the clock that dates it. Through a memory map it can be,
# without a new date, until Linux has put the first write on the disk, which it does within 35 s.
_SETTLED_NS = 60 * 10**9
# FAT, exFAT and SFTP keep no finer times than this, and no true time of a file's last change.
_COARSE_NS = 10**7

_ledgers: ContextVar[tuple[Mapping[str, str], dict[str, str]] | None] = ContextVar("ledgers", default=None)


@dataclass(frozen=True)
class InputFile:
    """A user's file, with a digest of what it held when the run was planned."""

    location: str
    size: int
    digest: str

    @property
    def name(self) -> str:
        return locations.basename(self.location)

    def read(self) -> bytes:
        """The content that `digest` stands for, so that no result is ever filed under another's name."""
        try:
            content, etag = locations.read_tagged(self.location)
        except FileNotFoundError:
            raise RunError(
                f"{self.location} was there when the run began, but cannot be found now. On a cluster, every "
                "worker must see the inputs at the same path, or they must be on S3."
            ) from None
        if (etag or content_digest(content)) != self.digest:
            raise RunError(f"{self.location} changed during the run. Run again to take up the new file.")
        return content


def recognise(entries: Sequence[Entry]) -> tuple[InputFile, ...]:
    """Files that belong together. S3 keeps a digest of each; those on a disk are read, unless remembered."""
    before, now = _ledgers.get() or ({}, None)
    try:
        state = None if now is None else _state(entries)
        if state and state in before:
            digests = before[state].split()
        else:
            digests = [each.etag or content_digest(locations.read_bytes(each.location)) for each in entries]
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(
            f"{error.filename} cannot be read: {error.strerror}.",
            "Check the path and its permissions.",
            "unreadable file",
        ) from None
    if state and now is not None:
        now[state] = " ".join(digests)
    return tuple(
        InputFile(each.location, each.size, digest) for each, digest in zip(entries, digests, strict=True)
    )


@contextmanager
def remembering(before: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Let `recognise` use the digests that an earlier block found. Gives those that this one finds."""
    now: dict[str, str] = {}
    token = _ledgers.set((before, now))
    try:
        yield now
    finally:
        _ledgers.reset(token)


def _state(entries: Sequence[Entry]) -> str | None:
    """A name that any write to these files changes, or None where there can be none.

    Size and date can survive a change, as with `cp -p`. The inode's own time of change cannot be set back.
    """
    facts, settled = [], time.time_ns() - _SETTLED_NS
    for entry in entries:
        if locations.is_remote(entry.location):
            return None
        # NFS answers a plain stat from its cache, but asks the server when a file is opened.
        descriptor = os.open(entry.location, os.O_RDONLY)
        status = os.fstat(descriptor)
        os.close(descriptor)
        if status.st_ctime_ns > settled or status.st_ctime_ns % _COARSE_NS == 0:
            return None
        facts.append((entry.location, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return fingerprint(facts)
