"""The results under other settings."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.sweep import age_stage, uncertainty_stage
from myocohort.analyses.sweep.section import section
from myocohort.analyses.sweep.settings import SweepSettings
from myocohort.analyses.sweep.variables import SWEEP_AGE, SWEEP_UNCERTAINTY

ANALYSIS = Analysis(
    name="sweep",
    title="sweep",
    settings={"sweep": SweepSettings},
    groups=[SWEEP_AGE, SWEEP_UNCERTAINTY],
    stages=[uncertainty_stage.sweep_uncertainty, age_stage.sweep_age],
    section=section,
)
