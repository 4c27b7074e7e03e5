"""Bringing a store to the current format without its inputs, or reading it as if it had been."""

import atexit
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, replace
from datetime import UTC, datetime

from myocohort import __version__, location
from myocohort.analyses.catalogue import ANALYSES, all_stages, declared_groups, stage_titles
from myocohort.analyses.missing_codes import suspected_codes
from myocohort.analyses.superseded import SUPERSEDED, superseded_of
from myocohort.cohort.schedule import with_later_visits_marked
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.inputs.pool import without_codes
from myocohort.inputs.study import Settings, Study
from myocohort.inputs.table.columns import column_name
from myocohort.outputs import words
from myocohort.outputs.results import finished_record, require_same_run
from myocohort.scratch import scratch_folder
from myocohort.stages import cohort_step
from myocohort.stages.dataflow import Dataflow
from myocohort.stages.engine import Engine
from myocohort.stages.in_process import InProcess
from myocohort.stages.stage import CohortStage, LeftOut, Run, SetAside, Stage
from myocohort.stages.step import StageOutput
from myocohort.store import groups, root
from myocohort.store.claim import claim
from myocohort.store.layout import FILES
from myocohort.store.migration import old_results, records, subject_groups
from myocohort.store.ownership import require_own_store
from myocohort.store.runs import RunRecord, StageState, latest_record, write_record
from myocohort.store.writing import GroupWriter

_OF_SUBJECTS = ("rv", "motion", "pool", "cells of the table")
_COPIES: dict[str, str] = {}
_UNTIL_EXIT = ExitStack()
atexit.register(_UNTIL_EXIT.close)


def migrate_store(study: Study, engine: Engine) -> RunRecord | None:
    """Gives the migration's record, or None if the store has the current format already."""
    with location.reaching(study.store):
        if not old_results.is_due(study.store):
            return None
        with claim(study.store, study.settings.tasks.lease_seconds) as check_claim:
            record = latest_record(study.store)
            if not (record and old_results.is_of_format_1(record)):
                return None
            require_own_store(study, record)
            _require_whole(study.store, record)
            if not records.is_borne_out(record, study):
                raise InputError(
                    f"The results in {study.store} are not of this table.",
                    "Put the table back as it was run, or run the study, which migrates the store too.",
                    "study has changed",
                )
            record = records.with_origin(record, study)
            return _migrate(study.store, record, type(study.settings), engine, check_claim)


def start_migration(store: str) -> None:
    """For a run that holds the store, and is about to compute everything in it from the inputs."""
    old_results.set_aside(store, [each.name for each in declared_groups()])


def readable(store: str, model: type[Settings], study: Study | None = None) -> str:
    """The store or, if it is of an older format, a migrated copy that lasts as long as this process."""
    with location.reaching(store):
        if not old_results.is_due(store):
            return store
        found = finished_record(store)
        record = records.with_origin(found, study)
        if (key := fingerprint(store, record)) not in _COPIES:
            _require_whole(store, found)
            copy = f"{_UNTIL_EXIT.enter_context(scratch_folder())}/migrated"
            old_results.copy_folder(store, copy, but=[f"{FILES}/lock"])
            require_same_run(store, found)
            _migrate(copy, record, model, InProcess(), lambda: None)
            _COPIES[key] = copy
        return _COPIES[key]


def _require_whole(store: str, record: RunRecord) -> None:
    if not subject_groups.is_whole(store, record):
        raise InputError(
            f"The latest run into {store} did not finish, or its results have been damaged since.",
            "Run the study again, which migrates the store too.",
            "damaged store",
        )


def _migrate(
    store: str, old: RunRecord, model: type[Settings], engine: Engine, check_claim: Callable[[], None]
) -> RunRecord:
    started = datetime.now(UTC)
    start_migration(store)
    root.sweep(store)
    study, remarks = _stored_study(store, old, model)
    upgraded = subject_groups.carry_over(store, old, {each.name: each for each in declared_groups()})
    if upgraded:
        writer, names = GroupWriter.begin(store, SUPERSEDED), [each.name for each in study.subjects]
        writer.write(superseded_of([(names, upgraded)], names))
        subject_groups.finish(writer, old)
    run, states = _cohort_results(study, old, engine, check_claim)
    kept = [each for each in old["left_out"] if each["analysis"] in _OF_SUBJECTS]
    record: RunRecord = {
        **old,
        "run": f"{started:%Y%m%dT%H%M%S%f}-{os.urandom(3).hex()}",
        "migrated_from": old["versions"]["myocohort"],
        "started": started.isoformat(timespec="seconds"),
        "updated": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": old["versions"] | {"myocohort": __version__},
        "settings": study.settings.model_dump(mode="json"),
        "stages": states,
        "set_aside": [asdict(each) for each in run.set_aside],
        "left_out": kept + [asdict(each) for each in (*run.left_out, *remarks)],
    }
    check_claim()
    root.write_index(store)
    write_record(store, record)
    return record


def _stored_study(store: str, record: RunRecord, model: type[Settings]) -> tuple[Study, list[LeftOut]]:
    """What this release would refuse cannot be asked about, so it is left out, and the remarks say so."""
    settings, dropped = records.stored_settings(record, model)
    study = Study(location.parent(store), store, settings, records.stored_subjects(store))
    codes = suspected_codes(study)
    study = replace(study, subjects=tuple(without_codes(each, codes) for each in study.subjects))
    said = [
        f"In the column {column!r}, {words.listed([f'{code:g}' for code in found])} was taken as a code for "
        "an empty cell. Declare the column under [missing], and run the study again."
        for column, found in codes.items()
    ]
    said += [f"The setting `{key}` was not followed. Run the study again for that." for key in dropped]
    visits = {each.covariates.get("visit") for each in study.subjects if not each.participant} - {None}
    if len(visits) > 1 and not {"visit", "participant"} & set(map(column_name, settings.own_columns)):
        said.append("Rows with a `visit` but no `participant` count as different people. Add that column.")
    return with_later_visits_marked(study), [LeftOut("migration", text) for text in said]


def _cohort_results(
    study: Study, old: RunRecord, engine: Engine, check_claim: Callable[[], None]
) -> tuple[Run, dict[str, StageState]]:
    """Every stage that needs no input is computed. The others give what the store holds."""
    store, flow, states = study.store, Dataflow(study, all_stages()), dict[str, StageState]()
    names = [each.name for each in study.subjects if not each.exclude]
    given = {*subject_groups.CARRIED, SUPERSEDED.name}
    # Each is given by the first stage of its analysis, which leads to all the others.
    set_aside = [SetAside(**each) for each in old["set_aside"] if each["analysis"] in _OF_SUBJECTS]
    faults = {
        stage.name: fault
        for each in ANALYSES
        for fault in list(each.faults(study))[:1]
        for stage in each.stages
    }

    def visit(stage: Stage, run: Run) -> StageOutput:
        if isinstance(stage, CohortStage) and stage.name not in given:
            return compute(stage, run)
        own = [each for each in set_aside if each.analysis == stage.analysis and not stage.needs]
        set_aside[:] = [each for each in set_aside if each not in own]
        if isinstance(stage, CohortStage):
            output = StageOutput(fingerprint=groups.attributes(store, stage.name).get("fingerprint"))
        else:
            output = StageOutput(subject_groups.objects(store, stage.name, names))
        state = "up to date" if output.fingerprint or output.results else "not called for"
        states[stage.name] = {"state": state, "to_do": 0, "why": ""}
        return replace(output, set_aside=own)

    def compute(stage: CohortStage, run: Run) -> StageOutput:
        groups.remove(store, stage.name)
        try:
            if stage.name in faults and stage.needs:
                raise faults[stage.name]
            step = cohort_step.plan(stage, run, engine)
            step.carry_out(check_claim)
        except InputError as fault:
            groups.remove(store, stage.name)
            states[stage.name] = {"state": "left out", "to_do": 0, "why": str(fault)}
            return StageOutput(left_out=[LeftOut(stage.analysis, str(fault))])
        states[stage.name] = {
            "state": "computed" if step.to_do else step.idle_state,
            "to_do": step.to_do,
            "why": step.why,
        }
        return step.output()

    flow.in_turn(flow.stages.values(), visit)
    for name, title in stage_titles().items():
        states[name]["analysis"] = title
    return flow.so_far(), states
