"""What has changed since the last run that finished: who is new, and which findings came or went."""

from collections.abc import Collection, Sequence
from typing import TypedDict, get_args

from myocohort.analyses.inference.answers import answers
from myocohort.analyses.inference.wording import label
from myocohort.cohort.question import Kind, Topic
from myocohort.outputs.results import Results
from myocohort.store.layout import FILES, read_json, write_json

_KINDS: tuple[Kind, ...] = ("measure", "zone", "point", "segment", "phase")


class Changes(TypedDict):
    new_subjects: list[str]
    new_findings: list[str]
    lost_findings: list[str]


def finding_names(results: Results) -> list[str]:
    """One for each question and feature, wherever on the heart it is found. They hold no number."""
    names = [
        f"{label(results, feature)} ({answer.title})"
        for topic in get_args(Topic)
        for answer in answers(results, topic)
        for kind in _KINDS
        for feature in answer.of(kind).query("found")["feature"]
    ]
    return list(dict.fromkeys(names))


def record_changes(store: str, subjects: Sequence[str], findings: Sequence[str]) -> Changes | None:
    """Note a finished run's subjects and findings for the next. None if it is the first."""
    file, now = f"{store}/{FILES}/finished.json", {"subjects": list(subjects), "findings": list(findings)}
    if (before := read_json(file)) != now:
        write_json(file, now)
    return before and Changes(
        new_subjects=_without(subjects, set(before["subjects"])),
        new_findings=_without(findings, set(before["findings"])),
        lost_findings=_without(before["findings"], set(findings)),
    )


def _without(some: Sequence[str], others: Collection[str]) -> list[str]:
    return [each for each in some if each not in others]
