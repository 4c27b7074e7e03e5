"""Results that other sites have shared."""

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.sharing import origins, stages
from myocohort.analyses.sharing.faults import faults
from myocohort.analyses.sharing.settings import ShareSettings

ANALYSIS = Analysis(
    name="pool",
    title="pooling",
    settings={"share": ShareSettings},
    groups=[origins.POOL],
    stages=[*stages.STAGES, origins.pool],
    faults=faults,
    role="cohort",
    findings=origins.findings,
    methods=origins.methods,
)
