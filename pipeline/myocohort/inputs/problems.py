"""Refusing a study with all that is wrong with it at once, and a file that cannot be opened."""

from collections.abc import Sequence

from myocohort.errors import InputError

_MOST_SHOWN = 30


class Problems(InputError):
    """Several faults. The message shows the first few; `myocohort check` lists them all."""

    def __init__(self, faults: Sequence[InputError]) -> None:
        self.faults = [each for fault in faults for each in faults_of(fault)]
        lines = [f"{len(self.faults)} problems:", *(f"- {fault}" for fault in self.faults[:_MOST_SHOWN])]
        if self.faults[_MOST_SHOWN:]:
            lines.append(f"... and {len(self.faults) - _MOST_SHOWN} more, which `myocohort check` lists.")
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[type, tuple[list[InputError]]]:
        return Problems, (self.faults,)


def faults_of(error: InputError) -> list[InputError]:
    return error.faults if isinstance(error, Problems) else [error]


def refuse_if_any(faults: Sequence[InputError]) -> None:
    if faults:
        raise faults[0] if len(faults) == 1 else Problems(faults)


def unreadable(location: str, error: OSError | ValueError) -> InputError:
    """What the system said against opening a user's file or folder, as a fault of the input."""
    remedy = "Check the path and its permissions."
    if isinstance(error, FileNotFoundError):
        return InputError(f"There is no file {location}.", remedy, "missing files")
    reason = getattr(error, "strerror", error)
    return InputError(f"{location} cannot be read: {reason}.", remedy, "unreadable file")
