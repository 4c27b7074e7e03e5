"""The subjects and their sites."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.subjects import sites, table
from myocohort.analyses.subjects.findings import findings
from myocohort.analyses.subjects.section import section
from myocohort.analyses.subjects.settings import TableOneSettings
from myocohort.analyses.subjects.table_one import faults, table_one, tables
from myocohort.analyses.subjects.variables import SITES, SUBJECTS

ANALYSIS = Analysis(
    name="subjects",
    title="subjects",
    groups=[SUBJECTS, SITES],
    stages=[table.subjects_table, sites.sites],
    settings={"table_one": TableOneSettings},
    faults=faults,
    tables=tables,
    role="cohort",
    front_tables=lambda results: [table_one(results)],
    findings=findings,
    section=section,
)
