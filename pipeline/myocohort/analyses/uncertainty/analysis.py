"""The uncertainty of right-ventricular strain."""

import numpy as np

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.uncertainty import digests, readings, study, training
from myocohort.analyses.uncertainty.findings import findings
from myocohort.analyses.uncertainty.methods import methods
from myocohort.analyses.uncertainty.section import section
from myocohort.analyses.uncertainty.settings import UncertaintySettings
from myocohort.analyses.uncertainty.tables import subject_columns, tables
from myocohort.analyses.uncertainty.variables import READINGS, UNCERTAINTY
from myocohort.arrays import BoolArray
from myocohort.outputs.results import Results


def _analysed(results: Results) -> BoolArray:
    group = results.get(UNCERTAINTY.name)
    return group("in_model") if group and "latent" in group else np.zeros(len(results.table), bool)


ANALYSIS = Analysis(
    name="uncertainty",
    title="uncertainty",
    settings={"uncertainty": UncertaintySettings},
    groups=[UNCERTAINTY, READINGS],
    stages=[digests.rv_digests, study.uncertainty, readings.readings],
    faults=training.faults,
    findings=findings,
    role="support",
    section=section,
    methods=methods,
    tables=tables,
    subject_columns=subject_columns,
    analysed=_analysed,
    source="rv",
)
