"""The mistakes that `[groups]`, `[outcomes]` and the table show before anything is computed."""

from collections.abc import Iterable, Iterator

from myocohort.cohort.columns import column_faults, column_names
from myocohort.cohort.events import outcome_faults
from myocohort.cohort.reference import compared_groups, group_names, named_group
from myocohort.cohort.settings import GroupsSettings, OutcomesSettings
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.table.columns import column_name, spelling_key
from myocohort.measures.registry import measure_named


def of_groups(study: Study) -> Iterator[InputError]:
    settings = study.settings.of(GroupsSettings)
    covariates = column_names(settings.covariates)
    # Site is always adjusted for, so naming it is no mistake, even in a table without sites.
    yield from column_faults("[groups]", [name for name in covariates if name != "site"], study.subjects)
    if "group" in covariates:
        yield InputError(
            "[groups]: a comparison of groups cannot be adjusted for `group`.",
            "Remove it from `covariates`.",
            "unusable column",
        )
    yield from _measure_faults("[groups] primary", settings.primary)
    try:
        compared_groups(study)
    except InputError as fault:
        yield fault
    for typed in dict.fromkeys(name for pair in settings.pairs for name in pair):
        try:
            named_group(typed, group_names(study.subjects), "in `pairs`,")
        except InputError as fault:
            yield fault
    for first, second in settings.pairs:
        if spelling_key("group", first) == spelling_key("group", second):
            yield InputError(f"[groups]: `pairs` compares {first!r} with itself.", "Name two.", "wrong value")


def of_outcomes(study: Study) -> Iterator[InputError]:
    for name, settings in study.settings.of(OutcomesSettings).root.items():
        where = f"[outcomes.{name}]"
        covariates = [name for name in column_names(settings.covariates) if name != "site"]
        yield from _measure_faults(f"{where} measures", settings.measures)
        yield from column_faults(where, covariates, study.subjects)
        named = [column_name(each) for each in (settings.column, settings.time) if each] + covariates
        for twice in dict.fromkeys(each for each in named if named.count(each) > 1):
            problem = f"{where}: the column {twice!r} is named twice."
            yield InputError(problem, "It is the outcome, its time or a covariate.", "unusable column")
        yield from outcome_faults(where, settings, study.subjects)


def _measure_faults(where: str, typed: Iterable[str]) -> Iterator[InputError]:
    for name in typed:
        try:
            measure_named(name)
        except InputError as fault:
            yield fault.at(where)
