"""The exported tables of the uncertainty."""

from collections.abc import Iterator

import numpy as np

from myocohort.analyses.rv.heart import LIMIT
from myocohort.analyses.uncertainty.findings import disagreements
from myocohort.outputs.export.tables import per_subject
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Column, Tidy
from myocohort.uncertainty.floor import above_floor

_MEANINGS = {
    "uncertainty": "How far a subject's strain maps disagree",
    "readings": "How far a second reading's longitudinal strain is from the first's",
}


def subject_columns(results: Results, table: Tidy) -> None:
    if group := results.get("uncertainty"):
        table.add(group, "trained", "uncertainty_training")
        table.add(group, "outside", "outside_uncertainty_training")
    for each in disagreements(results):
        zones = np.where(
            each.standing_out.any(axis=1), np.take(each.zones, each.standing_out.argmax(axis=1)), "none"
        )
        meaning = f"The zone in which the {each.between} disagree far more than usual, or `none`"
        judged = np.isfinite(each("regional_direct_sd")[:, 0])
        table.put(f"{each.between}_disagree_in", np.where(judged, zones, ""), Column(meaning))


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    for name, meaning in _MEANINGS.items():
        if group := results.get(name):
            empty = "It is empty where identical maps would show over half as much"
            table = per_subject(
                results, f"{meaning}, by zone. {LIMIT} {empty}", group, "comparison", "region", region="zone"
            )
            for what in ("uncertainty", "direct_sd"):
                table.add(group, f"regional_{what}", what)
            table.add(group, "outside", "outside_training")
            shown = np.isin(table.values["comparison"], above_floor(group.dataset))
            table.values["uncertainty_percent"] = table.values["uncertainty_percent"].where(shown)
            yield f"{name}_zones", table.measured()
