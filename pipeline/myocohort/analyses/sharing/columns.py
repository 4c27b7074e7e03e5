"""Which of the table's other columns leave a site."""

import re
from collections.abc import Iterator, Sequence

from myocohort.analyses.age.settings import AgeSettings
from myocohort.analyses.sharing.dates import holds_dates, is_date
from myocohort.analyses.sharing.settings import ShareSettings
from myocohort.analyses.subjects.settings import TableOneSettings
from myocohort.analyses.uncertainty.settings import UncertaintySettings
from myocohort.cohort.columns import as_text, column_names
from myocohort.cohort.settings import GroupsSettings, OutcomesSettings
from myocohort.errors import InputError
from myocohort.inputs.share.manifest import LONGEST_TEXT
from myocohort.inputs.study import Settings, Study
from myocohort.inputs.subject import Subject

ALWAYS = ("site", "group", "age", "sex", "bsa")
_BODY = ("height", "height_cm", "weight", "weight_kg")
_FILE = re.compile(
    r"""(?:^|[\s("'\[=:,])/\S|\\|[^\s/]+/[^\s/]+/[^\s/]{4}|\S\.(dcm|dicom|ima|nii|gz|nrrd|mh[ad]|vt[kpu]"""
    r"|obj|ply|stl|ucd|inp|xdmf|h5|mat|zip|pdf|png|jpe?g|tiff?|bmp|avi|mp4|txt|[ct]sv|xlsx?|docx?|xml|json)\b",
    re.IGNORECASE,
)
_NO_DATE = "Give days since the scan, or an age, in its place"
# A shorter name can be in a cell by chance: subject 1825 may have been followed for five years.
_NO_ACCIDENT = re.compile(r"^(?!\d+$).{4}|.{6}")


def named_columns(settings: Settings) -> list[str]:
    """Those that the study file names for an analysis. Some may be measures, or a group."""
    age, training = settings.of(AgeSettings), settings.of(UncertaintySettings).training
    named = [*settings.of(GroupsSettings).covariates, *age.responses, *age.covariates]
    named += settings.of(TableOneSettings).rows
    for outcome in settings.of(OutcomesSettings).root.values():
        named += filter(None, [outcome.column, outcome.time, *outcome.covariates])
    return column_names([*named, training] if isinstance(training, str) else named)


def shared_columns(study: Study) -> list[str]:
    """Of the covariates. Table 1 uses height and weight unless its rows are given."""
    present, listed = study.subjects[0].covariates, column_names(study.settings.of(ShareSettings).columns)
    if unknown := [name for name in listed if name not in (*present, *ALWAYS)]:
        raise InputError(
            f"[share]: the table has no column {unknown[0]!r} that can be shared.",
            f"The columns to choose from are: {', '.join(present) or 'none'}.",
            "unusable column",
        )
    wanted = {*named_columns(study.settings), *listed}
    if not study.settings.of(TableOneSettings).rows:
        wanted.update(_BODY)
    # Simulated subjects must not pass for real ones in a pool.
    if {each.covariates.get("origin") for each in study.subjects} <= {"simulated", None}:
        wanted.add("origin")
    linked = {"participant", "visit"} if any(each.participant for each in study.subjects) else {"participant"}
    return [name for name in present if name in wanted - linked]


def dated_columns(subjects: Sequence[Subject], columns: Sequence[str]) -> Iterator[tuple[str, InputError]]:
    """Those whose heading, or whose cells as a whole, show dates that no single cell would."""
    for column in columns:
        cells = [as_text(value) for each in subjects if (value := each.covariates.get(column)) is not None]
        if holds_dates(column, cells):
            why = f"by its heading or its cells, such as {cells[0][:60]!r}, it holds dates"
            yield column, _refusal(column, why, _NO_DATE)


def revealing_cells(
    subject: Subject, cells: Sequence[tuple[str, float | str | None]], keep_names: bool
) -> Iterator[tuple[str, InputError]]:
    """By column, the cells that would carry a date, a path, notes or the subject's name out of the site."""
    names = [] if keep_names else [name.casefold() for name in (subject.name, subject.participant) if name]
    for column, cell in cells:
        # The digits of a fraction can look like anything.
        if cell is None or (isinstance(cell, float) and not cell.is_integer()):
            continue
        text = as_text(cell)
        if len(text) > LONGEST_TEXT:
            what, remedy = "free text", "Shorten it"
        elif is_date(text):
            what, remedy = "a date", _NO_DATE
        elif _FILE.search(text):
            what, remedy = "a file's name", "Spell it without slashes and full stops"
        elif any(name in text.casefold() for name in names if _NO_ACCIDENT.search(name)):
            what, remedy = "the subject's name", "Take the name out"
        else:
            continue
        why = f"subject {subject.name} has {text[:60]!r}, which looks like {what}"
        yield column, _refusal(column, why, remedy)


def _refusal(column: str, why: str, remedy: str) -> InputError:
    return InputError(
        f"The column {column!r} cannot be shared: {why}.",
        f"{remedy}, or do not name the column in the study file. Nothing was written.",
        "revealing column",
    )
