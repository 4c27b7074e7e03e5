"""A first subjects table and study file, for the user to fill in."""

import csv
import io
import json
import os
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

from myocohort.errors import InputError
from myocohort.inputs.discovery.subjects import discover
from myocohort.inputs.study import Settings
from myocohort.inputs.table.columns import CINE_EXTRAS, INPUTS, PATHS
from myocohort.inputs.table.name_copies import NAME_COPY, copy_of

_TO_FILL_IN = ("subject", "site", "group", "age", "sex", "bsa")
_WHERE_KNOWN = ("height", "weight", "folder", *PATHS, "lv_ed_frame", "lv_es_frame", "units", NAME_COPY)


class StartedStudy(TypedDict):
    """The two files, the number of subjects and of those with each input, and what the user should know."""

    study: str
    table: str
    subjects: int
    inputs: dict[str, int]
    notes: list[str]


def start_study(
    exports: Path,
    out: Path,
    unnamed_surface: str,
    model: type[Settings],
    *,
    demographics: bool = False,
    workbook: bool = False,
) -> StartedStudy:
    """Write `study.toml` and `subjects.csv`, or else `subjects.xlsx`, in `out`, unless either is there."""
    if not exports.is_dir():
        raise InputError(f"{exports} is not a folder.", "Name the folder that holds the exports.")
    table, study = out / ("subjects.xlsx" if workbook else "subjects.csv"), out / "study.toml"
    if taken := [str(path) for path in (table, study) if os.path.lexists(path)]:
        raise InputError(
            f"There is already a {' and a '.join(taken)}, and nothing is overwritten.",
            "Name another folder with --out.",
        )
    found = discover(exports.resolve(), unnamed_surface, demographics)
    if not found.rows:
        raise InputError(
            " ".join([f"No sequence of meshes and no cine was found in {exports}.", *found.notes[:3]]),
            "A sequence is a file for each frame, such as rv_00.vtk, rv_01.vtk, and so on. A cine is a "
            "folder of DICOM, or an image with its labels, such as p1_4d.nii.gz and p1_seg.nii.gz.",
        )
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
    counts = {column: sum(column in row for row in found.rows) for column in (*INPUTS, *CINE_EXTRAS)}
    return {
        "study": str(study),
        "table": str(table),
        "subjects": len(found.rows),
        "inputs": {column: count for column, count in counts.items() if count},
        "notes": found.notes,
    }


def _grid(rows: list[dict[str, str]], folder: Path) -> list[list[str]]:
    """With its header. A cine needs `labels`, and meshes may need `units`, so those are to be filled in."""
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
    rows = [row | {NAME_COPY: copy} if (copy := copy_of(row["subject"])) else row for row in rows]
    csv.writer(text, lineterminator="\n").writerows(_grid(rows, folder))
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
