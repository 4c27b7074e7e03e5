"""Each subject's job, named by what it depends on. Naming one reads its files, so workers help."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from myocohort import __version__
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.inputs.listing import listing_once
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, Stage, SubjectStage
from myocohort.stages.step import digests
from myocohort_services.engine import LazyEngine

_FEWEST_PER_TASK = 32
# Each task lists anew a folder that its subjects share.
_MOST_TASKS = 16
_SECONDS_WORTH_AN_ENGINE = 30


@dataclass(frozen=True)
class NamedJob:
    """`key` names the task's result in the store, and `fault_key` the fault that it may find instead."""

    task: Task
    digests: dict[str, str]
    key: str
    fault_key: str

    def is_in(self, stored: Collection[str]) -> bool:
        return self.key in stored or self.fault_key in stored


def reads_inputs(stage: Stage) -> bool:
    """Whether the stage starts from the users' files, not from another stage's results."""
    return isinstance(stage, SubjectStage) and not stage.needs


def finds_any(stages: Sequence[Stage], run: Run) -> bool:
    """Whether anybody's files are there. It stops at the first that are."""
    plans = [stage.plan(run) for stage in stages if isinstance(stage, SubjectStage) and reads_inputs(stage)]
    offered = [each for each in run.study.subjects if not each.exclude]
    return any(isinstance(_name(job_of, each), NamedJob) for each in offered for job_of in plans)


def name_jobs(
    stage: SubjectStage, run: Run, stored: Collection[str], known: Collection[str], engine: LazyEngine
) -> tuple[dict[str, NamedJob], dict[str, InputError]]:
    """The jobs, and the faults of those who cannot have one, by subject.

    The coordinator reads files alone while it may turn out that no engine is needed, and while one starts.
    It begins with the subjects who are not `known` from an earlier run, as they are likely to need one.
    """
    lost = {entry.subject for entry in run.set_aside if entry.analysis == stage.analysis}
    offered = [each for each in run.study.subjects if not each.exclude and each.name not in lost]
    in_turn = sorted(offered, key=lambda each: each.name in known)
    job_of, deadline = stage.plan(run), time.monotonic() + _SECONDS_WORTH_AN_ENGINE
    found: dict[str, NamedJob | InputError | None] = {}
    may_share, wants_help = reads_inputs(stage), False
    with listing_once():
        for position, subject in enumerate(in_turn):
            if subject.name in found:
                continue
            found[subject.name] = job = _name(job_of, subject)
            is_new = isinstance(job, NamedJob) and not job.is_in(stored)
            if may_share and (is_new or time.monotonic() > deadline):
                wants_help = True
                engine.start()
            if may_share and wants_help and engine.is_ready:
                found |= _on_workers(engine, stage, run, in_turn[position + 1 :])
                may_share = False
    named = [(each.name, found[each.name]) for each in offered]
    return (
        {name: job for name, job in named if isinstance(job, NamedJob)},
        {name: fault for name, fault in named if isinstance(fault, InputError)},
    )


def _on_workers(
    engine: LazyEngine, stage: SubjectStage, run: Run, subjects: Sequence[Subject]
) -> dict[str, NamedJob | None]:
    """Faults are left for the coordinator to find again: a worker may lack a disk that it has."""
    if len(subjects) <= _FEWEST_PER_TASK:
        return {}
    size = max(_FEWEST_PER_TASK, math.ceil(len(subjects) / _MOST_TASKS))
    batches = [tuple(subjects[start : start + size]) for start in range(0, len(subjects), size)]
    tasks = [Task(_name_all, (stage.plan, Run(replace(run.study, subjects=batch)))) for batch in batches]
    named = engine.run(f"{stage.label}: finding the files", tasks)
    return {name: job for batch in named for name, job in batch.items()}


def _name_all(plan: Callable[[Run], Callable[[Subject], Job | None]], run: Run) -> dict[str, NamedJob | None]:
    job_of = plan(run)
    with listing_once():
        named = {each.name: _name(job_of, each) for each in run.study.subjects}
    return {name: job for name, job in named.items() if not isinstance(job, InputError)}


def _name(job_of: Callable[[Subject], Job | None], subject: Subject) -> NamedJob | InputError | None:
    try:
        job = job_of(subject)
    except InputError as fault:
        return fault
    if job is None:
        return None
    parts = digests(job.inputs)
    # A fault's message names the files, and a later version may be able to read them.
    where = [file.location for file in job.files]
    return NamedJob(job.task, parts, fingerprint(parts), fingerprint(parts, where, __version__))
