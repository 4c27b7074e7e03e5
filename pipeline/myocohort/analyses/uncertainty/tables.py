"""The exported tables of the uncertainty."""

from collections.abc import Iterator

import numpy as np

from myocohort.analyses.rv.heart import LIMIT
from myocohort.outputs.export.tables import per_subject
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Tidy
from myocohort.uncertainty.floor import above_floor


def subject_columns(results: Results, table: Tidy) -> None:
    table.add(results["uncertainty"], "trained", "uncertainty_training")
    table.add(results["uncertainty"], "outside", "outside_uncertainty_training")


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    group = results["uncertainty"]
    meaning = f"How far a subject's strain maps disagree, by zone. {LIMIT} "
    meaning += "It is empty where identical maps would show over half as much"
    table = per_subject(results, meaning, group, "comparison", "region", region="zone")
    for name in ("uncertainty", "direct_sd"):
        table.add(group, f"regional_{name}", name)
    table.add(group, "outside", "outside_training")
    shown = np.isin(table.values["comparison"], above_floor(group.dataset))
    table.values["uncertainty_percent"] = table.values["uncertainty_percent"].where(shown)
    yield "uncertainty_zones", table.measured()
