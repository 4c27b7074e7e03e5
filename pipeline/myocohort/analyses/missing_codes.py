"""Refusing a code for missing, such as -99, that would enter a model as a measurement."""

from collections.abc import Iterator

from myocohort.analyses.sharing.columns import named_columns
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import VENDOR
from myocohort.inputs.table.missing_codes import by_column, likely_codes, plain

_ALWAYS_USED = ("group", "age", "sex", "bsa", "height", "height_cm", "weight", "weight_kg")


def suspected_codes(study: Study) -> dict[str, list[float]]:
    """By column, of those that the study uses and that `[missing]` does not name."""
    declared = by_column(study.settings.missing)
    used = {*_ALWAYS_USED, *(f"vendor_{name}" for name in VENDOR), *named_columns(study.settings)}
    cells = {column: list(_filled(study, column).values()) for column in sorted(used - {"site", *declared})}
    return {column: codes for column in cells if (codes := likely_codes(cells[column]))}


def undeclared_codes(study: Study) -> Iterator[InputError]:
    for column, codes in suspected_codes(study).items():
        who = [name for name, value in _filled(study, column).items() if plain(value) in codes]
        listed = ", ".join(f"{code:.15g}" for code in codes)
        yield InputError(
            f"The column {column!r} has {listed} in {len(who)} of its cells, as for subject {who[0]}. That "
            "is far from its other values, and looks like a code for a missing one.",
            f"Under [missing], write {column} = [{listed}] if it is, or {column} = [] if it is not.",
            "code for missing",
        )


def _filled(study: Study, column: str) -> dict[str, float | str]:
    subjects = (each for each in study.subjects if not each.exclude)
    return {each.name: value for each in subjects if (value := _cell(each, column)) is not None}


def _cell(subject: Subject, column: str) -> float | str | None:
    own = {"group": subject.group, "age": subject.age, "sex": subject.sex, "bsa": subject.bsa}
    if column in own:
        return own[column]
    vendor = subject.vendor.get(column.removeprefix("vendor_")) if column.startswith("vendor_") else None
    return subject.covariates.get(column, vendor)
