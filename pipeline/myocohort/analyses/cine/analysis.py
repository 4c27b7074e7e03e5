"""Tracking in cine MRI."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.cine import cohort, decisions, stages
from myocohort.analyses.cine.editable_labels import labels_jobs
from myocohort.analyses.cine.export import pictures, subject_columns
from myocohort.analyses.cine.review_page import review_jobs
from myocohort.analyses.cine.section import findings, methods, section
from myocohort.analyses.cine.settings import CineSettings
from myocohort.analyses.cine.variables import CINE
from myocohort.outputs.results import ExportPart

ANALYSIS = Analysis(
    name="cine",
    title="cine MRI",
    settings={"cine": CineSettings},
    groups=[CINE, decisions.REVIEW],
    stages=[stages.cine_prepare, stages.cine_demons, stages.cine_track, cohort.cine, decisions.review],
    faults=decisions.faults,
    findings=findings,
    role="check",
    section=section,
    methods=methods,
    pictures=pictures,
    parts={"review": ExportPart(review_jobs), "labels": ExportPart(labels_jobs, by_default=False)},
    subject_columns=subject_columns,
)
