"""The exported tables of the comparisons."""

from collections.abc import Iterator

import numpy as np

from myocohort.analyses.groups.stored_pairs import meaningful_uncertainties
from myocohort.analyses.groups.variables import LEVELS, SOURCES
from myocohort.analyses.wording import add_measure, adjusted_for
from myocohort.outputs import words
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.outputs.tidy import Column, Tidy

_COMPARED = {
    "strain": "rv_strain",
    "uncertainty": "uncertainty",
    "direct_sd": "direct_sd",
    "motion": "lv_strain",
    "motion_engineering": "lv_engineering_strain",
}


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    if comparisons := results.get("comparisons"):
        yield "comparisons", _comparisons(comparisons)
    if groups := results.get("groups"):
        for source, dims in SOURCES.items():
            if f"{source}_verdict" in groups:
                table = _contrasts(groups, source, dims)
                if source == "uncertainty":
                    table = table.keep(np.isin(table.values["comparison"], meaningful_uncertainties(results)))
                yield f"groups_{_COMPARED[source]}", table


def _comparisons(stored: Stored) -> Tidy:
    meaning = f"Pairs of groups in every measure, {adjusted_for(stored.attrs['adjusted_for'])}"
    table = Tidy(meaning, {dim: stored.labels(dim) for dim in ("pair", "measure")})
    add_measure(table, stored)
    table.add_each(stored, "pair_{}", "group", "reference")
    for whose, suffix in (("group", ""), ("reference", "_reference")):
        rows = [stored.labels("group").index(name) for name in stored.labels(f"pair_{whose}")]
        for name, variable in (("n", "subjects"), ("mean", "mean"), ("sd", "sd")):
            entry = Column(
                f"{stored.declared[variable].meaning}: the {whose}", source=f"comparisons/{variable}"
            )
            table.put(name + suffix, stored(variable)[rows].ravel(), entry)
    table.add(stored, "primary")
    table.add_all(stored)
    return table


def _contrasts(groups: Stored, source: str, dims: tuple[str, ...]) -> Tidy:
    level, adjusted = LEVELS[source][0], words.listed(groups.attrs["adjusted_for"]) or "nothing"
    meaning = f"Each group less {groups.attrs['reference']} at end-systole, adjusted for {adjusted}"
    table = Tidy.over(meaning, groups, "contrast", *dims, level, contrast="group", region="zone")
    counts, rows = groups(f"{source}_subjects"), len(table.values["group"])
    for name, whose, values in (
        ("n", "group", counts[1:]),
        ("n_reference", "reference", counts[0] + 0 * counts[1:]),
    ):
        entry = Column(f"The subjects of the {whose}", source=f"groups/{source}_subjects")
        table.put(name, np.repeat(values.ravel(), rows // values.size), entry)
    table.add(groups, f"{source}_verdict", "verdict")
    stem = f"{source}_{level}_"
    for estimate, interval in (("difference", "interval"), ("effect_size", "effect_size_interval")):
        table.add(groups, stem + estimate, estimate)
        for bound in groups.labels("bound"):
            table.add(groups, stem + interval, f"{interval}_{bound}", bound=bound)
    table.add_each(groups, stem + "{}", "p_value", "finding", "under_all_definitions", "backed_by_direct_sd")
    table.add_each(groups, stem + "{}", "family_p_value", "family_finding")
    return table
