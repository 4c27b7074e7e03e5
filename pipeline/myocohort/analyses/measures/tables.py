"""The exported tables of the measures."""

from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from myocohort.analyses.measures.stored import measures_of
from myocohort.analyses.measures.variables import MEASURED
from myocohort.measures.curves import curves_of
from myocohort.measures.registry import MEASURES
from myocohort.outputs.export.tables import add_own_columns, per_subject
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Column, Tidy


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    found = measures_of(results)
    names = [name for name in MEASURES if name in found]
    table = per_subject(results, "The clinical measures, a row for each subject", results["subjects"])
    for name in names:
        declared = MEASURED[name]
        table.put(name, found[name].values, Column(declared.meaning, declared.units, f"measures/{name}"))
    for side in ("lv", "rv"):
        entry = Column(f"What gave `{side}_ef`: meshes, labels or tracked", source="measures/route")
        table.put(f"{side}_route", found["route"].sel(measure=f"{side}_ef").values.astype(object), entry)
    table.put(
        "flags", _flags(results), Column("The quality checks that raised a flag", source="quality/flag_check")
    )
    add_own_columns(results, table)
    yield "measures", table
    yield "curves", _curves(results)

    meaning = "Each measure's route, its interval and its value under every definition, or why it is missing"
    details = Tidy(meaning, {})
    rows = found.drop_vars(names).sel(measure=names).stack(row=("subject", "measure"))
    for name in ("subject", "measure", "route", "missing"):
        details.put(
            name, rows[name].values.astype(object), Column(MEASURED[name].meaning, source=f"measures/{name}")
        )
    units = [MEASURES[name].unit for name in details.values["measure"]]
    details.put("value", found[names].to_dataarray().values.T.ravel(), Column("The value", "as in unit"))
    for end in ("low", "high"):
        details.put(end, rows[end].values, Column(MEASURED[end].meaning, "as in unit", f"measures/{end}"))
    details.put("unit", np.array(units, object), Column("The measure's unit"))
    for name in rows["definition"].values if "by_definition" in rows else ():
        entry = Column(f"The value under the definition {name}", "as in unit", "measures/by_definition")
        details.put(name, rows["by_definition"].sel(definition=name).values, entry)
    measured = {MEASURES[name].ventricle for name in names if found[name].notnull().any()}
    yield (
        "measure_details",
        details.keep(np.array([MEASURES[name].ventricle in measured for name in details.values["measure"]])),
    )


def _curves(results: Results) -> Tidy:
    groups = {side: results.get(name) for side, name in (("lv", "motion"), ("rv", "rv"))}
    curves = [each for side, group in groups.items() if group for each in curves_of(side, group.dataset)]
    cycles = sorted(((row, each) for each in curves for row in each.cycles), key=itemgetter(0))
    values = [each.cycles[row] for row, each in cycles]
    frames = np.array([len(each) for each in values], int)
    table = Tidy("Volume and global strain in each frame of every whole cycle, from end-diastole", {})
    for name, cells, meaning in (
        ("subject", results.names(np.array([row for row, _ in cycles], int)), "The subject"),
        ("curve", [each.name for _, each in cycles], "A volume, or the measure that this is at end-systole"),
    ):
        table.put(name, np.repeat(np.array(cells, object), frames), Column(meaning))
    phases = [np.arange(count) / count for count in frames]
    table.put("phase", np.concatenate([[], *phases]), Column("The share of the cycle since end-diastole"))
    table.put("value", np.concatenate([[], *values]), Column("The value", "ml for a volume, else %"))
    return table


def _flags(results: Results) -> list[str]:
    raised: dict[str, list[str]] = {name: [] for name in results.table["subject"]}
    if quality := results.get("quality"):
        for name, side, check in zip(
            *(quality.labels(f"flag_{part}") for part in ("subject", "ventricle", "check")), strict=True
        ):
            raised[name].append(f"{side}_{check.removeprefix(f'{side}_')}")
    return [", ".join(checks) for checks in raised.values()]
