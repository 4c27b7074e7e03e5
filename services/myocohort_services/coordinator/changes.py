"""What has changed since the last run that finished: who is new or has other inputs, and which findings
came or went."""

from collections.abc import Collection, Sequence
from typing import TypeAlias, get_args

from myocohort.analyses.inference.answers import answers
from myocohort.analyses.inference.wording import label
from myocohort.cohort.question import Kind, Topic
from myocohort.fingerprint import fingerprint
from myocohort.outputs.results import Results
from myocohort.stages.stage import Run, Stage
from myocohort.store.runs import Finished, latest_finished, write_finished
from myocohort_services.coordinator.subject_jobs import reads_inputs

_KINDS: tuple[Kind, ...] = ("measure", "zone", "point", "segment", "phase")

Changes: TypeAlias = dict[str, list[str]]
"""`new_subjects`, `changed_subjects`, `new_findings` and `lost_findings`."""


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


def record_changes(run: Run, stages: Sequence[Stage], findings: list[str]) -> Changes | None:
    """Note a finished run's subjects and findings for the next. None if it is the first."""
    read = [run.results.get(stage.name, {}) for stage in stages if reads_inputs(stage)]
    names = [each.name for each in run.study.subjects if not each.exclude]
    inputs = {name: fingerprint([each[name].key for each in read if name in each]) for name in names}
    changes: Changes = {}
    if before := latest_finished(run.study.store):
        then = before.get("inputs", {})
        changes = {
            "new_subjects": _without(names, set(before["subjects"])),
            "changed_subjects": [name for name, now in inputs.items() if then.get(name, now) != now],
            "new_findings": _without(findings, set(before["findings"])),
            "lost_findings": _without(before["findings"], set(findings)),
        }
    listed = {kind: each for kind, each in changes.items() if each}
    if (finished := Finished(subjects=names, findings=findings, inputs=inputs, changes=listed)) != before:
        write_finished(run.study.store, finished)
    return changes or None


def _without(some: Sequence[str], others: Collection[str]) -> list[str]:
    return [each for each in some if each not in others]
