"""The signals that stop a command. Each unwinds it as Ctrl-C does, which stops its engine and tidies up."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_TO_REPEAT = 0.05


class _Interrupt(KeyboardInterrupt):
    """Destructors, callbacks from C and some libraries drop what is raised in them. Then it comes again."""

    def __del__(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, _SECONDS_TO_REPEAT)


def _interrupt(number: int, _: object) -> None:
    if number == signal.SIGHUP:
        # The terminal and its shell each send one, and the second must not cut the tidying short.
        signal.signal(signal.SIGHUP, lambda *_: None)
    raise _Interrupt


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Kubernetes and SLURM send SIGTERM, and a closed terminal SIGHUP."""
    # A command that was started to outlive the terminal, as by nohup or in the background, still does.
    heeded = [each for each in (signal.SIGHUP, signal.SIGINT) if signal.getsignal(each) != signal.SIG_IGN]
    for each in (*heeded, signal.SIGTERM, signal.SIGALRM):
        signal.signal(each, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
