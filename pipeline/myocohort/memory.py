"""How much memory is at hand, and what becomes of it when it is freed."""

import ctypes
import resource
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

Value = TypeVar("Value")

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
    anew. With this it keeps up to 128 MiB. It is for processes of our own."""
    with suppress(AttributeError):
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, 32 * 2**20)
        set_option(_M_TRIM_THRESHOLD, 128 * 2**20)


def with_room_for_frames(function: Callable[..., Value], *arguments: object) -> Value:
    """Call it. Python maps and unmaps 16 kB whenever a call crosses the end of its block of frames, which
    imports do ten thousand times. This frame is so large that its block has room for all that follow."""
    return function(*arguments)


with_room_for_frames.__code__ = with_room_for_frames.__code__.replace(co_stacksize=2**16 + 1000)
