"""Taking a study through its stages: for a run, a dry run or a check."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from myocohort import location
from myocohort.analyses.migrating import start_migration
from myocohort.errors import InputError, RunError
from myocohort.inputs.study import Study
from myocohort.stages import cohort_step
from myocohort.stages.dataflow import Dataflow, Visit
from myocohort.stages.stage import CohortStage, LeftOut, Run, Stage
from myocohort.stages.step import StageOutput, Step
from myocohort.store import root
from myocohort.store.claim import claim
from myocohort.store.migration import old_results
from myocohort.store.ownership import require_own_store
from myocohort.store.runs import RunRecord, StageState, latest_record
from myocohort.store.zarr_stores import await_writes
from myocohort_services.backends.interface import Choice, Usage
from myocohort_services.coordinator import retention, subject_step
from myocohort_services.coordinator.lost_inputs import InputsLost, require_inputs
from myocohort_services.coordinator.record import Recorder, waiting
from myocohort_services.coordinator.subject_jobs import finds_any, reads_inputs
from myocohort_services.engine import PRIORITY, LazyEngine, Progress

_MOST_REMARKS = 5


@dataclass(frozen=True)
class RunOutcome:
    """What the stages gave. `departed` had work in the store, but are no longer in the table."""

    run: Run
    stages: dict[str, StageState]
    departed: list[str]
    engine_started: bool = False
    usage: Usage = field(default_factory=Usage)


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
    flow = Dataflow(study, stages)
    with _storage_failures(study.store):
        if not root.exists(study.store) and not finds_any(stages, Run(study)):
            # Check the inputs first, so that a refused study leaves no empty store.
            preview(study, stages)
        root.create(study.store)
        on_lease = partial(progress or (lambda *_: None), "Seconds until an earlier run's lease ends")
        with claim(study.store, study.settings.tasks.lease_seconds, on_lease) as check_claim:
            require_own_store(study, latest_record(study.store))
            start_migration(study.store)
            root.sweep(study.store)
            recorder = Recorder(flow, choice)

            def tell(label: str, ended: int, total: int) -> None:
                recorder.progress(label, ended, total)
                if progress:
                    progress(label, ended, total)

            with LazyEngine(choice, study.settings.tasks, tell) as engine:
                run, departed = _to_the_end(flow, engine, recorder, check_claim, prune=prune)
                if finish:
                    finish(run, recorder.record, engine)
    return RunOutcome(run, recorder.record["stages"], departed, engine.started, engine.usage)


def preview(study: Study, stages: Sequence[Stage]) -> RunOutcome:
    """What `run_stages` would compute and why, without writing anything."""
    require_own_store(study, latest_record(study.store) if root.exists(study.store) else None)
    flow, engine = Dataflow(study, stages), LazyEngine(Choice("serial"), study.settings.tasks)
    states = waiting(flow)

    def look(stage: Stage, run: Run) -> StageOutput | None:
        if waiting_for := flow.undecided_for(stage):
            states[stage.name] |= {"state": "undecided", "why": f"depends on {', '.join(waiting_for)}"}
            return None
        step = _plan(stage, run, engine)
        state = "to compute" if step.to_do else step.idle_state
        states[stage.name] |= {"state": state, "to_do": step.to_do, "why": step.why}
        return None if step.to_do else step.output()

    def require_known_inputs() -> None:
        if all(flow.outputs.values()):
            require_inputs(flow.so_far(), stages, study.store)

    take_through(flow, engine, look, require_known_inputs)
    run = flow.so_far()
    run.left_out.extend(_remarks(study))
    return RunOutcome(run, states, retention.departed(run))


def run_in_scratch(
    study: Study, stages: Sequence[Stage], choice: Choice, progress: Progress | None, earlier: str | None
) -> tuple[Run, list[InputError]]:
    """Run the stages in a new store that nobody else knows of, and gather what would refuse a real run.

    Such a fault ends only the stages that depend on the one that met it. Subjects' results that the `earlier`
    store has are read from there.
    """
    flow, faults = Dataflow(study, stages), dict[str, InputError]()

    def attempt(stage: Stage, run: Run) -> StageOutput | None:
        if flow.undecided_for(stage):
            return None
        try:
            step = _plan(stage, run, engine, earlier)
            step.carry_out(lambda: None)
            return step.output()
        except InputError as fault:
            faults[stage.name] = fault
            return None

    with _storage_failures(study.store), LazyEngine(choice, study.settings.tasks, progress) as engine:
        root.create(study.store)
        take_through(flow, engine, attempt, lambda: None)
    return flow.so_far(), [faults[name] for name in flow.stages if name in faults]


def take_through(flow: Dataflow, engine: LazyEngine, visit: Visit, when_read: Callable[[], None]) -> None:
    """The inputs are read first. That only adds objects, so `when_read` can still refuse at no cost."""

    def with_priority(stage: Stage, run: Run) -> StageOutput | None:
        PRIORITY.set(flow.priority[stage.name])
        return visit(stage, run)

    take = partial(flow.at_once, turns=engine.turns, stop=engine.stop) if engine.has_workers else flow.in_turn
    take([each for each in flow.stages.values() if reads_inputs(each)], with_priority)
    when_read()
    take([each for each in flow.stages.values() if not reads_inputs(each)], with_priority)


def _plan(stage: Stage, run: Run, engine: LazyEngine, earlier: str | None = None) -> Step:
    if isinstance(stage, CohortStage):
        return cohort_step.plan(stage, run, engine, engine.turns.passed_on)
    return subject_step.plan(stage, run, engine, earlier)


def _to_the_end(
    flow: Dataflow, engine: LazyEngine, recorder: Recorder, check_claim: Callable[[], None], *, prune: bool
) -> tuple[Run, list[str]]:
    """Run the stages, tidy the store, and record how that ended. Gives those who have left the table too."""
    store, stages = flow.study.store, list(flow.stages.values())
    marked_stale = False

    def compute(stage: Stage, run: Run) -> StageOutput:
        nonlocal marked_stale
        started, step = time.monotonic(), _plan(stage, run, engine)
        recorder.stage(stage.name, state="running", to_do=step.to_do, why=step.why)
        check_claim()
        if step.to_do:
            recorder.write()
        if not (reads_inputs(stage) or marked_stale) and (outdated := recorder.not_reached()):
            marked_stale = True
            cohort_step.mark_stale(store, outdated)
        step.carry_out(check_claim)
        output, state = step.output(), "computed" if step.to_do else step.idle_state
        recorder.stage(stage.name, state=state, seconds=round(time.monotonic() - started, 3))
        return output

    def when_read() -> None:
        require_inputs(flow.so_far(), stages, store)
        recorder.write()

    try:
        take_through(flow, engine, compute, when_read)
        # Last, so that a run that stops on a mistyped setting has thrown nothing away.
        check_claim()
        run = flow.so_far()
        departed = retention.departed(run)
        if prune:
            retention.forget_departed(run, stages)
            old_results.prune(store)
        retention.remove_unneeded(run, stages, {name: of.objects for name, of in flow.outputs.items() if of})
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
            cohort_step.mark_stale(store, recorder.not_reached())
        raise
    check_claim()
    root.write_index(store)
    recorder.record.update({"state": "finished", "engine_started": engine.started})
    recorder.remarks = _remarks(run.study)
    recorder.write()
    run.left_out.extend(recorder.remarks)
    return run, departed


def _remarks(study: Study) -> list[LeftOut]:
    said = [f"Subject {s.name}: {text}" for s in study.subjects if not s.exclude for text in s.remarks]
    if said[_MOST_REMARKS:]:
        said[_MOST_REMARKS:] = [f"`myocohort check` lists {len(said) - _MOST_REMARKS:,} more."]
    return [LeftOut("cells of the table", text) for text in said]


def _describe(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return "Interrupted."
    if isinstance(error, InputError | RunError):
        return str(error)
    return f"{type(error).__name__}: {error}".rstrip(":. \n") + "."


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
