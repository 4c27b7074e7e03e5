"""What has changed since the last run that finished: who is new, and which findings came or went."""

from collections.abc import Collection, Sequence
from typing import TypedDict

from myocohort.store.layout import FILES, read_json, write_json


class Changes(TypedDict):
    new_subjects: list[str]
    new_findings: list[str]
    lost_findings: list[str]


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
