"""A table of subjects to search and sort, and a card for each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from myocohort.analyses.lookup import card
from myocohort.analyses.measures.section import main_figure
from myocohort.analyses.measures.stored import measures_of
from myocohort.analyses.norms.section import adjusted_for, reference_in_words
from myocohort.analyses.quality.section import listed_flags
from myocohort.analyses.uncertainty.findings import disagreements
from myocohort.measures.registry import MEASURES, leading
from myocohort.outputs import words
from myocohort.outputs.blocks import Section, Viewer
from myocohort.outputs.results import Results

_MOST_SUBJECTS = 20_000


@dataclass(frozen=True)
class _Column:
    """Text has no `digits`, and comes first. One that `describes` the person heads their card too."""

    label: str
    values: Sequence[str | float]
    digits: int | None = None
    describes: bool = False


def section(results: Results) -> Section:
    caption = "Choose a subject to see its card and to ring it in the charts, or a heading to sort."
    if norms := results.get("norms"):
        caption += f" What is expected of a person comes from {reference_in_words(norms)}"
        caption += f", and allows for {words.listed(terms)}." if (terms := adjusted_for(norms)) else "."
    if (count := len(results.table)) > _MOST_SUBJECTS:
        caption += f" These are the first {_MOST_SUBJECTS:,} of {count:,}; the export lists them all."
    viewer = Viewer("subjects", "Find a subject", caption, partial(_data, results))
    return Section("lookup", "Look up a subject", [viewer, *main_figure(results)], "Look up a subject")


def _data(results: Results) -> dict[str, object]:
    count = min(len(results.table), _MOST_SUBJECTS)
    rows, remarks = (
        {name: row for row, name in enumerate(results.table["subject"][:count])},
        defaultdict(list),
    )
    keywords: list[set[str]] = [set() for _ in range(count)]
    for name, keyword, remark in _remarks(results):
        if name in rows:
            remarks[rows[name]].append(remark)
            keywords[rows[name]].add(keyword)
    return {
        "columns": list(_columns(results, [", ".join(sorted(each)) for each in keywords])),
        "remarks": remarks,
        "measures": card.measures(results, count),
        "verdicts": card.verdicts(results, count),
        "segments": card.segments(results, count),
        "zones": card.zones(results, count),
        "maps": card.maps(results, count),
        "contours": card.contours(results),
    }


def _columns(results: Results, notes: list[str]) -> Iterator[_Column]:
    table, measures = results.table[: len(notes)], measures_of(results)
    for name in ("subject", "group", "site", "visit", "sex"):
        if (table[name] != "").any():
            yield _Column(name.capitalize(), table[name].tolist(), describes=True)
    if any(notes):
        yield _Column("Notes", notes)
    if table["age"].notna().any():
        yield _Column("Age (years)", card.rounded(table["age"].to_numpy(), 1), 0, describes=True)
    known = [name for name in MEASURES if name in measures and measures[name].notnull().any()]
    for each in (MEASURES[name] for name in leading(known) if MEASURES[name].main):
        yield _Column(
            each.heading, card.rounded(measures[each.name].values[: len(notes)], each.digits), each.digits
        )


def _remarks(results: Results) -> Iterator[tuple[str, str, str]]:
    """What to know before a subject's numbers are read: its name, a word to find it by, and a sentence."""
    for name, excluded, first in results.table[["subject", "excluded", "repeat_of"]].values:
        if excluded:
            yield name, "excluded", "Excluded by the table."
        elif first:
            yield name, "repeat", f"A repeat reading of {first}."
    for each in results.record["set_aside"]:
        yield (
            each["subject"],
            "set aside",
            f"Set aside from the {results.title_of(each['analysis'])}: {each['reason']}",
        )
    if quality := results.get("quality"):
        for name, side, reason in listed_flags(quality):
            yield name, "quality flagged", f"Quality flag, {side}: {reason}"
    for found in disagreements(results):
        for row, zone in found.hearts:
            remark = (
                f"The {found.between} of RV strain disagree far more than usual in the {found.zones[zone]}."
            )
            yield results.names(np.array([row]))[0], f"{found.between} disagree", remark
