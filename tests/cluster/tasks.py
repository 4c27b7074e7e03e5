"""Tasks that misbehave, and some that tell on their worker."""

import ctypes
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from myocohort.errors import InputError, Unreachable


def note(file, seconds=0):
    """Count a try, and give how many there have been."""
    with Path(file).open("a") as tries:
        tries.write(".")
    time.sleep(seconds)
    return len(Path(file).read_text())


_KEPT = []


def keep(megabytes, seconds):
    """Hold on to some memory, and say which process does."""
    _KEPT.append(b"." * megabytes * 10**6)
    time.sleep(seconds)
    return os.getpid()


def crash(file, times):
    if note(file) <= times:
        os._exit(1)
    return "survived"


def miss_s3(file, times):
    if note(file) <= times:
        raise Unreachable("S3 cannot be reached.")
    return "reached"


def kill_the_node(file):
    """As when a pod exceeds its memory: once a blameless task has begun there too, all of it ends."""
    import psutil

    if note(file) == 1:
        while not Path(f"{file}-neighbour").exists():
            time.sleep(0.01)
    raylet = psutil.Process().parent()
    for each in [raylet, *raylet.children(recursive=True)]:
        if each.pid != os.getpid():
            with suppress(psutil.NoSuchProcess):
                each.kill()
    os.kill(os.getpid(), signal.SIGKILL)


def wait_at_first(file):
    if note(file) == 1:
        time.sleep(600)
    return "survived"


def hang_holding_the_interpreter(file):
    note(file)
    ctypes.PyDLL(None).sleep(600)


def nap(seconds, value=None):
    time.sleep(seconds)
    return value


def interval(seconds):
    started = time.time()
    time.sleep(seconds)
    return started, time.time()


def refuse():
    raise InputError("The mesh is torn.", "Export it again.", "torn mesh")


def fill_the_disk():
    Path("/dev/full").write_text("result")


def ones(file, size):
    note(file)
    return np.ones(size)


def describe(before, array, after):
    return before, array.sum(), array.flags.writeable, after


def doubled_in_place(array):
    array *= 2
    return array


def threads():
    import numba
    import scipy.linalg  # noqa: F401
    import SimpleITK
    from threadpoolctl import threadpool_info

    pools = {pool["num_threads"] for pool in threadpool_info()}
    return pools | {numba.get_num_threads(), SimpleITK.ProcessObject.GetGlobalDefaultNumberOfThreads()}
