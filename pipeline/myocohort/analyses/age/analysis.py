"""Motion against age."""

from myocohort.analyses.age import model_stage, questions  # noqa: F401 (importing them asks them)
from myocohort.analyses.age.findings import findings
from myocohort.analyses.age.methods import methods
from myocohort.analyses.age.section import section
from myocohort.analyses.age.settings import AgeSettings, faults
from myocohort.analyses.age.tables import subject_columns, tables
from myocohort.analyses.age.variables import AGE
from myocohort.analyses.analysis import Analysis

ANALYSIS = Analysis(
    name="age",
    title="age model",
    settings={"age": AgeSettings},
    groups=[AGE],
    stages=[model_stage.age],
    findings=findings,
    section=section,
    methods=methods,
    tables=tables,
    subject_columns=subject_columns,
    faults=faults,
    analysed=lambda results: results["age"]("subject_model") != "",
    source="motion",
)
