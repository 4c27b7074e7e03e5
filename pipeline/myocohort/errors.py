"""The two kinds of failure that are explained to the user instead of shown as a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something is wrong with what the user gave.

    `problem` says where and what, `remedy` what to do about it. `cause` is a few words that are the same
    for every fault of one kind, such as "truncated file": problems are listed under it.
    """

    def __init__(self, problem: str, remedy: str = "", cause: str = "unusable input") -> None:
        super().__init__(problem, remedy, cause)
        self.problem, self.remedy, self.cause = problem, remedy, cause

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}".strip()

    def at(self, where: str) -> "InputError":
        """The same fault, with the place where it was met in front."""
        return InputError(f"{where}: {self.problem}", self.remedy, self.cause)


@contextmanager
def about(where: str) -> Iterator[None]:
    """Put `where` in front of any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise error.at(where) from None


class RunError(Exception):
    """The run cannot go on, through no fault of any subject: a full disk, an unreachable store or cluster."""


class Unreachable(RunError):
    """S3 cannot be reached from this machine, though perhaps from another."""
