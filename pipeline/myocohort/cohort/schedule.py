"""Whose visit each row is, and which visit. It follows from the table and `[visits]` alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from myocohort.cohort.settings import MOST_VISITS, VisitsSettings
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import known_spelling, spelling_key
from myocohort.inputs.table.numbers import number

_MOST_QUOTED = 12
NUMBERED_DATE = "date "
"""A share has "date 1", "date 2", .. in place of each person's dates."""


@dataclass(frozen=True)
class Schedule:
    """`visits` are the labels from first to last. `rows[participant][visit]` is a row of the table, where
    `visit` is a position in `visits`. Excluded rows and repeat readings are not in it."""

    visits: tuple[str, ...]
    rows: dict[str, dict[int, int]]

    @classmethod
    def of(cls, study: Study) -> "Schedule":
        """Dates, and numbers too many to be the names of visits, are counted off within each person."""
        table, order = study.subjects, study.settings.of(VisitsSettings).order
        times = visit_times(study)
        attended = (table[row].visit for own in _people(table, with_excluded=False).values() for row in own)
        shared = sorted({times[visit] for visit in attended if visit in times})
        spelt = {time: text for text, time in times.items()}
        by_name = order or (len(shared) <= MOST_VISITS and all(number(text) is not None for text in times))
        rows = {}
        for person, own in sorted(_people(table, with_excluded=True).items()):
            timed = {row: times[visit] for row in own if (visit := table[row].visit) in times}
            scale = shared if by_name else sorted(set(timed.values()))
            if kept := {scale.index(time): row for row, time in timed.items() if not table[row].exclude}:
                rows[person] = dict(sorted(kept.items()))
        if by_name:
            return cls(tuple(spelt[time] for time in shared), rows)
        most = max((max(own) + 1 for own in rows.values()), default=0)
        return cls(tuple(f"visit {at + 1}" for at in range(most)), rows)


def with_later_visits_marked(study: Study) -> Study:
    """Every visit but a person's first is a `later_visit`, which no other analysis counts."""
    later = {row for own in Schedule.of(study).rows.values() for row in list(own.values())[1:]}
    marked = (
        replace(each, later_visit=True) if at in later else each for at, each in enumerate(study.subjects)
    )
    return replace(study, subjects=tuple(marked))


def visit_times(study: Study) -> dict[str, float]:
    """A number for each visit's text that puts them in order."""
    return _times(study.subjects, study.settings.of(VisitsSettings).order) or {}


def faults(study: Study) -> Iterator[InputError]:
    table, order = study.subjects, study.settings.of(VisitsSettings).order
    people = _people(table, with_excluded=False)
    named = sorted({visit for own in people.values() for row in own if (visit := table[row].visit)})
    if order and not named:
        yield _fault("`order` is given, but no row has both a participant and a visit.", "Add these columns.")
    if len({spelling_key("visit", visit) for visit in order}) < len(order):
        yield _fault("`order` names a visit twice.", "Name each once.")
    times = _times(table, order)
    if times is None and any(len(own) > 1 for own in people.values()):
        quoted = ", ".join(f'"{visit[:60]}"' for visit in named[:_MOST_QUOTED])
        yield _fault(
            "the visits are neither all numbers nor all ISO dates, so their order is not known.",
            f"Under [visits], write order = [{quoted}], from first to last.",
        )
    if order and (unknown := [visit for visit in named if visit not in (times or {})]):
        yield _fault(f"`order` lacks {', '.join(unknown[:_MOST_QUOTED])}.", "Name every visit of the table.")
    for person, own in people.items():
        seen: dict[object, str] = {}
        for each in (table[row] for row in own if len(own) > 1):
            if not each.visit:
                yield _fault(
                    f"participant {person} has several rows, and subject {each.name} has no `visit`.",
                    "Say which visit each row is. A second reading of one visit takes `repeat_of`.",
                )
            elif (
                first := seen.setdefault((times or {}).get(each.visit, each.visit), each.name)
            ) != each.name:
                yield _fault(
                    f"subjects {first} and {each.name} are both visit {each.visit} of participant {person}.",
                    "Name people differently, also across sites. A second reading takes `repeat_of`.",
                )


def _fault(problem: str, remedy: str) -> InputError:
    return InputError(f"[visits]: {problem}", remedy, "unclear visits")


def _people(table: Sequence[Subject], with_excluded: bool) -> dict[str, list[int]]:
    people = defaultdict(list)
    for row, each in enumerate(table):
        if each.participant and each.repeat_of is None and (with_excluded or not each.exclude):
            people[each.participant].append(row)
    return people


def _times(table: Sequence[Subject], order: Sequence[str]) -> dict[str, float] | None:
    """A number for each visit's text that puts them in order; None if there is no such order."""
    rows = [each for each in table if each.participant and each.repeat_of is None]
    texts = sorted({each.visit for each in rows if each.visit})
    if order:
        return {text: order.index(known) for text in texts if (known := known_spelling("visit", text, order))}
    needed = {each.visit for each in rows if each.visit and not each.exclude}
    readers: tuple[Callable[[str], float | None], ...] = (number, _date)
    for read in readers:
        times = {text: time for text in texts if (time := read(text)) is not None}
        if needed <= times.keys():
            return times
    return None


def _date(text: str) -> float | None:
    if text.startswith(NUMBERED_DATE):
        return number(text.removeprefix(NUMBERED_DATE))
    try:
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None
