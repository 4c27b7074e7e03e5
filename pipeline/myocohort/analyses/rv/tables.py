"""The exported tables of the right ventricle."""

from collections.abc import Iterator
from dataclasses import replace

from myocohort.outputs import words
from myocohort.outputs.export.tables import per_subject
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.outputs.tidy import Tidy


def subject_columns(results: Results, table: Tidy) -> None:
    rv = results["rv"]
    table.add_all(rv, "rv_")
    for name in (each.name for each in rv.declared.variables if each.dims == ("subject", "definition")):
        for definition in rv.labels("definition"):
            table.add(rv, name, f"rv_{name}_{definition}", definition=definition)


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    yield "rv_zones", zone_table(results, results["rv"], "as measured")


def zone_table(results: Results, group: Stored, how: str) -> Tidy:
    meaning = f"Right-ventricular strain, {how}, for each subject, definition and zone"
    table = per_subject(results, meaning, group, "definition", "region", region="zone")
    for when in ("es", "peak"):
        for measure, label in words.MEASURES.items():
            column = f"{measure}_strain_{when}"
            table.add(group, f"regional_strain_{when}", column, measure=measure)
            entry = table.columns[f"{column}_percent"]
            table.columns[f"{column}_percent"] = replace(
                entry, meaning=entry.meaning.removesuffix(measure) + label
            )
    return table.measured()
