"""Keeping the names of files out of what is sent to others. They often hold a patient's name."""

import re

from myocohort.outputs.words import capital
from myocohort.store.runs import RunRecord

# The start of a location, or the ending of a file's name.
_FILE = re.compile(r"""(?:^|[\s("'`\[=:,])(?:/|\\\\|[A-Za-z]:\\)\S|[^\s.]\.[A-Za-z][A-Za-z0-9]+\b""")


def names_a_file(text: str) -> bool:
    return bool(_FILE.search(text))


def without_paths(record: RunRecord) -> RunRecord:
    """A run's record in which a reason that names a file has given way to its cause.

    A path can hold spaces and any punctuation, so it cannot be cut out of a sentence with certainty.
    """
    set_aside, left_out = (list(map(_entry, each)) for each in (record["set_aside"], record["left_out"]))
    return {**record, "set_aside": set_aside, "left_out": left_out}


def _entry(entry: dict[str, str]) -> dict[str, str]:
    if not names_a_file(entry["reason"]):
        return entry
    cause = capital(entry.get("cause", "the reason names a file"))
    return {**entry, "reason": f"{cause}. `myocohort status` gives the details.", "remedy": ""}
