"""Running a stage for just those subjects whose object is not in the store."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from myocohort import __version__, location
from myocohort.errors import InputError, RunError
from myocohort.fingerprint import fingerprint
from myocohort.inputs.listing import listing_once
from myocohort.inputs.recognition import remembering
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SetAside, SubjectStage
from myocohort.store.layout import FILES, SHARED_STORE, read_json, write_json
from myocohort.store.objects import Result, Shelf
from myocohort_services.backends.interface import Lost
from myocohort_services.coordinator.step import Step, difference, digests
from myocohort_services.coordinator.subject_task import store_subject
from myocohort_services.engine import LazyEngine


@dataclass(frozen=True)
class _Planned:
    task: Task
    digests: dict[str, str]
    key: str
    fault_key: str

    @classmethod
    def of(cls, job: Job) -> "_Planned":
        parts = digests({**job.inputs, "files": [file.digest for file in job.files]})
        # A fault's message names the files, and a later version may be able to read them.
        where = [file.location for file in job.files]
        return cls(job.task, parts, fingerprint(parts), fingerprint(parts, where, __version__))


def plan(stage: SubjectStage, run: Run) -> Step:
    shelf = Shelf(run.study.store, stage.name)
    ledger = f"{run.study.store}/{FILES}/inputs/{stage.name}.json"
    recognised = f"{run.study.store}/{FILES}/recognised/{stage.name}.json"
    known = read_json(recognised) or {}
    with listing_once(), remembering(known) as found:
        planned, faults = _jobs(stage, run)
    stored = shelf.stored()
    missing = {name: job for name, job in planned.items() if not {job.key, job.fault_key} & stored}
    before = (read_json(ledger) or {}) if missing else {}
    reasons = Counter(difference(before.get(name), job.digests) for name, job in missing.items())

    def carry_out(engine: LazyEngine, check_claim: Callable[[], None]) -> None:
        if found != known:
            write_json(recognised, found)
        if not missing:
            return
        # Subjects that name the same files share one task.
        jobs = list({job.fault_key: job for job in missing.values()}.values())
        tasks = [
            replace(
                job.task,
                function=store_subject,
                args=(shelf, job.key, job.fault_key, job.task.function, *job.task.args),
            )
            for job in jobs
        ]
        try:
            values = dict(engine.attempt(stage.label, tasks))
        except RunError:
            # A task may have found that a file is not what was remembered.
            if found:
                location.delete(recognised)
            raise
        failures = {
            jobs[index].fault_key: value for index, value in values.items() if isinstance(value, Lost)
        }
        for name, job in missing.items():
            if job.fault_key in failures:
                remedy = "The next run tries this subject again."
                faults[name] = InputError(failures[job.fault_key].reason, remedy, "computation failed")
        check_claim()
        write_json(ledger, {name: job.digests for name, job in planned.items()})
        stored.update(shelf.stored())

    def report() -> None:
        done = {}
        for name in (subject.name for subject in run.study.subjects):
            if name in planned and planned[name].key in stored:
                done[name] = Result(shelf, planned[name].key)
            elif name in faults or (name in planned and planned[name].fault_key in stored):
                fault = faults.get(name) or shelf.get_fault(planned[name].fault_key)
                run.set_aside.append(SetAside.of(name, stage.analysis, fault))
            elif name in planned:
                raise RunError(f"The workers' results did not arrive in {shelf.store}. {SHARED_STORE}")
        if done:
            run.results[stage.name] = done

    why = "; ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    keys = {key for job in planned.values() for key in (job.key, job.fault_key)}
    return Step(bool(planned or faults), len(missing), why, carry_out, report, keys)


def _jobs(stage: SubjectStage, run: Run) -> tuple[dict[str, _Planned], dict[str, InputError]]:
    job_of = stage.plan(run)
    lost = {entry.subject for entry in run.set_aside if entry.analysis == stage.analysis}
    offered: list[Subject] = [
        each for each in run.study.subjects if not each.exclude and each.name not in lost
    ]
    planned, faults = {}, {}
    for subject in offered:
        try:
            if job := job_of(subject):
                planned[subject.name] = _Planned.of(job)
        except InputError as fault:
            faults[subject.name] = fault
    return planned, faults
