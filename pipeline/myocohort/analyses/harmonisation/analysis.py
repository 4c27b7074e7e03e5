"""Right-ventricular strain harmonised across sites."""

from collections.abc import Callable, Iterator

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.harmonisation.stage import rv_harmonised
from myocohort.analyses.harmonisation.variables import RV_HARMONISED
from myocohort.analyses.rv.tables import zone_table
from myocohort.outputs.references import COMBAT
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Tidy


def _methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    yield f"Strain by zone and by point was harmonised across sites by ComBat {cite(COMBAT)}."


def _tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    yield "rv_zones_harmonised", zone_table(results, results[RV_HARMONISED.name], "harmonised across sites")


ANALYSIS = Analysis(
    name="harmonisation",
    title="harmonisation",
    groups=[RV_HARMONISED],
    stages=[rv_harmonised],
    methods=_methods,
    tables=_tables,
)
