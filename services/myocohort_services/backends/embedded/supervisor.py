"""The process that starts an embedded engine and clears up after it.

It passes on the line that starts the engine. It is told to clear up by the end of its standard input, which
comes however the coordinator ends, SIGKILL included.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

# A Unix socket's whole path may have about a hundred bytes, of which Ray's own names take 65.
_LONGEST_SCRATCH = 38


def main(module: str) -> None:
    with ExitStack() as stack:
        # Ray opens its folder to every user, so that lies inside one that only this user can enter.
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="myocohort-")), "run")
        scratch.mkdir()
        if len(bytes(scratch)) > _LONGEST_SCRATCH:
            link = Path(stack.enter_context(TemporaryDirectory(prefix="myocohort-", dir="/tmp")), "run")
            link.symlink_to(scratch)
            scratch = link
        command = [sys.executable, "-P", "-m", module, str(scratch)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as engine:
            assert engine.stdin
            # Only the engine holds the pipe now, so the coordinator notices if it fails to start.
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            for line in sys.stdin.buffer:
                with suppress(BrokenPipeError):
                    engine.stdin.write(line)
            _end_session()


def _session() -> list[psutil.Process]:
    """The other living processes of the session that this one leads, those whose parent has died included."""
    members = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.NoSuchProcess):
            if pid != os.getpid() == os.getsid(pid):
                process = psutil.Process(pid)
                if process.status() != psutil.STATUS_ZOMBIE:
                    members.append(process)
    return members


def _end_session() -> None:
    """Kill until none is left, which also ends any that was started in place of one that died.

    None is suspended first: strace hangs, or fails, if a process is killed while it is being stopped.
    """
    while living := _session():
        for process in living:
            with suppress(psutil.NoSuchProcess):
                # Python's tracker of semaphores removes them, and ends, when the others have gone.
                if "multiprocessing.resource_tracker" not in " ".join(process.cmdline()):
                    process.kill()
        time.sleep(0.01)


if __name__ == "__main__":
    main(*sys.argv[1:])
