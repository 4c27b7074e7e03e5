"""The exported tables of quality control."""

from collections.abc import Iterator

import numpy as np

from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Tidy


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    quality = results["quality"]
    table = Tidy("Quality flags. A flag excludes no one", {"flag": range(len(quality("flag_subject")))})
    table.add_each(quality, "flag_{}", "subject", "ventricle", "check", "reason")
    yield "flags", table
    for name, meaning, first, count in (
        ("sites", "The main measures by site", "site", "site_count"),
        ("agreement", "Agreement with the vendor, and between readings", "comparison", "pairs"),
    ):
        if count in quality:
            table = Tidy.over(meaning, quality, first, "route", "measure")
            table.add(quality, "measure_units")
            table.add_all(quality)
            fraction = table.values["measure_units"] == "1"
            for column, entry in table.columns.items():
                if entry.units == "as in measure_units":
                    table.values[column] = table.values[column] * np.where(fraction, 100, 1)
            table.values["measure_units"] = table.values["measure_units"].mask(fraction, "%")
            yield name, table.keep(table.values[count] > 0)
