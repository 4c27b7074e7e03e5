"""Change between visits."""

from myocohort.analyses.groups.variables import COMPARISONS
from myocohort.store.declaration import Group, Variable

EVERYONE = "all"

_EACH, _PAIRED, _UNIT = ("group", "visit", "measure"), ("pair", "visit", "measure"), "as the measure"


def _test(prefix: str, dims: tuple[str, ...], correction: str) -> tuple[Variable, ...]:
    return (
        Variable(f"{prefix}low", dims, _UNIT, "The lower end of its 95 % interval, not corrected"),
        Variable(f"{prefix}high", dims, _UNIT, "The upper end"),
        Variable(f"{prefix}p", dims, "1", "The p-value of this test alone"),
        Variable(f"{prefix}corrected_p", dims, "1", f"{correction}, in the primary or the other measures"),
        Variable(f"{prefix}finding", dims, "1", "Whether the corrected p-value is at most `alpha`", "bool"),
        Variable(f"{prefix}verdict", dims, "1", "`tested`, or why there is no test", "text"),
    )


CHANGES = Group(
    "changes",
    "Each later visit against the baseline, the first, in the people who have both",
    (
        Variable("participant", ("participant",), "1", "The person", "text"),
        Variable("group", ("group",), "1", "The group at a person's first visit, or `all`", "text"),
        Variable("visit", ("visit",), "1", "The visits in their order, from the baseline", "text"),
        *(COMPARISONS[name] for name in ("measure", "pair", "pair_group", "pair_reference", "primary")),
        Variable("participant_group", ("participant",), "1", "The person's group", "text"),
        Variable("row", ("participant", "visit"), "1", "The visit's position in `subject`, or -1", "int64"),
        Variable("people", ("group",), "1", "How many people there are", "int64"),
        Variable("measured", ("group", "visit"), "1", "How many of them have any measure", "int64"),
        Variable("unlike", ("group", "visit"), "1", "People whose site or route changed", "int64"),
        Variable("n", _EACH, "1", "People with both visits, at one site and by one route", "int64"),
        Variable("baseline_mean", _EACH, _UNIT, "Their mean at the baseline, adjusted for mixed routes"),
        Variable("visit_mean", _EACH, _UNIT, "Their mean at the visit"),
        Variable("change_sd", _EACH, _UNIT, "The standard deviation (n - 1) of their changes"),
        Variable("change", _EACH, _UNIT, "Their mean change: the visit less the baseline"),
        *_test("", _EACH, "By Holm's method, for all groups and visits"),
        Variable("difference", _PAIRED, _UNIT, "The group's change less the reference's, adjusted"),
        *_test("difference_", _PAIRED, "Corrected for all pairs and visits"),
    ),
)
