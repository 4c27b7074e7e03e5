"""Quality control."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.quality import control
from myocohort.analyses.quality.section import findings, methods, section
from myocohort.analyses.quality.tables import tables
from myocohort.analyses.quality.variables import QUALITY

ANALYSIS = Analysis(
    name="quality",
    title="quality control",
    groups=[QUALITY],
    stages=[control.quality],
    findings=findings,
    role="check",
    section=section,
    methods=methods,
    tables=tables,
)
