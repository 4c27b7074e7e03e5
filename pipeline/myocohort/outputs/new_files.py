"""Writing into a user's folder without replacing anything there, or leaving it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from myocohort import location
from myocohort.errors import InputError


def local_folder(typed: str) -> Path:
    folder = location.absolute(typed)
    if location.is_remote(folder) or Path(folder).is_file():
        raise InputError(f"{typed} is not a folder on this machine.", "Name one on a disk.", "no folder")
    return Path(folder)


def require_new(paths: Iterable[Path]) -> None:
    """Call it with every path before the first is written, so that a refusal leaves nothing half done."""
    for path in paths:
        if os.path.lexists(path):
            raise InputError(
                f"{path} exists already, and nothing was written.",
                "Name another folder, or move that away.",
                "file exists",
            )


def path_part(name: str) -> str:
    """A user's name as part of a file's name. Other characters than letters, digits, - and _ become %XX."""
    return re.sub(r"[^\w-]", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)
