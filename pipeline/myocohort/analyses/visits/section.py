"""The report's section on visits, its sentences for a manuscript, and the exported tables."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.visits.figures import lines
from myocohort.analyses.visits.findings import findings, ranked, visit_name
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.references import HOLM
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.outputs.tidy import Column, Tidy
from myocohort.statistics.comparison import TESTED

_MOST_GROUPS_DRAWN = 4


def section(results: Results) -> Section:
    changes = results["changes"]
    blocks: list[Block] = [*findings(results), *_lines(results), _attendance(changes), _paired(changes)]
    if "difference" in changes:
        blocks.append(_between(changes))
    return Section("visits", "Change between visits", blocks)


def methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    changes = results["changes"]
    yield (
        f"Each later visit was compared with {visit_name(changes, 0)} by paired t tests, corrected by Holm's "
        f"method {cite(HOLM)}. All other analyses used each person's first visit."
    )
    if "difference" in changes:
        yield "Changes were compared between groups as the measures themselves were."


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    changes = results["changes"]
    table = _table(changes, "Paired change from the baseline", "group")
    table.add(changes, "group")
    table.add_all(changes)
    yield "changes", table.keep(table.values["verdict"] != "")
    if "difference" in changes:
        table = _table(changes, "The difference in change between groups", "pair")
        table.add_each(changes, "pair_{}", "group", "reference")
        table.add(changes, "difference")
        table.add_each(changes, "difference_{}", "low", "high", "p", "corrected_p", "finding", "verdict")
        yield "change_differences", table.keep(table.values["verdict"] != "")


def _table(changes: Stored, meaning: str, first: str) -> Tidy:
    table = Tidy(meaning, {dim: changes.labels(dim) for dim in (first, "visit", "measure")})
    wording.add_measure(table, changes)
    table.add(changes, "visit")
    baseline = np.full(len(table.values["visit"]), changes.labels("visit")[0], object)
    table.put("baseline", baseline, Column("The visit that it is compared with"))
    table.add(changes, "primary")
    return table


def _attendance(changes: Stored) -> Table:
    rows = [
        [name, f"{people:,}", *(f"{count:,} ({people - count:,} missing)" for count in counts)]
        for name, people, counts in zip(
            changes.labels("group"), changes("people"), changes("measured"), strict=True
        )
    ]
    note = "A change is known only of those who came back, and they may differ from those who did not."
    if unlike := int(changes("unlike").sum()):
        note += (
            f" In {words.counted(unlike, 'visit')}, the site or the route was not the baseline's; such "
            "values are not compared."
        )
    visits = [words.capital(visit_name(changes, at)) for at in range(len(changes.labels("visit")))]
    header = ["Group", "People", *visits]
    return Table("visits-attendance", "Who was measured at each visit", header, rows, note)


def _lines(results: Results) -> Iterator[Figure]:
    changes = results["changes"]
    groups, visits, measures = changes.labels("group"), changes.labels("visit"), wording.measures_in(changes)
    found = [
        at
        for group in range(len(groups))
        for visit in range(len(visits) - 1, 0, -1)
        for at in ranked(changes, group, visit)
    ]
    paired = changes("n")[:, 1:].sum(axis=(0, 1)) > 0
    if shown := list(dict.fromkeys(found or wording.by_importance(changes, paired, np.zeros(len(paired))))):
        yield lines(results, [measures[at] for at in shown[:2]], groups[:_MOST_GROUPS_DRAWN], "visits-lines")


def _rows(
    changes: Stored, whose: str, estimate: str, prefix: str, means: Sequence[str] = ()
) -> list[list[str]]:
    """One for each test of `whose`, a group or a pair. `means` are shown before it, with their n."""
    names = estimate, *(prefix + name for name in ("low", "high", "p", "corrected_p"))
    numbers, measures = np.stack([changes(name) for name in names], -1), wording.measures_in(changes)
    rows = []
    for at in map(tuple, np.argwhere(changes(f"{prefix}verdict") == TESTED)):
        measure, family = measures[at[2]], ", primary" if changes("primary")[at[2]] else ""
        row = [changes.labels(whose)[at[0]], changes.labels("visit")[at[1]], measure.heading + family]
        if means:
            row += [f"{changes('n')[at]:,}", *(words.number(changes(m)[at], measure.digits) for m in means)]
        rows.append(row + wording.cells_of_test(numbers[at], measure.digits, changes.attrs["alpha"]))
    return rows


def _paired(changes: Stored) -> Table:
    rows = _rows(changes, "group", "change", "", ("baseline_mean", "visit_mean"))
    header = ["Group", "Visit", "Measure", "n", "Before", "After", "Change (95 % interval)", *wording.TEST]
    note = (
        "P-values are corrected over all groups and visits, for the primary measures and for the "
        "others apart."
    )
    title = f"Change from {visit_name(changes, 0)}"
    return wording.table_of_tests("visits-changes", title, header, rows, note, 3)


def _between(changes: Stored) -> Table:
    rows = _rows(changes, "pair", "difference", "difference_")
    header = ["Groups", "Visit", "Measure", "Difference in change (95 % interval)", *wording.TEST]
    adjusted = words.capital(wording.adjusted_for(changes.attrs["adjusted_for"]))
    note = f"{adjusted}, and corrected in two families of their own."
    title = "The difference in change between groups"
    return wording.table_of_tests("visits-differences", title, header, rows, note, 3)
