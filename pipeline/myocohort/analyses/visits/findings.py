"""What changed between visits, in a sentence or two for each group."""

from collections import Counter
from functools import partial

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.visits.figures import lines
from myocohort.analyses.visits.variables import EVERYONE
from myocohort.inputs.table.numbers import number
from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.statistics.comparison import TESTED

_MOST_PANELS = 3


def visit_name(changes: Stored, at: int) -> str:
    label = str(changes.labels("visit")[at])
    return label if number(label) is None else f"visit {label}"


def ranked(changes: Stored, group: int, visit: int) -> list[int]:
    """The measures that changed, the most important first."""
    at = {"group": group, "visit": visit}
    size = changes("change", **at) / changes("change_sd", **at)
    return wording.by_importance(changes, changes("finding", **at), size)


def findings(results: Results) -> list[Text]:
    changes = results["changes"]
    names, tested = changes.labels("group"), (changes("verdict") == TESTED).any(axis=(1, 2))
    if not tested.any():
        verdicts, counts = changes("verdict")[:, 1:], changes("n")[:, 1:]
        reason = Counter(verdicts[counts == counts.max()].tolist()).most_common(1)[0][0]
        moved = (
            " Visits at different sites, or by different routes, are not compared."
            if changes("unlike").any()
            else ""
        )
        return [Text(f"Change between visits was not tested: {reason}.{moved}", "caution")]
    changed = changes("finding").any(axis=(1, 2))
    said = [_changed(results, int(group)) for group in np.flatnonzero(changed)]
    said += [Text(text) for at in range(len(changes.labels("pair"))) if (text := _between(changes, at))]
    if steady := np.flatnonzero(tested & ~changed).tolist():
        sizes = [words.counts(changes("n")[at][changes("verdict")[at] == TESTED]) for at in steady]
        groups = [f"{names[at]} (n = {n})" for at, n in zip(steady, sizes, strict=True)]
        whom = f"{sizes[0]} people" if names == [EVERYONE] else words.some_of(groups, 5)
        said.append(Text(f"No change between visits was found in {whom}."))
    return said


def _changed(results: Results, group: int) -> Text:
    """At the last visit that has a finding."""
    changes = results["changes"]
    visit, names = int(np.flatnonzero(changes("finding")[group].any(axis=1))[-1]), changes.labels("group")
    order, measures = ranked(changes, group, visit), wording.measures_in(changes)
    n = words.counts(changes("n")[group, visit, order])
    who = f"the {n} participants have" if names == [EVERYONE] else f"the {names[group]} group (n = {n}) has"
    opening = f"At {visit_name(changes, visit)}, against {visit_name(changes, 0)}, {who}"
    drawn = names if len(names) <= _MOST_PANELS else [names[group]]
    picture = partial(lines, results, [measures[order[0]]], drawn, f"visits-main-{group + 1}")
    found = [(measures[at], changes("change")[group, visit, at]) for at in order]
    return wording.differences(opening, found, picture)


def _between(changes: Stored, pair: int) -> str:
    """A change in one group and none in the other does not show that they differ, so this says whether."""
    group, reference = (changes.labels(f"pair_{whose}")[pair] for whose in ("group", "reference"))
    found = changes("difference_finding")[pair]
    if not found.any():
        rows = [changes.labels("group").index(name) for name in (group, reference)]
        asked = changes("finding")[rows].any() and (changes("difference_verdict")[pair] == TESTED).any()
        return f"The change was not shown to differ between {group} and {reference}." if asked else ""
    visit = int(np.flatnonzero(found.any(axis=1))[-1])
    difference, low, high = (
        changes(name)[pair, visit] for name in ("difference", "difference_low", "difference_high")
    )
    at = wording.by_importance(changes, found[visit], difference / (high - low))[0]
    measure = wording.measures_in(changes)[at]
    return (
        f"Beyond the change in {reference}, the {group} group's {measure.label} became "
        f"{wording.comparative(measure, difference[at])} by {wording.amount(measure, difference[at])}."
    )
