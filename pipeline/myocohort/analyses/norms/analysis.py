"""Single subjects against the reference group."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.norms import cohort
from myocohort.analyses.norms.section import findings, methods, section
from myocohort.analyses.norms.tables import tables
from myocohort.analyses.norms.variables import NORMS

ANALYSIS = Analysis(
    name="norms",
    title="single subjects",
    groups=[NORMS],
    stages=[cohort.norms],
    findings=findings,
    role="support",
    section=section,
    methods=methods,
    tables=tables,
)
