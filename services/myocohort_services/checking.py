"""Finding every problem of a study's inputs, with the very stages that a run would start with."""

from contextlib import suppress
from dataclasses import asdict
from typing import NotRequired

from myocohort.analyses.catalogue import all_stages
from myocohort.analyses.study_file import inspect_study
from myocohort.errors import InputError
from myocohort.inputs.problems import faults_of
from myocohort.stages.stage import Run
from myocohort.store import root
from myocohort.store.claim import is_claimed
from myocohort.store.ownership import require_own_store
from myocohort.store.runs import Omissions, latest_record
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.lost_inputs import require_inputs
from myocohort_services.engine import Progress
from myocohort_services.running import scratch_run_with_faults


class CheckFindings(Omissions):
    """`refused` is what would keep a run from starting. The omissions are as a run gives them."""

    subjects: int
    refused: list[dict[str, str]]
    remarks: list[dict[str, str]]
    error: NotRequired[str]


def check_study(
    location: str, backend: str | None, workers: int | None, progress: Progress | None = None
) -> CheckFindings:
    """The files are checked even if the study is refused, so that one pass shows everything."""
    try:
        study, faults = inspect_study(location)
    except InputError as error:
        return _findings(faults_of(error), None)
    stages = [stage for stage in all_stages() if stage.screening]
    choice = Choice.for_size(len(study.subjects), backend, workers)
    earlier = None
    with suppress(InputError):
        # A run that is under way may remove what is there.
        earlier = study.store if root.exists(study.store) and not is_claimed(study.store) else None
    with scratch_run_with_faults(study, stages, choice, progress, earlier) as (run, met):
        faults += [each for fault in met for each in faults_of(fault)]
    try:
        require_own_store(study, latest_record(study.store) if root.exists(study.store) else None)
        require_inputs(run, stages, study.store)
    except InputError as error:
        # The subjects that it quotes are listed anyway.
        faults.append(InputError(error.problem.partition("\n")[0], error.remedy, error.cause))
    return _findings(faults, run)


def _findings(faults: list[InputError], run: Run | None) -> CheckFindings:
    subjects, set_aside, left_out = (run.study.subjects, run.set_aside, run.left_out) if run else ((), [], [])
    findings = CheckFindings(
        subjects=len(subjects),
        refused=[{"reason": str(each), "cause": each.cause, "remedy": each.remedy} for each in faults],
        set_aside=[asdict(entry) for entry in set_aside],
        left_out=[asdict(entry) for entry in left_out],
        remarks=[{"subject": each.name, "remark": text} for each in subjects for text in each.remarks],
    )
    return findings | {"error": "\n".join(map(str, faults))} if faults else findings
