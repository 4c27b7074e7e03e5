"""Differences between groups."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.groups import by_measure, by_place
from myocohort.analyses.groups.faults import faults
from myocohort.analyses.groups.findings import findings
from myocohort.analyses.groups.methods import methods
from myocohort.analyses.groups.section import section
from myocohort.analyses.groups.tables import tables
from myocohort.analyses.groups.variables import COMPARISONS, GROUPS
from myocohort.cohort.settings import GroupsSettings

ANALYSIS = Analysis(
    name="groups",
    title="group comparison",
    settings={"groups": GroupsSettings},
    groups=[COMPARISONS, GROUPS],
    stages=[by_measure.STAGE, by_place.STAGE],
    faults=faults,
    findings=findings,
    section=section,
    methods=methods,
    tables=tables,
)
