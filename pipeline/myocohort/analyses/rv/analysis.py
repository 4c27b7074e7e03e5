"""Right-ventricular strain."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.rv import cohort, directions, mapping, prepare, template
from myocohort.analyses.rv.methods import methods
from myocohort.analyses.rv.paraview import has_series, series
from myocohort.analyses.rv.section import section
from myocohort.analyses.rv.settings import StrainSettings
from myocohort.analyses.rv.tables import subject_columns, tables
from myocohort.analyses.rv.variables import RV

ANALYSIS = Analysis(
    name="rv",
    title="right ventricle",
    settings={"strain": StrainSettings},
    groups=[RV],
    stages=[prepare.rv_prepare, template.rv_template, mapping.rv_mapping, directions.rv_strain, cohort.rv],
    section=section,
    section_has_tasks=True,
    methods=methods,
    tables=tables,
    subject_columns=subject_columns,
    has_series=has_series,
    series=series,
    analysed=lambda results: results["rv"]("in_mean"),
)
