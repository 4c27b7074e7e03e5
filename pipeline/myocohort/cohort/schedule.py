"""Whose visit each row is, and which visit. It follows from the table and `[visits]` alone."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise, permutations
from math import inf

from myocohort.cohort.settings import MOST_VISITS, VisitsSettings
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import known_spelling, spelling_key
from myocohort.inputs.table.numbers import number
from myocohort.outputs import words

_MOST_QUOTED = 12
_SPREADSHEET_DAY = len("44275")
# A spreadsheet drops the first zero. Five digits alone are its own count of days, such as 44275.
_YEAR_LAST = (
    *((r"\d{3,4}(19|20)\d\d", form) for form in ("%d%m%Y", "%m%d%Y")),
    *((r"\d{5,6}", form) for form in ("%d%m%y", "%m%d%y")),
    (r"\d\d?\.(19|20)\d\d", "%m.%Y"),
)
OWN_FIRST = "the first visit"
EARLIEST_YEAR = 1900
"""From here on, a visit's number may be a year, or a spreadsheet's day."""
NUMBERED_DATE = "date "
"""A share has "date 1", "date 2", .. in place of each person's dates."""


@dataclass(frozen=True)
class Schedule:
    """`visits` are the labels from first to last. `rows[participant][visit]` is a row of the table, where
    `visit` is a position in `visits`. Excluded rows and repeat readings are not in it.

    A person's baseline is their own first visit. If the order `is_stated`, it is the first of that for all.
    """

    visits: tuple[str, ...]
    rows: dict[str, dict[int, int]]
    is_stated: bool = False

    @property
    def baseline(self) -> str:
        firsts = {next(iter(own)) for own in self.rows.values() if len(own) > 1}
        return (
            self.visits[0 if self.is_stated else firsts.pop()]
            if self.is_stated or len(firsts) == 1
            else OWN_FIRST
        )

    @classmethod
    def of(cls, study: Study) -> "Schedule":
        """Dates, years, and numbers too many to name visits, are counted off within each person."""
        table, order = study.subjects, study.settings.of(VisitsSettings).order
        times = visit_times(study)
        attended = (table[row].visit for own in _people(table, with_excluded=False).values() for row in own)
        shared = sorted({times[visit] for visit in attended if visit in times})
        spelt = {time: text for text, time in times.items()}
        are_names = all(number(text) is not None and time < EARLIEST_YEAR for text, time in times.items())
        by_name = order or (len(shared) <= MOST_VISITS and are_names)
        rows = {}
        for person, own in sorted(_people(table, with_excluded=True).items()):
            timed = {row: times[visit] for row in own if (visit := table[row].visit) in times}
            scale = shared if by_name else sorted(set(timed.values()))
            if kept := {scale.index(time): row for row, time in timed.items() if not table[row].exclude}:
                rows[person] = dict(sorted(kept.items()))
        if by_name:
            return cls(tuple(spelt[time] for time in shared), rows, bool(order))
        most = max((max(own) + 1 for own in rows.values()), default=0)
        return cls(tuple(f"visit {at + 1}" for at in range(most)), rows)


def scheduled_visits(study: Study) -> list[str]:
    """For each row of the table, its visit's label in the schedule, or nothing."""
    schedule = Schedule.of(study)
    labels = {row: schedule.visits[at] for own in schedule.rows.values() for at, row in own.items()}
    return [labels.get(row, "") for row in range(len(study.subjects))]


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
        yield _fault(
            f"the order is not known of the visits {'; '.join(each[:60] for each in named[:_MOST_QUOTED])}. "
            "They are neither all numbers nor all ISO dates.",
            _remedy(table, named, people),
        )
    elif times and (falling := _against_age(table, people, times)):
        yield _fault(
            f"in this order of visits, {words.counted(falling, 'participant')} would grow younger.",
            "Correct the order, or the ages.",
        )
    elif times and not order and _may_be_other_dates(table, people, times):
        yield _fault(
            f"the visits {'; '.join(named[:_MOST_QUOTED])} may be dates, in another order than the numbers.",
            "Write dates as in 2021-03-07, or number each person's visits.",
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


def _may_be_other_dates(
    table: Sequence[Subject], people: Mapping[str, Sequence[int]], times: Mapping[str, float]
) -> bool:
    """Whether all visits can be read as dates, such as 07032021, that put someone's in another order."""
    for pattern, form in _YEAR_LAST:
        if max(map(len, times)) == _SPREADSHEET_DAY or not all(re.fullmatch(pattern, text) for text in times):
            continue
        width = len(f"{datetime(2000, 1, 1, tzinfo=UTC):{form}}")
        try:
            dates = {text: datetime.strptime(text.zfill(width), form).replace(tzinfo=UTC) for text in times}
        except ValueError:
            continue
        for own in people.values():
            visits = [visit for row in own if (visit := table[row].visit) and visit in times]
            if sorted(visits, key=dates.__getitem__) != sorted(visits, key=times.__getitem__):
                return True
    return False


def _age_steps(
    table: Sequence[Subject], people: Mapping[str, Sequence[int]], times: Mapping[str, float]
) -> list[list[float]]:
    """For each person, the change of age from each visit to the next."""
    steps = []
    for own in ([table[row] for row in rows] for rows in people.values()):
        aged = sorted(
            (times[e.visit], e.age) for e in own if e.visit and e.visit in times and e.age is not None
        )
        steps.append([later[1] - earlier[1] for earlier, later in pairwise(aged)])
    return steps


def _against_age(
    table: Sequence[Subject], people: Mapping[str, Sequence[int]], times: Mapping[str, float]
) -> int:
    """How many people grow younger, if they are most of those whose age changes. One slip refuses nothing."""
    steps = [own for own in _age_steps(table, people, times) if any(own)]
    falling = sum(min(own) < 0 for own in steps)
    return falling if 2 * falling > len(steps) else 0


def _remedy(table: Sequence[Subject], named: Sequence[str], people: Mapping[str, Sequence[int]]) -> str:
    """An order is offered only where the ages show it: a guess would turn a decline into a gain."""
    before: dict[str, set[str]] = {visit: set() for visit in named}
    for own in people.values():
        for first, second in permutations((table[row] for row in own), 2):
            if first.visit and second.visit and (first.age or inf) < (second.age or -inf):
                before[second.visit].add(first.visit)
    order = sorted(named, key=lambda visit: len(before[visit]))
    if len(order) <= MOST_VISITS and all(before[visit] == set(order[:at]) for at, visit in enumerate(order)):
        quoted = ", ".join(json.dumps(visit, ensure_ascii=False) for visit in order)
        return f"By the ages in the table it is this. Under [visits], write order = [{quoted}]."
    return "Under [visits], list them from first to last in `order`."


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
