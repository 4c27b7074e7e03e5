"""How much memory is at hand, and what becomes of it when it is freed."""

import ctypes
import resource
from contextlib import suppress
from pathlib import Path

import psutil

# Version 2 of control groups, then version 1.
_LIMITS = ("memory.max", "memory.high", "memory/memory.limit_in_bytes", "memory/memory.soft_limit_in_bytes")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def available_memory(control_group: Path = Path("/sys/fs/cgroup")) -> int:
    """The bytes that can still be allocated, within the limit of a container or a batch job."""
    limits = [resource.getrlimit(resource.RLIMIT_RSS)[1]]
    for name in _LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int((control_group / name).read_text()))
    used = psutil.Process().memory_info().rss
    return max(0, min([psutil.virtual_memory().available, *(each - used for each in limits if each > 0)]))


def reuse_freed_memory() -> None:
    """glibc gives the system back each large array that is freed, and the next one then faults in every page
    anew. That is a tenth of a run. With this it keeps up to 128 MiB. It is for processes of our own."""
    with suppress(AttributeError):
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, 32 * 2**20)
        set_option(_M_TRIM_THRESHOLD, 128 * 2**20)
