"""Subjects who are not in a finished study: reading their table, and comparing them with its reference."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from myocohort import location
from myocohort.analyses.catalogue import ANALYSES, leading_to
from myocohort.analyses.norms.patients import Patient, compare_patients, stored_reference
from myocohort.analyses.rv.given import with_template_of
from myocohort.analyses.rv.heart import RightHeart, has_shape
from myocohort.analyses.study_file import open_study
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.subjects import read_subjects
from myocohort.outputs.new_files import local_folder, path_part, require_new
from myocohort.outputs.results import Results, reading
from myocohort.stages.stage import Stage
from myocohort_services.backends.interface import Choice
from myocohort_services.engine import Progress
from myocohort_services.running import scratch_run

_LONGEST_NAME = 60


@contextmanager
def new_subjects(study: str, table: str) -> Iterator[tuple[Results, Study]]:
    """A study's results, and that study with the subjects of `table` in place of its own: a `scratch_run` of
    it measures them as the study's were."""
    cohort = open_study(location.absolute(study))
    subjects = read_subjects(location.absolute(table), cohort.settings.own_columns, cohort.settings.missing)
    with reading(cohort.store, ANALYSES, cohort) as results:
        yield results, replace(cohort, subjects=subjects)


@dataclass(frozen=True)
class ComparedSubjects:
    """`reference` is the group's name, or None for a cohort without groups. `pages` are by subject."""

    reference: str | None
    patients: list[Patient]
    pages: dict[str, str]
    set_aside: list[dict[str, str]]


def compare_table(
    study: str, table: str, out: str | None, choice: Choice, progress: Progress
) -> ComparedSubjects:
    """With `out`, each subject's page is written there. No file is replaced."""
    with new_subjects(study, table) as (results, new):
        if not any((each.rv or each.lv_endo or each.cine) and not each.exclude for each in new.subjects):
            raise InputError(
                "The table names no ventricle.", "Give a column rv, lv_endo, or cine and labels."
            )
        files = {} if out is None else _page_files(local_folder(out), new.subjects)
        require_new(files.values())
        reference = stored_reference(results)
        with scratch_run(new, _stages(results), choice, progress) as run:
            patients = compare_patients(results, reference, run)
        pages = _pages(results, patients) if files else {}
    for name, html in pages.items():
        location.write_new(str(files[name]), html.encode())
    written = {name: str(files[name]) for name in pages}
    return ComparedSubjects(
        results["norms"].attrs["reference"], patients, written, [asdict(each) for each in run.set_aside]
    )


def _stages(results: Results) -> list[Stage]:
    """Those that measure and check a subject. Right ventricles get the study's template, apex and zones."""
    stages = leading_to(["quality"])
    return with_template_of(results.store, stages) if results.get("rv") else stages


def _page_files(folder: Path, subjects: Sequence[Subject]) -> dict[str, Path]:
    """Names that would be one file's, as on a disk that ignores case, get their row's number."""
    stems = [path_part(each.name)[:_LONGEST_NAME] for each in subjects]
    distinct = len({stem.casefold() for stem in stems}) == len(stems)
    return {
        each.name: folder / (f"{stem}.html" if distinct else f"{row}_{stem}.html")
        for row, (each, stem) in enumerate(zip(subjects, stems, strict=True), 1)
    }


def _pages(results: Results, patients: Sequence[Patient]) -> dict[str, str]:
    from myocohort.analyses.norms.page import patient_page

    heart = RightHeart.of(rv) if (rv := results.get("rv")) and has_shape(rv) else None
    simulated = (
        "The study holds simulated subjects: these are not the ranges of real people."
        if results.simulated
        else ""
    )
    return {
        each.subject.name: patient_page(each, heart, simulated, results.record["started"][:10])
        for each in patients
    }
