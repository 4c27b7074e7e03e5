"""Running a stage for just those subjects whose object is not in the store."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from myocohort.errors import InputError, RunError
from myocohort.stages.stage import Run, SetAside, SubjectStage
from myocohort.stages.step import StageOutput, Step, difference
from myocohort.store.layout import SHARED_STORE, read_json, write_json
from myocohort.store.objects import ObjectCache, Result
from myocohort_services.backends.interface import Lost
from myocohort_services.coordinator.retention import manifest_of
from myocohort_services.coordinator.subject_jobs import name_jobs
from myocohort_services.coordinator.subject_task import store_subject
from myocohort_services.engine import LazyEngine


def plan(stage: SubjectStage, run: Run, engine: LazyEngine, earlier: str | None = None) -> Step:
    """What the `earlier` store has is not computed again, and stays there."""
    cache, manifest = ObjectCache(run.study.store, stage.name), manifest_of(run.study.store, stage.name)
    stored = dict.fromkeys(cache.stored(), cache)
    if earlier:
        stored |= dict.fromkeys((other := ObjectCache(earlier, stage.name)).stored(), other)
    before = read_json(manifest) or {}
    planned, faults = name_jobs(stage, run, stored, before, engine)
    missing = {name: job for name, job in planned.items() if not job.is_in(stored)}
    reasons = Counter(difference(before.get(name), job.digests) for name, job in missing.items())

    def carry_out(check_claim: Callable[[], None]) -> None:
        if not missing:
            return
        write_json(manifest, before | {name: job.digests for name, job in planned.items()})
        # Subjects that name the same files share one task.
        jobs = list({job.fault_key: job for job in missing.values()}.values())
        tasks = [
            replace(
                job.task,
                function=store_subject,
                args=(cache, job.key, job.fault_key, job.task.function, *job.task.args),
            )
            for job in jobs
        ]
        values = dict(engine.attempt(stage.label, tasks))
        failures = {
            jobs[index].fault_key: value for index, value in values.items() if isinstance(value, Lost)
        }
        for name, job in missing.items():
            if job.fault_key in failures:
                remedy = "The next run tries this subject again."
                faults[name] = InputError(failures[job.fault_key].reason, remedy, "computation failed")
        check_claim()
        stored.update(dict.fromkeys(cache.stored(), cache))

    def output() -> StageOutput:
        done, set_aside = {}, []
        for name in (subject.name for subject in run.study.subjects):
            if name in planned and planned[name].key in stored:
                done[name] = Result(stored[planned[name].key], planned[name].key)
            elif name in faults or (name in planned and planned[name].fault_key in stored):
                fault = faults.get(name) or stored[planned[name].fault_key].get_fault(planned[name].fault_key)
                set_aside.append(SetAside.of(name, stage.analysis, fault))
            elif name in planned:
                raise RunError(f"The workers' results did not arrive in {cache.store}. {SHARED_STORE}")
        keys = {key for job in planned.values() for key in (job.key, job.fault_key)}
        return StageOutput(done, set_aside=set_aside, objects=keys)

    why = "; ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    return Step(bool(planned or faults), len(missing), why, carry_out, output)
