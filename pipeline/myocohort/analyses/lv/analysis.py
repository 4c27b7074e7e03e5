"""Left-ventricular motion."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.lv import cohort, fit, handedness, prepare
from myocohort.analyses.lv.methods import methods
from myocohort.analyses.lv.paraview import has_series, series
from myocohort.analyses.lv.section import findings, section
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.analyses.lv.tables import subject_columns, tables
from myocohort.analyses.lv.variables import MOTION

ANALYSIS = Analysis(
    name="motion",
    title="left ventricle",
    settings={"motion": MotionSettings},
    groups=[MOTION],
    stages=[prepare.lv_prepare, handedness.lv_handedness, fit.lv_fit, cohort.motion],
    findings=findings,
    role="check",
    section=section,
    methods=methods,
    tables=tables,
    subject_columns=subject_columns,
    has_series=has_series,
    series=series,
    analysed=lambda results: results["motion"]("in_mean"),
)
