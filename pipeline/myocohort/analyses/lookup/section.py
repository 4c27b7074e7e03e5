"""A table of subjects to search and sort, and each one's measures against the reference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from myocohort.analyses.measures.section import MeasureByRoute, by_route, main_figure
from myocohort.analyses.measures.stored import measures_of
from myocohort.analyses.norms.section import abnormal_regions
from myocohort.analyses.quality.section import listed_flags
from myocohort.arrays import FloatArray
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Section, Viewer
from myocohort.outputs.results import Members, Results
from myocohort.outputs.stored import Stored

_MOST_SUBJECTS = 20_000
_FEWEST_FOR_Z = 10
_MOST_REGIONS = 6
_UNUSUAL_Z = 1.96
_VENTRICLES = {"lv": "Left ventricle", "rv": "Right ventricle"}


@dataclass(frozen=True)
class _RosterColumn:
    """Text has no `digits`, and comes first. One that `describes` the person heads their measures too."""

    label: str
    values: Sequence[str | float]
    digits: int | None = None
    describes: bool = False


@dataclass(frozen=True)
class _ScoredMeasure:
    label: str
    digits: int
    values: Sequence[float]
    reference: str
    z: Sequence[float]


def section(results: Results) -> Section:
    reference, count = _reference(results), len(results.table)
    caption = "Choose a subject to see all its measures and to ring it in the charts, or a heading to sort."
    if reference:
        who = f"the {reference.name} group" if results.table["group"].any() else "all subjects"
        caption += f" The reference is the plain mean ± SD of {who}."
    if results.get("norms"):
        caption += (
            " The adjusted z allows for the size of the reference, and for age, sex, body surface area and "
            "site where these are known, so it does not follow from that mean and SD alone."
        )
    elif reference:
        caption += " The z-score is how many SDs a value lies from it."
    if reference:
        caption += f" Shaded rows lie beyond {_UNUSUAL_Z}, as about one in twenty does by chance."
    if count > _MOST_SUBJECTS:
        caption += f" These are the first {_MOST_SUBJECTS:,} of {count:,}; the export lists them all."
    viewer = Viewer("subjects", "Find a subject", caption, partial(_data, results, reference))
    return Section("lookup", "Look up a subject", [viewer, *main_figure(results)], "Look up a subject")


def _reference(results: Results) -> Members | None:
    groups = results.split("group", results.counted)
    return next((each for each in groups if len(groups) == 1 or each.name == results.reference), None)


def _data(results: Results, reference: Members | None) -> dict[str, object]:
    measures = defaultdict(list)
    for each in by_route(results, np.ones(len(results.table), bool)):
        side, digits = each.measure.ventricle, each.measure.digits
        measures[_VENTRICLES[side]].append(
            _ScoredMeasure(
                f"{words.capital(each.label.removeprefix(f'{side.upper()} '))} ({each.measure.unit})",
                digits,
                _rounded(each.values, digits),
                each.summary(reference) if reference else words.MISSING,
                _rounded(_z(results.get("norms"), each, reference), 2),
            )
        )
    return {
        "columns": list(_columns(results)),
        "measures": measures,
        "score": "Adjusted z" if results.get("norms") else "z",
        "unusual": _UNUSUAL_Z,
        "remarks": _remarks(results),
    }


def _rounded(values: FloatArray, digits: int) -> list[float]:
    return [round(value, digits) for value in values[:_MOST_SUBJECTS].tolist()]


def _z(norms: Stored | None, each: MeasureByRoute, reference: Members | None) -> FloatArray:
    if norms and (name := each.measure.name) in norms.labels("measure"):
        comparable = norms("same_route", measure=name) & np.isfinite(each.values)
        return np.where(comparable, norms("z", measure=name), np.nan)
    known = each.values[reference.rows] if reference else np.empty(0)
    if len(known := known[np.isfinite(known)]) < _FEWEST_FOR_Z or not np.ptp(known):
        return np.full(len(each.values), np.nan)
    return np.asarray((each.values - known.mean()) / known.std(ddof=1))


def _columns(results: Results) -> Iterator[_RosterColumn]:
    table, measures = results.table[:_MOST_SUBJECTS], measures_of(results)
    for name in ("subject", "group", "site", "visit", "sex"):
        if (table[name] != "").any():
            yield _RosterColumn(name.capitalize(), table[name].tolist(), describes=True)
    if table["age"].notna().any():
        yield _RosterColumn("Age (years)", _rounded(table["age"].to_numpy(), 1), 0, describes=True)
    for name, each in MEASURES.items():
        if each.main and name in measures and np.isfinite(values := measures[name].values).any():
            yield _RosterColumn(each.heading, _rounded(values, each.digits), each.digits)


def _remarks(results: Results) -> dict[int, list[str]]:
    """What has to be known of a subject before its numbers are read, by its row."""
    table, said = results.table[:_MOST_SUBJECTS], defaultdict(list)
    for name, excluded, first in table[["subject", "excluded", "repeat_of"]].values:
        if excluded or first:
            said[name].append("Excluded by the table." if excluded else f"A repeat reading of {first}.")
    for each in results.record["set_aside"]:
        said[each["subject"]].append(
            f"Set aside from the {results.title_of(each['analysis'])}: {each['reason']}"
        )
    if quality := results.get("quality"):
        for name, side, reason in listed_flags(quality):
            said[name].append(f"Quality flag, {side}: {reason}")
    if results.get("norms"):
        regions, abnormal, _ = abnormal_regions(results)
        for name, own in zip(table["subject"], abnormal, strict=False):
            if own.any():
                places = words.some_of([regions[at] for at in np.flatnonzero(own)], _MOST_REGIONS)
                said[name].append(f"Strain is abnormal in: {places}.")
    return {row: said[name] for row, name in enumerate(table["subject"]) if name in said}
