"""Measures against outcomes."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.outcomes import models
from myocohort.analyses.outcomes.findings import findings
from myocohort.analyses.outcomes.roster import faults
from myocohort.analyses.outcomes.section import methods, section
from myocohort.analyses.outcomes.tables import tables
from myocohort.analyses.outcomes.variables import OUTCOMES
from myocohort.cohort.settings import OutcomesSettings

ANALYSIS = Analysis(
    name="outcomes",
    title="outcomes",
    settings={"outcomes": OutcomesSettings},
    groups=[OUTCOMES],
    stages=[models.STAGE],
    faults=faults,
    findings=findings,
    section=section,
    methods=methods,
    tables=tables,
)
