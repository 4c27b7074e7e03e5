"""Temporary folders for patients' data. What a killed process leaves is removed when the next is made."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

THROWAWAY = "throwaway"

_PREFIX = ".myocohort-scratch-"
_SECONDS_TO_LOCK = 60


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder that only this user can read, by default in the system's temporary folder.

    It is locked for as long as the block lasts. The operating system ends the lock with the process.
    """
    parent = parent or Path(gettempdir())
    for earlier in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            _remove_if_abandoned(earlier)
    folder = Path(mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with (folder / "locking").open("w") as lock:
            # Named only once it is held. Some network disks have no locks, and nothing there is cleared.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
                (folder / "locking").rename(folder / "lock")
            (folder / "files").mkdir()
            yield folder / "files"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_throwaway(path: str) -> bool:
    """Whether it is a store named `THROWAWAY` in such a folder, or lies in one. It ends with its command."""
    return f"/{_PREFIX}" in path and f"/files/{THROWAWAY}/" in f"{path}/"


def _remove_if_abandoned(folder: Path) -> None:
    """OSError where it is in use."""
    status = folder.lstat()
    if status.st_uid != os.getuid() or (folder / "locking").exists():
        return
    if (folder / "lock").exists():
        with (folder / "lock").open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    elif time.time() - status.st_mtime < _SECONDS_TO_LOCK:
        return
    shutil.rmtree(folder)
