"""Change between visits."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.visits import changes
from myocohort.analyses.visits.findings import findings
from myocohort.analyses.visits.section import methods, section, tables
from myocohort.analyses.visits.variables import CHANGES
from myocohort.cohort.schedule import faults
from myocohort.cohort.settings import VisitsSettings

ANALYSIS = Analysis(
    name="visits",
    title="change between visits",
    settings={"visits": VisitsSettings},
    groups=[CHANGES],
    stages=[changes.STAGE],
    faults=faults,
    findings=findings,
    section=section,
    methods=methods,
    tables=tables,
)
