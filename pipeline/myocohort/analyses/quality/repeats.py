"""Which readings of one heart are compared: within each reader, and between each two."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from myocohort.inputs.subject import Subject

WITHIN, BETWEEN = "within ", "between "
_UNNAMED = "(no reader)"


def repeat_pairs(subjects: Sequence[Subject]) -> dict[str, list[tuple[int, int]]]:
    """By comparison, pairs of rows: a reading, and that which is subtracted from it.

    A heart enters each comparison once, since its several readings are not independent pairs. Between two
    readers, each one's first reading counts, and it is always the same reader's that is subtracted: that of
    the one who read more hearts first. Hearts without any named reader go by the order of their rows.
    """
    hearts: dict[str, list[int]] = defaultdict(list)
    for row in sorted(range(len(subjects)), key=lambda row: subjects[row].repeat_of is not None):
        hearts[subjects[row].repeat_of or subjects[row].name].append(row)
    firsts = Counter(each.reader or _UNNAMED for each in subjects if each.repeat_of is None)
    pairs: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for first, *repeats in hearts.values():
        if not any(subjects[row].reader for row in (first, *repeats)):
            for number, row in enumerate(repeats, 1):
                pairs[f"repeat_{number}"].append((row, first))
            continue
        read: dict[str, list[int]] = defaultdict(list)
        for row in (row for row in (first, *repeats) if not subjects[row].exclude):
            read[subjects[row].reader or _UNNAMED].append(row)
        for reader, (own, *later) in read.items():
            for number, row in enumerate(later, 2):
                pairs[f"{WITHIN}{reader}{f', reading {number}' if number > 2 else ''}"].append((row, own))
        for one, other in combinations(sorted(read, key=lambda reader: (-firsts[reader], reader)), 2):
            pairs[f"{BETWEEN}{other} and {one}"].append((read[other][0], read[one][0]))
    return {name: pairs[name] for name in sorted(pairs, key=lambda name: (not name.startswith(WITHIN), name))}
