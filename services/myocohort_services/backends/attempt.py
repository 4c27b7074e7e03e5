"""What a worker does with a task. It imports little, since every worker pays for that.

A task and its outcome travel as pickles of ours, which the engines do not look into. So on every backend a
task gets its own writable copy of its arguments, and its exception arrives as it was raised.
"""

import faulthandler
import gc
import os
import pickle
import resource
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import cloudpickle
from threadpoolctl import threadpool_limits

from myocohort import __version__
from myocohort.errors import RunError
from myocohort.memory import reuse_freed_memory, with_room_for_frames

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
        "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
    ),
    "1",
)

# Where an engine is started with a scratch home, this holds the user's, which has the caches that tasks use.
USERS_HOME = "MYOCOHORT_USERS_HOME"

Outcome: TypeAlias = tuple[bytes, list[Any]]

_STANDARD_ERROR = 2
_WAITING_AT_ONCE = 4
_MOST_SPARE_BYTES = 2**27
# Setting a deadline ends a thread and starts another. With this share to spare, short tasks use the same.
_GRACE = 0.01
_deadlines: dict[int, float] = {}
_deadlines_lock = threading.Lock()
_kept = threading.local()


@dataclass(frozen=True)
class Attempted:
    """The calls' values, the seconds that they took together, and the most memory that the worker has had."""

    values: list[Any]
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Waiting:
    """What a task gives whose `rest` mostly waits, for a disk or S3. A worker begins the next meanwhile."""

    rest: Callable[[], Any]


@dataclass(frozen=True)
class Made:
    """Stands for the array that a packed `call` makes. The same call may give another in a later run."""

    key: str
    call: bytes


def pack(calls: Sequence[tuple[Callable[..., Any], list[Any], Mapping[int, int]]]) -> bytes:
    """Each is a function, its arguments, and by position the number of the shared array that goes there."""
    return cloudpickle.dumps(calls)


def attempt(version: str, timeout: float, calls: bytes, *shared: Any) -> Outcome:
    """Make packed calls. If one takes `timeout` seconds, this process ends as if it had crashed."""
    try:
        if version != __version__:
            raise RunError(
                f"A worker has myocohort {__version__}, but this is {version}. Install the same on all."
            )
        prepare_worker()
        values, unpacked = [], with_room_for_frames(pickle.loads, calls)
        started = time.monotonic()
        with ThreadPoolExecutor(_WAITING_AT_ONCE) as beside, _deadline(timeout) as renew:
            for function, arguments, places in unpacked:
                arrays = {at: shared[number] for at, number in places.items()} | _made(arguments)
                for position, array in arrays.items():
                    arguments[position] = array.view()
                    arguments[position].flags.writeable = False
                value = with_room_for_frames(function, *arguments)
                values.append(beside.submit(value.rest) if isinstance(value, Waiting) else value)
                renew()
            values = [each.result() if isinstance(each, Future) else each for each in values]
        return _pickled((Attempted(values, time.monotonic() - started, peak_bytes()), None))
    except Exception as error:
        return _pickled((None, (error, traceback.format_exc())))


def _made(arguments: Sequence[Any]) -> dict[int, Any]:
    """By position, the arrays that a call takes as `Made`. Others are kept only while they are small."""
    wanted = {at: each for at, each in enumerate(arguments) if isinstance(each, Made)}
    kept: dict[str, Any] = vars(_kept)
    spare = kept.keys() - {each.key for each in wanted.values()}
    if sum(kept[key].nbytes for key in spare) > _MOST_SPARE_BYTES:
        for key in spare:
            del kept[key]
    for each in wanted.values():
        if each.key not in kept:
            ((function, given, _),) = pickle.loads(each.call)
            kept[each.key] = function(*given)
    return {at: kept[each.key] for at, each in wanted.items()}


def _pickled(value: object) -> Outcome:
    """Arrays that are read-only stay out of the pickle, so that Ray hands them over without a copy."""
    import numpy as np

    apart = []

    def stays_in(buffer: pickle.PickleBuffer) -> bool:
        if read_only := buffer.raw().readonly:
            apart.append(np.asarray(buffer.raw()))
        return not read_only

    return cloudpickle.dumps(value, buffer_callback=stays_in), apart


def unpack(outcome: Outcome) -> Attempted:
    """Or the exception of the call that failed, raised."""
    done, failure = pickle.loads(outcome[0], buffers=outcome[1])
    if failure:
        error, where = failure
        raise error from RuntimeError(f"On the worker:\n{where}")
    return done


def peak_bytes() -> int:
    """The most memory that this process has had."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@cache
def prepare_worker() -> None:
    if USERS_HOME in os.environ:
        os.environ["HOME"] = os.environ[USERS_HOME]
    os.environ.update(ONE_THREAD)
    threadpool_limits(1)
    reuse_freed_memory()
    # Looking for cycles among the objects of imports would be a large part of its start.
    gc.set_threshold(100_000)


@contextmanager
def _deadline(seconds: float) -> Iterator[Callable[[], None]]:
    """Gives what puts it off, so that it is at least `seconds` away again."""

    def renew() -> None:
        if _deadlines.get(threading.get_ident(), 0) < (due := time.monotonic() + seconds):
            _set_deadline(due + _GRACE * seconds)

    renew()
    try:
        yield renew
    finally:
        _set_deadline(None)


def _set_deadline(when: float | None) -> None:
    # faulthandler's timer fires even while compiled code holds the interpreter, and logs where that was.
    # A process has only one, which the threads of a Dask worker share.
    with _deadlines_lock:
        if when is None:
            del _deadlines[threading.get_ident()]
        else:
            _deadlines[threading.get_ident()] = when
        if _deadlines:
            left = max(min(_deadlines.values()) - time.monotonic(), 1e-3)
            faulthandler.dump_traceback_later(left, exit=True, file=_STANDARD_ERROR)
        else:
            faulthandler.cancel_dump_traceback_later()
