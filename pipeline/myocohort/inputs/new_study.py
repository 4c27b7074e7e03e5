"""A first subjects table and study file for the user to fill in, and later the rows of new subjects."""

import csv
import io
import json
import os
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

from myocohort import location
from myocohort.errors import InputError
from myocohort.inputs.discovery.subjects import Discovery
from myocohort.inputs.limits import MOST_TABLE_BYTES
from myocohort.inputs.problems import refuse_if_any
from myocohort.inputs.study import Settings, read_study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.appending import with_rows
from myocohort.inputs.table.columns import CINE_EXTRAS, INPUTS, PATHS, column_name
from myocohort.inputs.table.name_copies import NAME_COPY, copy_of
from myocohort.inputs.table.sheet import read_sheet
from myocohort.inputs.text_files import read_document

_TO_FILL_IN = ("subject", "site", "group", "age", "sex", "bsa")
_FRAMES = ("lv_ed_frame", "lv_es_frame")
_WHERE_KNOWN = ("height", "weight", "folder", *PATHS, *_FRAMES, "units", NAME_COPY)


class StartedStudy(TypedDict):
    """The files, the number of new subjects and of those with each input, and what the user must know."""

    study: str
    table: str
    subjects: int
    inputs: dict[str, int]
    notes: list[str]


def start_study(
    out: Path, find: Callable[[], Discovery], model: type[Settings], *, workbook: bool = False
) -> StartedStudy:
    """Write `study.toml` and `subjects.csv`, or else `subjects.xlsx`, in `out`, unless either is there."""
    table, study = out / ("subjects.xlsx" if workbook else "subjects.csv"), out / "study.toml"
    if taken := [str(path) for path in (table, study) if os.path.lexists(path)]:
        raise InputError(
            f"There is already a {' and a '.join(taken)}, and nothing is overwritten.",
            "Add new subjects to it with --update, or name another folder with --out.",
        )
    found = find()
    for other in out.glob("subjects.*"):
        found.notes.append(f"{other} is not read: the study's table is {table.name}.")
    contents = {
        table: (_workbook if workbook else _csv)(found.rows, out.resolve()),
        study: "\n".join(_study_lines(model, table.name)).encode() + b"\n",
    }
    out.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        with path.open("xb") as file:
            file.write(content)
    return _summary(str(study), str(table), found)


def update_study(out: Path, find: Callable[[], Discovery], model: type[Settings]) -> StartedStudy:
    """Add a row to the table of the study in `out` for each subject whose files no row leads to."""
    study, faults = read_study(str(out.resolve() / "study.toml"), model)
    refuse_if_any(faults)
    if not study.table:
        raise InputError(f"{study.file} has no table.", "Name one under `subjects`.")
    found = find()
    found.rows = list(_new_rows(found, study.subjects))
    # The user may have saved the table during the search.
    content, sheet = read_document(study.table, MOST_TABLE_BYTES), read_sheet(study.table)
    rows = _with_copies(found.rows) if sheet.separator else found.rows
    names = [column_name(heading) for heading in sheet.header]
    needed = [name for name in (*PATHS, *_FRAMES, NAME_COPY) if any(name in row for row in rows)]
    headings = dict(enumerate((name for name in needed if name not in names), len(names)))
    places = dict(enumerate(names)) | headings
    folder = Path(study.table).parent
    cells = [
        {at: _cell(name, row[name], folder) for at, name in places.items() if name in row} for row in rows
    ]
    if cells:
        table = Path(study.table).resolve()
        mode = table.stat().st_mode
        location.write_bytes(str(table), with_rows(content, sheet, headings, cells))
        table.chmod(mode)
    return _summary(study.file, study.table, found)


def _new_rows(found: Discovery, listed: Sequence[Subject]) -> Iterator[dict[str, str]]:
    """A subject is known by its files: the user may have renamed it, or led its row to a part of them."""
    cells = {
        Path(os.path.realpath(cell)): each.name
        for each in listed
        for column in ("rv", "lv_endo", "cine")
        if (cell := getattr(each, column))
    }
    holders, names = {folder for path in cells for folder in path.parents}, {each.name for each in listed}
    for row in found.rows:
        paths = [Path(os.path.realpath(row[column])) for column in INPUTS if column in row]
        around = [cells[folder] for path in paths for folder in path.parents if folder in cells]
        if any(path in cells or path in holders for path in paths):
            continue
        if around and "cine" in row:
            found.notes.append(f"{row['cine']} is not added: it lies in the folder of subject {around[0]}.")
        elif row["subject"] in names:
            found.notes.append(f"{paths[0]} is not added: subject {row['subject']} has other files.")
        else:
            yield row


def _summary(study: str, table: str, found: Discovery) -> StartedStudy:
    counts = {column: sum(column in row for row in found.rows) for column in (*INPUTS, *CINE_EXTRAS)}
    return {
        "study": study,
        "table": table,
        "subjects": len(found.rows),
        "inputs": {column: count for column, count in counts.items() if count},
        "notes": found.notes,
    }


def _with_copies(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    return [row | {NAME_COPY: copy} if (copy := copy_of(row["subject"])) else row for row in rows]


def _grid(rows: list[dict[str, str]], folder: Path) -> list[list[str]]:
    """With its header. A cine may be given `labels`, and meshes may need `units`, so those are there too."""
    present = {name for row in rows for name in row}
    present |= {"labels"} if "cine" in present else set()
    present |= {"units"} if present & {"rv", "lv_endo"} else set()
    header = [*_TO_FILL_IN, *(name for name in _WHERE_KNOWN if name in present)]
    cells = [[_cell(name, row[name], folder) if name in row else "" for name in header] for row in rows]
    return [header, *cells]


def _workbook(rows: list[dict[str, str]], folder: Path) -> bytes:
    from myocohort.inputs.table.workbook import text_workbook

    return text_workbook(_grid(rows, folder))


def _csv(rows: list[dict[str, str]], folder: Path) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_grid(_with_copies(rows), folder))
    # Without a byte-order mark, Excel shows accents wrongly and saves them so.
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig", "replace")


def _cell(column: str, value: str, folder: Path) -> str:
    if column not in PATHS:
        return f"'{value}" if value.startswith(tuple("=+-@")) else value
    path = os.path.relpath(value, folder)
    # A spreadsheet would turn the folder 007 into 7, and run one called =1+1.
    return path if path[0].isalpha() or path.startswith("../") else f"./{path}"


def _study_lines(model: type[Settings], table: str) -> Iterator[str]:
    yield "# Every setting is shown with its default. To change one, remove the # before it."
    yield f'subjects = "{table}"'
    yield from _settings_lines(model)


def _settings_lines(model: type[BaseModel]) -> Iterator[str]:
    for key, field in model.model_fields.items():
        if field.is_required():
            continue
        default = field.get_default(call_default_factory=True)
        yield ""
        if isinstance(default, RootModel):
            yield f"## [{key}.NAME]: {type(default).__doc__}"
            continue
        if isinstance(default, BaseModel) and issubclass(model, Settings):
            yield f"[{key}]"
            yield from _settings_lines(type(default))
            continue
        yield from textwrap.wrap(field.description or "", 100, initial_indent="## ", subsequent_indent="## ")
        value = to_jsonable_python(default)
        yield f"# {key} =" + ("" if value is None else f" {_toml(value)}")


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{{', '.join(pairs)}}}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)
