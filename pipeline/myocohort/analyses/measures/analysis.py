"""The clinical measures."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.measures import cohort
from myocohort.analyses.measures.methods import methods
from myocohort.analyses.measures.section import findings, front_tables, section
from myocohort.analyses.measures.tables import tables
from myocohort.analyses.measures.variables import MEASURED

ANALYSIS = Analysis(
    name="measures",
    title="main measures",
    groups=[MEASURED],
    stages=[cohort.measures],
    findings=findings,
    role="describe",
    front_tables=front_tables,
    section=section,
    methods=methods,
    tables=tables,
)
