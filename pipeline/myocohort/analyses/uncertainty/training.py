"""Who is aligned. Everyone else is placed among them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from myocohort.analyses.uncertainty.settings import UncertaintySettings
from myocohort.analyses.uncertainty.variables import UNCERTAINTY
from myocohort.cohort.columns import as_text, cell, distinct_values, value_for_yes
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import column_name, known_spelling
from myocohort.outputs import words
from myocohort.store.objects import ObjectCache, Result


@dataclass(frozen=True)
class Candidate:
    """A subject who counts and has strain maps, with its row in the table and the digest of those maps."""

    row: int
    subject: Subject
    digest: str


@dataclass(frozen=True)
class Training:
    """`members` are in the order of their digests, so that renaming or reordering them changes no result.

    `record` is where the choice is kept from run to run, and `change` says why it is not the last run's.
    """

    members: tuple[Candidate, ...]
    record: Result
    change: str

    def keep(self) -> None:
        names, digests = zip(*((each.subject.name, each.digest) for each in self.members), strict=True)
        self.record.cache.put(self.record.key, {"subject": names, "digest": digests})


def faults(study: Study) -> Iterator[InputError]:
    if isinstance(training := study.settings.of(UncertaintySettings).training, str):
        try:
            _named(training, study.subjects)
        except InputError as fault:
            yield fault


def choose_training(study: Study, candidates: Sequence[Candidate]) -> Training:
    training, seed = study.settings.of(UncertaintySettings).training, study.settings.seed
    record = Result(ObjectCache(study.store, UNCERTAINTY.name), fingerprint("training", training, seed))
    before: dict[str, str] = {}
    if record.key in record.cache.stored():
        stored = record.load()
        before = dict(zip(stored["subject"].tolist(), stored["digest"].tolist(), strict=True))
    if isinstance(training, str):
        named = _named(training, study.subjects)
        members = [each for each in candidates if each.subject.name in named]
    else:
        members = _drawn(candidates, training, before, seed)
    members.sort(key=lambda each: (each.digest, each.subject.name))
    change = _change(before, members, study.subjects) if before and len(members) < len(candidates) else ""
    return Training(tuple(members), record, change)


def _named(training: str, subjects: Sequence[Subject]) -> set[str]:
    """The subjects of the group, or those with yes in the column."""
    groups, column = distinct_values(subjects, "group"), column_name(training)
    group, yes = known_spelling("group", training, groups), value_for_yes(distinct_values(subjects, column))
    if group and not yes:
        return {each.name for each in subjects if each.group == group}
    if yes and not group:
        cells = {each.name: cell(each, column) for each in subjects}
        return {
            name
            for name, value in cells.items()
            if value is not None and known_spelling("", as_text(value), [yes])
        }
    raise InputError(
        f"[uncertainty]: `training` is {training!r}, which is "
        + ("both a group and a column." if group else "neither a group nor a column of yes and no."),
        "Rename one of them."
        if group
        else f"Give a number, such a column, or a group: {', '.join(groups) or 'the table has none'}.",
        "unknown training set",
    )


def _drawn(candidates: Sequence[Candidate], size: int, before: dict[str, str], seed: int) -> list[Candidate]:
    """The earlier members that remain, then others by lot, so that each site and group has its share."""
    if len(candidates) <= size:
        return list(candidates)
    renamed = set(before.values()) - {each.digest for each in candidates if each.subject.name in before}

    def is_earlier(each: Candidate) -> bool:
        return each.subject.name in before or each.digest in renamed

    lots = sorted(candidates, key=lambda each: (not is_earlier(each), fingerprint(seed, each.digest)))
    strata = [(each.subject.site, each.subject.group) for each in lots]
    sizes, seen, shares = Counter(strata), Counter[object](), []
    for stratum in strata:
        shares.append((seen[stratum] + 0.5) / sizes[stratum])
        seen[stratum] += 1
    return [lots[at] for at in np.lexsort((shares, [not is_earlier(each) for each in lots]))[:size]]


def _change(before: dict[str, str], members: Sequence[Candidate], table: Sequence[Subject]) -> str:
    """Someone who has left the table may have withdrawn, and is not named."""
    now = {each.subject.name: each.digest for each in members}
    if Counter(before.values()) == Counter(now.values()):
        return ""
    digests = set(now.values())
    lost = {name for name, digest in before.items() if digest not in digests}
    named = words.some_of([each.name for each in table if each.name in lost], 3)
    why = f"{named or 'a subject'} changed or left it" if lost else "subjects joined it"
    return f"The training set of the uncertainty is new, because {why}. Earlier values are not comparable."
