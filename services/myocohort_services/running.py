"""Running a study, from Python or from the command line."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypedDict

from myocohort import location
from myocohort.analyses.catalogue import ANALYSES, all_stages
from myocohort.analyses.migrating import migrate_store
from myocohort.analyses.sharing.withdrawal import withdraw_departed
from myocohort.analyses.study_file import load_study
from myocohort.errors import InputError, RunError
from myocohort.inputs.problems import refuse_if_any
from myocohort.inputs.study import Study
from myocohort.outputs import words
from myocohort.outputs.report.summary import Headline, headlines
from myocohort.outputs.report.writing import after_run
from myocohort.outputs.results import Results
from myocohort.scratch import THROWAWAY, scratch_folder
from myocohort.stages.batches import for_each
from myocohort.stages.stage import LeftOut, Run, Stage
from myocohort.store.runs import Omissions, RunRecord, StageState
from myocohort.threads import one_thread
from myocohort_services.backends.attempt import peak_bytes
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.changes import Changes, finding_names, record_changes
from myocohort_services.coordinator.lost_inputs import InputsLost
from myocohort_services.coordinator.run_stages import preview, run_in_scratch, run_stages
from myocohort_services.engine import LazyEngine, Progress


class Cost(TypedDict):
    """`core_seconds` are the coordinator's, and those for which tasks held a worker. `peak_bytes` is the most
    memory that one process had."""

    seconds: float
    core_seconds: float
    peak_bytes: int


class RunSummary(Omissions):
    """What `myocohort run --json` prints. `kept` and `erased` name subjects who have left the table.

    After `--prune`, `withdrawn_codes` are those in shares of all who have been erased so far.
    """

    store: str
    report: str | None
    subjects: int
    stages: dict[str, StageState]
    engine_started: bool
    results: dict[str, str]
    headlines: list[Headline]
    kept: list[str]
    erased: list[str]
    withdrawn_codes: list[str]
    changes: Changes | None
    cost: Cost


@one_thread()
def run(
    study: str | os.PathLike[str],
    *,
    backend: str = "ray",
    address: str | None = None,
    workers: int | None = None,
    dry_run: bool = False,
    prune: bool = False,
    progress: Progress | None = None,
) -> RunSummary:
    """Compute what is not yet done of a study file or a subjects table.

    `prune` erases the stored work of subjects who are no longer in the table, and the results from before a
    migration. Returns what `myocohort run --json` prints: `store`, `report`, `stages`, `results` and their
    short `headlines`, `set_aside`, `left_out`, the names of such subjects as `kept` or `erased`, the
    `changes` since the last run, and the run's `cost`. Raises InputError if the study is refused, and
    RunError if it has to stop.
    """
    started, processor = time.monotonic(), time.process_time()
    choice, changes = Choice(backend, address, workers), None
    typed = location.absolute(study)
    loaded, stages, report = load_study(typed), all_stages(), None
    findings: dict[str, str] = {}
    lines: list[Headline] = []

    def finish(done: Run, record: RunRecord, engine: LazyEngine) -> None:
        nonlocal report, changes
        results = Results(loaded.store, record, ANALYSES)
        if engine.started:
            results.side_by_side = partial(_last_work, engine, results)
        try:
            report = after_run(loaded, typed, results)
        except (OSError, RunError) as error:
            # A study may lie in a folder that cannot be written, with its store elsewhere.
            reason = (
                f"It could not be written: {error}. `myocohort report STUDY --out FILE` writes it elsewhere."
            )
            done.left_out.append(LeftOut("report", reason))
        for name, said in results.findings.items():
            findings[words.capital(results.title_of(name))] = " ".join(each.text for each in said)
        lines.extend(headlines(results))
        changes = record_changes(done, stages, finding_names(results))

    if dry_run:
        outcome = preview(loaded, stages)
    else:
        try:
            outcome = run_stages(loaded, stages, choice, progress, finish, prune=prune)
        except InputsLost:
            # A migration that the run has begun needs no inputs to end.
            with suppress(InputError), LazyEngine(choice, loaded.settings.tasks, progress) as engine:
                migrate_store(loaded, engine)
            raise
    return {
        "store": loaded.store,
        "report": report,
        "subjects": len(loaded.subjects),
        "stages": outcome.stages,
        "engine_started": outcome.engine_started,
        "results": findings,
        "headlines": lines,
        "set_aside": [asdict(entry) for entry in outcome.run.set_aside],
        "left_out": [asdict(entry) for entry in outcome.run.left_out],
        "kept": [] if prune else outcome.departed,
        "erased": outcome.departed if prune else [],
        "withdrawn_codes": withdraw_departed(loaded, dry_run=dry_run) if prune else [],
        "changes": changes,
        "cost": {
            "seconds": time.monotonic() - started,
            "core_seconds": time.process_time() - processor + outcome.usage.seconds,
            "peak_bytes": max(peak_bytes(), outcome.usage.peak_bytes),
        },
    }


def _last_work(
    engine: LazyEngine, results: Results, function: Callable[[Any], Any], items: Sequence[Any]
) -> list[Any]:
    """The workers help with the report's sections, and stop while its page is put together."""
    alone, results.for_each = results.for_each, partial(for_each, engine, size=1)
    try:
        return engine.side_by_side(function, items) if engine.has_workers else list(map(function, items))
    finally:
        results.for_each = alone
        engine.begin_to_close()


@contextmanager
def scratch_run(
    study: Study, stages: Sequence[Stage], choice: Choice, progress: Progress | None = None
) -> Iterator[Run]:
    """Some stages of a study, in a store that lasts only as long as the `with` block."""
    with scratch_run_with_faults(study, stages, choice, progress) as (run, faults):
        refuse_if_any(faults)
        yield run


@contextmanager
def scratch_run_with_faults(
    study: Study,
    stages: Sequence[Stage],
    choice: Choice,
    progress: Progress | None = None,
    earlier: str | None = None,
) -> Iterator[tuple[Run, list[InputError]]]:
    """The same, with the faults that would refuse a run in place of a refusal.

    Subjects' results that the `earlier` store has are not computed again.
    """
    with scratch_folder() as folder:
        yield run_in_scratch(replace(study, store=f"{folder}/{THROWAWAY}"), stages, choice, progress, earlier)
