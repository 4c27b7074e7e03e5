"""What a study is asked. A function under `@asks` adds questions, which need nothing more to be answered."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeAlias

from myocohort.cohort.columns import column_names
from myocohort.cohort.design import NO_GROUP
from myocohort.cohort.events import outcome_term
from myocohort.cohort.question import Question, Term
from myocohort.cohort.reference import compared_groups, compared_pairs
from myocohort.cohort.schedule import Schedule
from myocohort.cohort.settings import MOST_GROUPS, MOST_VISITS, GroupsSettings, OutcomesSettings
from myocohort.inputs.study import Study
from myocohort.measures.registry import measure_named

Asker: TypeAlias = Callable[[Study], Iterable[Question]]
ASKERS: list[Asker] = []


def asks(function: Asker) -> Asker:
    ASKERS.append(function)
    return function


def questions_of(study: Study) -> list[Question]:
    return [question for each in ASKERS for question in each(study)]


@asks
def groups(study: Study) -> Iterator[Question]:
    """Each group against the reference in everything, and the study's further pairs in the measures."""
    settings, names = study.settings.of(GroupsSettings), compared_groups(study)
    everything = "measure", "zone", "point", "segment", "disagreement", "disagreement point"
    for at, pair in enumerate(compared_pairs(study) if 1 < len(names) <= MOST_GROUPS else ()):
        yield Question(
            "groups",
            Term("group", *pair),
            column_names(settings.covariates),
            topic="groups",
            adjust_if_known=["age"] if settings.adjust_for_age else [],
            kinds=everything if at < len(names) - 1 else ["measure"],  # type: ignore[arg-type]
            primary=_measures(settings.primary),
        )


@asks
def outcomes(study: Study) -> Iterator[Question]:
    for name, settings in study.settings.of(OutcomesSettings).root.items():
        term = outcome_term(settings, study.subjects)
        yield Question(
            name,
            term,
            column_names(settings.covariates),
            "cox" if term.time else "logistic" if term.value else "linear",
            topic="outcomes",
            kinds=["measure", "zone", "point", "segment"],
            measures=_measures(settings.measures),
        )


@asks
def visits(study: Study) -> Iterator[Question]:
    """Each later visit against the baseline in each group, and the difference in that between groups."""
    schedule, table = Schedule.of(study), study.subjects
    if not (later := sorted({visit for own in schedule.rows.values() for visit in list(own)[1:]})):
        return
    named = {table[next(iter(own.values()))].group for own in schedule.rows.values()}
    names = sorted(name or NO_GROUP for name in named) if any(named) else [""]
    pairs = [each for each in groups(study) if {each.tested.value, each.tested.reference} <= named]
    for visit in (schedule.visits[at] for at in reversed(later[: MOST_VISITS - 1])):
        change = Question(
            "change",
            Term("visit", visit, schedule.baseline),
            model="paired",
            topic="visits",
            visit=visit,
            baseline=schedule.baseline if schedule.is_stated else "",
            kinds=["measure"],
            primary=_measures(study.settings.of(GroupsSettings).primary),
        )
        yield from (replace(change, among=name) for name in names)
        for pair in pairs:
            at_the_visit = replace(pair, visit=visit, baseline=change.baseline, kinds=change.kinds)
            yield replace(at_the_visit, name="difference in change", topic="visits")


def _measures(typed: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(measure_named(name).name for name in typed))
