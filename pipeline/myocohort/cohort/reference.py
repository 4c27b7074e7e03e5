"""Which group the others are compared with."""

import re
from collections.abc import Sequence

from myocohort.cohort.settings import MOST_GROUPS, GroupsSettings
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import known_spelling

_HEALTHY = {"control", "controls", "ctrl", "healthy", "normal", "normals", "nor", "volunteer", "volunteers"}
_NEUTRAL = {"group", "cohort", "subject", "subjects", "participants", "adult", "adults", "matched", "age"}


def group_names(subjects: Sequence[Subject]) -> list[str]:
    """The groups of the subjects who count, in the order of the alphabet."""
    return sorted({each.group for each in subjects if each.group and each.counted})


def reference_group(study: Study) -> str | None:
    """The group that the study file names, or the only one there is, or the one that is plainly healthy.

    None where the table has no groups. Raises InputError where the user has to say.
    """
    names, stated = group_names(study.subjects), study.settings.of(GroupsSettings).reference
    if not names:
        return None
    if stated is not None:
        return named_group(stated, names, "the reference")
    plain = names if len(names) == 1 else [name for name in names if _is_plainly_healthy(name)]
    if len(plain) == 1:
        return plain[0]
    raise InputError(
        f"[groups]: it is not plain which group is the reference: {', '.join(names)}.",
        f'Name it in the study file: under [groups], write for example reference = "{(plain or names)[0]}".',
        "no reference group",
    )


def compared_groups(study: Study) -> list[str]:
    """With the reference first, unless they are too few or too many to be compared."""
    names = group_names(study.subjects)
    reference = reference_group(study) if 1 < len(names) <= MOST_GROUPS else None
    return sorted(names, key=lambda name: name != reference)


def compared_pairs(study: Study) -> list[tuple[str, str]]:
    """Each group with the reference, then the pairs that the study file names. No two groups meet twice."""
    reference, *others = groups = compared_groups(study)
    pairs = {frozenset((name, reference)): (name, reference) for name in others}
    for typed in study.settings.of(GroupsSettings).pairs:
        first, second = (named_group(name, groups, "in `pairs`,") for name in typed)
        pairs.setdefault(frozenset((first, second)), (first, second))
    return list(pairs.values())


def named_group(typed: str, names: Sequence[str], role: str) -> str:
    """The group as the table spells it."""
    if name := known_spelling("group", typed, names):
        return name
    raise InputError(
        f"[groups]: {role} {typed!r} is not a group of the table.",
        f"Choose from: {', '.join(names)}." if names else "Add a column `group`.",
        "unknown group",
    )


def _is_plainly_healthy(name: str) -> bool:
    """Every word counts: "Healthy controls" is, and "Controlled hypertension" and "Normal EF" are not."""
    words = set(re.findall(r"[^\W_]+", name.casefold()))
    return bool(words & _HEALTHY) and words <= _HEALTHY | _NEUTRAL
