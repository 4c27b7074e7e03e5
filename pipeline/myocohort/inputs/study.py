"""The study file."""

import tomllib
from dataclasses import dataclass
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from myocohort.arrays import Json
from myocohort.errors import InputError
from myocohort.inputs.limits import MOST_STUDY_BYTES
from myocohort.inputs.pool import own_subjects_in, read_pool, repeated_site_names, with_pooled
from myocohort.inputs.problems import refuse_if_any
from myocohort.inputs.settings.faults import explain
from myocohort.inputs.settings.section import SettingsTable, Several, TypedPath, located
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.inputs.share.file import Share
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import INPUTS
from myocohort.inputs.table.subjects import inspect_table
from myocohort.inputs.text_files import as_text, read_document
from myocohort.location import basename, parent

TableKind = TypeVar("TableKind", bound=BaseModel)


class Settings(SettingsTable):
    """The study file as it was typed. A subclass adds the analyses' tables."""

    subjects: TypedPath | None = Field(
        description="The subjects table, relative to the study file. With `pool` it may be left out."
    )
    pool: Several[TypedPath] = Field((), description="Files that other sites wrote with `myocohort share`.")
    repeated_sites: Literal["same", "different"] | None = Field(
        None,
        description="Where two shares, or a share and the table, use one name for a site: whether it is "
        'the "same" site, or they are "different" ones.',
    )
    store: TypedPath = Field(
        "results.zarr", description="Where the results go: a folder, or s3://bucket/prefix."
    )
    seed: int = Field(0, ge=0, description="Every random draw of the study follows from this number.")
    own_columns: Several[str] = Field(
        (), description="Columns that are covariates of your own, though their headings look like ours."
    )
    missing: dict[str, Several[float | str]] = Field(
        {},
        description="A table `[missing]` with the codes that stand for an empty cell, by column, such as "
        "`bnp = [-99]`. `bnp = []` says that the column has none.",
    )
    tasks: TasksSettings = TasksSettings()

    @model_validator(mode="before")
    @classmethod
    def _a_pool_needs_no_table(cls, typed: dict[str, object]) -> dict[str, object]:
        return {"subjects": None, **typed} if typed.get("pool") else typed

    def of(self, kind: type[TableKind]) -> TableKind:
        """The table of that kind, as in `settings.of(AgeSettings)`."""
        (table,) = (value for _, value in self if isinstance(value, kind))
        return table


@dataclass(frozen=True)
class Study:
    """A study file and its table, read and checked. `folder`, `store`, `file` and `table` are locations.

    `file` is the table too where there is no study file, and both are empty where there is neither.
    The subjects of the `pool` follow those of the table, which is empty if the study has none.
    """

    folder: str
    store: str
    settings: Settings
    subjects: tuple[Subject, ...]
    file: str = ""
    table: str = ""
    pool: tuple[Share, ...] = ()


def read_study(location: str, model: type[Settings]) -> tuple[Study, list[InputError]]:
    """The study as far as it can be read, and its faults. A faulty setting has its default."""
    folder, faults = parent(location), []
    typed = _read_toml(location) if location.lower().endswith(".toml") else {"subjects": basename(location)}
    try:
        settings = model.model_validate(typed)
    except ValidationError as error:
        faults = [fault.at(location) for fault in explain(error, model)]
        wrong = {each["loc"][0] for each in error.errors()}
        if "subjects" in wrong or ("pool" in wrong and "subjects" not in typed):
            refuse_if_any(faults)
        settings = model.model_validate({key: typed[key] for key in typed.keys() - wrong})

    table = located(folder, settings.subjects) if settings.subjects else ""
    subjects, in_table = _read_table(table, settings) if table else ((), [])
    pool, in_pool = read_pool([located(folder, path) for path in settings.pool])
    in_pool += own_subjects_in(pool, subjects, folder)
    if not (in_pool or settings.repeated_sites):
        in_pool += repeated_site_names(pool, subjects)
    subjects = with_pooled(
        subjects, pool, settings.missing, sites_differ=settings.repeated_sites == "different"
    )
    store = located(folder, settings.store)
    return Study(folder, store, settings, subjects, location, table, pool), faults + in_table + in_pool


def _read_table(table: str, settings: Settings) -> tuple[tuple[Subject, ...], list[InputError]]:
    try:
        subjects, in_table = inspect_table(table, settings.own_columns, settings.missing)
    except InputError as error:
        return (), [error]
    if subjects and not any(getattr(subject, column) for subject in subjects for column in INPUTS):
        in_table.append(
            InputError(
                f"{table} names no files.",
                f"Give each subject's files in a column called {', '.join(INPUTS[:-1])} or {INPUTS[-1]}.",
                "no inputs",
            )
        )
    return subjects, in_table


def _read_toml(location: str) -> dict[str, Json]:
    text = as_text(read_document(location, MOST_STUDY_BYTES), location)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{location} is not valid TOML: {error}.",
            "Write key = value, with straight quotation marks around text, a decimal point in numbers, and / "
            "in paths.",
            "not TOML",
        ) from None
