"""Taking a study through its stages."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from myocohort import location
from myocohort.errors import InputError, RunError
from myocohort.inputs.study import Study
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, LeftOut, Run, Stage
from myocohort.store import root
from myocohort.store.claim import claim
from myocohort.store.layout import await_writes
from myocohort.store.ownership import require_own_store
from myocohort.store.runs import RunRecord, StageState, latest_record
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator import cohort_step, retention, subject_step
from myocohort_services.coordinator.lost_inputs import InputsLost, require_inputs
from myocohort_services.coordinator.record import Recorder
from myocohort_services.coordinator.step import Step
from myocohort_services.coordinator.subject_jobs import finds_any, reads_inputs
from myocohort_services.engine import LazyEngine, Progress

_MOST_REMARKS = 5


@dataclass(frozen=True)
class RunOutcome:
    """What the stages gave. `departed` had work in the store, but are no longer in the table."""

    run: Run
    stages: dict[str, StageState]
    departed: list[str]
    engine_started: bool = False


def run_stages(
    study: Study,
    stages: Sequence[Stage],
    choice: Choice,
    progress: Progress | None = None,
    finish: Callable[[Run, RunRecord, LazyEngine], None] | None = None,
    *,
    prune: bool = False,
) -> RunOutcome:
    """Compute what the store lacks, and with `prune` erase the work of those who have left the table.

    `finish` is called at the end, while the store is still held and any workers are still there.
    """
    run, stages = Run(study), _inputs_first(stages)
    with _storage_failures(study.store):
        if not root.exists(study.store) and not finds_any(stages, run):
            # Its refusal comes before there is a store.
            preview(study, stages)
        root.create(study.store)
        waiting = partial(progress or (lambda *_: None), "Seconds until an earlier run's lease ends")
        with claim(study.store, study.settings.tasks.lease_seconds, waiting) as check_claim:
            require_own_store(study, latest_record(study.store))
            root.sweep(study.store)
            recorder = Recorder(run, choice)

            def tell(label: str, ended: int, total: int) -> None:
                recorder.progress(label, ended, total)
                if progress:
                    progress(label, ended, total)

            for stage in stages:
                recorder.stage(stage.name, state="waiting")
            with LazyEngine(choice, study.settings.tasks, tell) as engine:
                departed = _to_the_end(run, stages, engine, recorder, check_claim, prune=prune)
                if finish:
                    finish(run, recorder.record, engine)
    return RunOutcome(run, recorder.record["stages"], departed, engine.started)


def preview(study: Study, stages: Sequence[Stage]) -> RunOutcome:
    """What `run_stages` would compute and why, without writing anything."""
    require_own_store(study, latest_record(study.store) if root.exists(study.store) else None)
    run, unsettled, stages = Run(study), set(), _inputs_first(stages)
    states: dict[str, StageState] = {}
    readers = list(filter(reads_inputs, stages))
    for stage in stages:
        if waiting_for := [name for name in stage.needs if name in unsettled]:
            states[stage.name] = {"state": "undecided", "why": f"depends on {', '.join(waiting_for)}"}
            unsettled.add(stage.name)
            continue
        step = _plan(stage, run, None)
        states[stage.name] = {
            "state": "to compute" if step.to_do else _idle(step),
            "to_do": step.to_do,
            "why": step.why,
        }
        if step.to_do:
            unsettled.add(stage.name)
        else:
            step.report()
        if readers and stage is readers[-1] and not unsettled:
            require_inputs(run, stages, study.store)
    run.left_out.extend(_remarks(study))
    return RunOutcome(run, states, retention.departed(run))


def rehearse(
    study: Study, stages: Sequence[Stage], choice: Choice, progress: Progress | None = None
) -> tuple[Run, list[InputError]]:
    """Run the stages in a new store that nobody else knows of, and gather what would refuse a real run.

    Such a fault ends only the stages that depend on the one that met it.
    """
    run, faults, failed = Run(study), [], set[str]()
    with _storage_failures(study.store):
        root.create(study.store)
        with LazyEngine(choice, study.settings.tasks, progress or (lambda *_: None)) as engine:
            for stage in _inputs_first(stages):
                if failed.intersection(stage.needs):
                    failed.add(stage.name)
                    continue
                try:
                    step = _plan(stage, run, engine)
                    step.carry_out(engine, lambda: None)
                    step.report()
                except InputError as fault:
                    faults.append(fault)
                    failed.add(stage.name)
    return run, faults


def _inputs_first(stages: Sequence[Stage]) -> list[Stage]:
    """Reading only adds objects to the store, so a run can still be refused after it at no cost."""
    return sorted(stages, key=lambda stage: not reads_inputs(stage))


def _to_the_end(
    run: Run,
    stages: Sequence[Stage],
    engine: LazyEngine,
    recorder: Recorder,
    check_claim: Callable[[], None],
    *,
    prune: bool,
) -> list[str]:
    """Run the stages, tidy the store, and record how that ended. Gives those who have left the table."""
    try:
        needed = _in_turn(run, stages, engine, recorder, check_claim)
        # Last, so that a run that stops on a mistyped setting has thrown nothing away.
        check_claim()
        departed = retention.departed(run)
        if prune:
            retention.forget_departed(run, stages)
        retention.remove_unneeded(run, stages, needed)
    except InputsLost:
        check_claim()
        recorder.withdraw()
        raise
    except BaseException as error:
        with suppress(OSError, RunError):
            engine.close()
            await_writes()
            check_claim()
            recorder.record.update({"state": "stopped", "failure": _describe(error)})
            recorder.write(recorder.record["progress"])
            cohort_step.unconfirm(run.study.store, recorder.not_reached(stages))
        raise
    check_claim()
    root.write_index(run.study.store)
    run.left_out.extend(_remarks(run.study))
    recorder.record.update({"state": "finished", "engine_started": engine.started})
    recorder.write()
    return departed


def _in_turn(
    run: Run, stages: Sequence[Stage], engine: LazyEngine, recorder: Recorder, check_claim: Callable[[], None]
) -> dict[str, Collection[str]]:
    """Gives the keys of the objects that each stage needs."""
    needed: dict[str, Collection[str]] = {}
    changed = unconfirmed = False
    readers = sum(map(reads_inputs, stages))
    if not readers:
        recorder.write()
    for position, stage in enumerate(stages):
        started = time.monotonic()
        step = _plan(stage, run, engine)
        recorder.stage(stage.name, state="running", to_do=step.to_do, why=step.why)
        check_claim()
        if step.to_do:
            changed = True
            recorder.write()
        if changed and position >= readers and not unconfirmed:
            unconfirmed = True
            cohort_step.unconfirm(run.study.store, stages[position + 1 :])
        step.carry_out(engine, check_claim)
        step.report()
        needed[stage.name] = step.objects
        state = "computed" if step.to_do else _idle(step)
        recorder.stage(stage.name, state=state, seconds=round(time.monotonic() - started, 3))
        if position + 1 == readers:
            require_inputs(run, stages, run.study.store)
            recorder.write()
    return needed


def _plan(stage: Stage, run: Run, helpers: Engine | None) -> Step:
    if isinstance(stage, CohortStage):
        return cohort_step.plan(stage, run)
    return subject_step.plan(stage, run, helpers)


def _remarks(study: Study) -> list[LeftOut]:
    said = [f"Subject {s.name}: {text}" for s in study.subjects if not s.exclude for text in s.remarks]
    if said[_MOST_REMARKS:]:
        said[_MOST_REMARKS:] = [f"`myocohort check` lists {len(said) - _MOST_REMARKS:,} more."]
    return [LeftOut("cells of the table", text) for text in said]


def _idle(step: Step) -> str:
    if step.applies:
        return "up to date"
    return "left out" if step.why else "not called for"


def _describe(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return "Interrupted."
    return str(error) if isinstance(error, InputError | RunError) else f"{type(error).__name__}: {error}"


@contextmanager
def _storage_failures(store: str) -> Iterator[None]:
    try:
        with location.reaching(store):
            yield
    except OSError as error:
        raise RunError(
            f"The run stopped while working on {store}: {error}. Finished work is kept: put that right, and "
            "run again to resume."
        ) from error
