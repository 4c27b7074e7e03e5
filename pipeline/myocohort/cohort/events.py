"""From an outcome's settings and the table to the term that is tested, and the mistakes met on the way."""

from collections.abc import Iterator, Sequence

from myocohort.cohort.columns import as_text, cell, column_faults, distinct_values, value_for_yes
from myocohort.cohort.question import Term
from myocohort.cohort.settings import OutcomeSettings
from myocohort.errors import InputError
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import column_name, known_spelling
from myocohort.inputs.table.numbers import number

_MOST_STATUSES = 8
_NEARLY_ALL = 0.9
_NO_EVENT = ("0", "no", "n", "false", "none", "alive", "censored", "survived")
_LOST = (
    "lost",
    "lost to follow-up",
    "lost to follow up",
    "lost to followup",
    "ltfu",
    "withdrawn",
    "withdrew",
)
_UNKNOWN = ("unknown", "unk", "not known", "missing", "not recorded", "not available", "?", ".")


def outcome_term(settings: OutcomeSettings, table: Sequence[Subject]) -> Term:
    """With the values as the table spells them. Raises InputError where the event is not plain."""
    column, time = column_name(settings.column), column_name(settings.time or "")
    values = distinct_values(table, column)
    are_numbers = not any(isinstance(cell(each, column), str) for each in table)

    def spelt(typed: str, what: str) -> str:
        as_number = number(typed) if are_numbers else None
        found = known_spelling(column, typed if as_number is None else as_text(as_number), values)
        if found or (value_for_yes([typed]) == typed and (found := value_for_yes(values))):
            return found
        raise _unclear(f"no subject has the {what} {typed!r} in the column {column!r}.", what, values)

    if settings.event is None and not time and are_numbers and len(values) != 2 and not value_for_yes(values):
        return Term(column)
    if len(values) > (_MOST_STATUSES if time else 2):
        raise InputError(
            f"the column {column!r} has {len(values)} values, and an event needs two.",
            "Give a column that says only whether the event happened. With a `time`, it may also name events "
            "that compete with it.",
            "unclear event",
        )
    event = value_for_yes(values) if settings.event is None else spelt(settings.event, "event")
    if not event:
        raise _unclear(f"it is not plain which value of {column!r} is the event.", "event", values)
    others = [value for value in values if value != event]
    censored = [each for each in others if len(others) == 1 or known_spelling("", each, _NO_EVENT + _LOST)]
    if settings.censored is not None:
        censored = [spelt(each, "censored") for each in settings.censored]
    elif others and not censored:
        problem = f"it is not plain which value of {column!r} means that follow-up ended without an event."
        raise _unclear(problem, "censored", others)
    competing = [each for each in others if each not in censored]
    for each in others if settings.censored is None else competing:
        if known_spelling("", each, _UNKNOWN):
            raise InputError(
                f"the column {column!r} has the value {each!r}, which would count as a known outcome.",
                f'Under [missing], write {column} = ["{each}"]. If it means no event, list it in `censored`.',
                "unclear event",
            )
    return Term(column, event, time=time, competing=competing)


def outcome_faults(where: str, settings: OutcomeSettings, table: Sequence[Subject]) -> Iterator[InputError]:
    """Of the outcome's column and its times. `where` is its table of the study file."""
    column, time = column_name(settings.column), column_name(settings.time or "")
    unusable = [
        *column_faults(where, [time] if time else [], table, "number"),
        *column_faults(where, [column], table, "covariate" if time else "number or two values"),
    ]
    yield from unusable
    counted = [each for each in table if each.counted]
    for each in counted:
        if time and isinstance(days := cell(each, time), float) and days < 0:
            problem = f"{where}: subject {each.name} has the time {days:g}."
            yield InputError(problem, "Correct it, or leave it empty if it is unknown.", "negative time")
    try:
        if not unusable and (term := outcome_term(settings, table)).value:
            _require_both_outcomes(term, counted)
    except InputError as fault:
        yield fault.at(where)


def _require_both_outcomes(term: Term, counted: Sequence[Subject]) -> None:
    """A table that is filled in only for those who died would give a model of the dead alone."""
    status = [(value if (value := cell(each, term.column)) is None else as_text(value)) for each in counted]
    empty, events = status.count(None), status.count(term.value)
    spared = len(status) - empty - events
    if empty > 2 and spared <= (1 - _NEARLY_ALL) * min(empty + spared, events + spared):
        raise InputError(
            f"the column {term.column!r} is empty for {empty:,} subjects, and of the {events + spared:,} who "
            f"have a value, {events:,} had the event.",
            "An empty cell means unknown. Give those who did not have the event a value that says so.",
            "outcome filled in for one side",
        )
    if not term.time:
        return
    untimed: dict[str, list[bool]] = {}
    for value, each in zip(status, counted, strict=True):
        if value is not None:
            untimed.setdefault(value, []).append(cell(each, term.time) is None)
    shares = {value: sum(own) / len(own) for value, own in untimed.items()}
    for value, own in untimed.items():
        if shares[value] >= _NEARLY_ALL > min(shares.values()):
            raise InputError(
                f"the column {term.time!r} is empty for {sum(own):,} of the {len(own):,} subjects whose "
                f"{term.column} is {value}.",
                "Everyone needs a time: to the event, or for a censored subject to the end of follow-up.",
                "outcome filled in for one side",
            )


def _unclear(problem: str, setting: str, values: Sequence[str]) -> InputError:
    choices = " or ".join(f'{setting} = "{value}"' for value in values)
    return InputError(problem, f"Write {choices}.", "unclear event")
