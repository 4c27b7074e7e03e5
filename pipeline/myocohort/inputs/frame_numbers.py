"""Telling from their names which files make up a sequence, and which number in a name is the frame's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from myocohort.location import Entry

_DIGITS = re.compile(r"([0-9]+)")
_BEFORE_A_FRAME = re.compile(r"frame[-_ ]?$")
PHASE = re.compile(r"(?<![a-z])(e[ds]|dia(stole)?|sys(tole)?)(?![a-z])", re.IGNORECASE)
_LAST_PHASE = re.compile(PHASE.pattern + r"(?=[^0-9]*$)", re.IGNORECASE)


@dataclass(frozen=True)
class NumberedFiles:
    """One sequence, in order. `pattern` is its files' name with a * for what changes."""

    pattern: str
    entries: tuple[Entry, ...]
    numbers: tuple[int, ...]


def sequences_among(entries: Iterable[Entry]) -> list[NumberedFiles]:
    """Files whose names differ in nothing but the frame number belong together."""
    alike = defaultdict(list)
    for entry in entries:
        alike[tuple(_DIGITS.split(entry.name.lower())[::2])].append(entry)
    return [sequence for group in alike.values() for sequence in _split(group)]


def late_start(files: Sequence[str]) -> int | None:
    """The first number of three or more consecutive frames, if that is neither 0 nor 1.

    From 100 on it is taken to count something else as well, as 101 does for the first frame of series 1.
    """
    found = sequences_among(Entry(file, is_folder=False) for file in files)
    first, *others = found[0].numbers if len(found) == 1 else (0,)
    consecutive = len(others) > 1 and others[-1] - first == len(others)
    return first if consecutive and 1 < first < 100 else None


def end_frames_among(entries: Iterable[Entry]) -> list[NumberedFiles]:
    """Files that say ED or ES in the frame number's place, by the rest of their names, if any two pair up."""
    alike = defaultdict(list)
    for entry in entries:
        if _LAST_PHASE.search(entry.name):
            alike[_LAST_PHASE.sub("*", entry.name)].append(entry)
    found = [NumberedFiles(name, tuple(each), tuple(range(len(each)))) for name, each in alike.items()]
    return found if any(len(each.entries) == 2 for each in found) else []


def _split(entries: list[Entry]) -> list[NumberedFiles]:
    """Names that are the same but for their numbers: a subject's and a date's, perhaps, and the frame's."""
    digits = {entry: _DIGITS.findall(entry.name) for entry in entries}
    entries = sorted(entries, key=lambda entry: [int(number) for number in digits[entry]])
    rows = [digits[entry] for entry in entries]
    columns = [[int(number) for number in column] for column in zip(*rows, strict=True)]
    changing = [place for place, column in enumerate(columns) if len(set(column)) > 1]
    pieces = _DIGITS.split(entries[0].name)
    # A frame's number may come with its time, and then both rise together.
    if len(changing) > 1 and not all(a < b for place in changing for a, b in pairwise(columns[place])):
        parts = defaultdict(list)
        # The values cannot tell which is the frame's, since subjects are counted from one too.
        frame = max(changing, key=lambda at: (bool(_BEFORE_A_FRAME.search(pieces[2 * at].lower())), at))
        other = next(place for place in changing if place != frame)
        for entry in entries:
            parts[digits[entry][other]].append(entry)
        return [sequence for part in parts.values() for sequence in _split(part)]

    for place in changing:
        pieces[2 * place + 1] = "*"
    counts = min(
        (columns[place] for place in changing), key=lambda column: column[-1] - column[0], default=None
    )
    return [NumberedFiles("".join(pieces), tuple(entries), tuple(counts or [0] * len(entries)))]
