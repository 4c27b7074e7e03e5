"""The mistakes that `[groups]` and the table show before anything is computed."""

from collections.abc import Iterator

from myocohort.analyses.quantities import measure_faults
from myocohort.cohort.columns import column_faults, column_names
from myocohort.cohort.reference import compared_groups, group_names, named_group
from myocohort.cohort.settings import GroupsSettings
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.table.columns import spelling_key


def faults(study: Study) -> Iterator[InputError]:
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
    yield from measure_faults("[groups] primary", settings.primary)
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
