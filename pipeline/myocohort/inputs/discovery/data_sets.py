"""What the public data sets ACDC, M&Ms and M&Ms-2 say of their subjects, beside the images."""

import csv
import io
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from myocohort.inputs.limits import MOST_TABLE_BYTES
from myocohort.inputs.text_files import as_text, read_document

_COLUMNS = {
    **dict.fromkeys(["group", "pathology", "disease"], "group"),
    "centre": "site",
    **{name: name for name in ("age", "sex", "height", "weight")},
    **{end: f"lv_{end}_frame" for end in ("ed", "es")},
}
_CODES = ("external code", "subject_code")


class DataSets:
    """Their lists are looked for from an image's folder up to `root`, and each is read once."""

    def __init__(self, root: Path) -> None:
        self._root, self._listed = root, cache(_listed)

    def cells(self, cine: Path, name: str) -> dict[str, str]:
        """For the subject whose files are called `name`. Frames count from zero."""
        if (info := cine.parent / "Info.cfg").is_file():
            lines = (line.partition(":") for line in _text(info).splitlines())
            return _as_cells({key: value for key, _, value in lines}, first_frame=1)
        for folder in (each for each in cine.parents if each.is_relative_to(self._root)):
            if row := self._listed(folder).get(name.lstrip("0")):
                return _as_cells(row, first_frame=0)
        return {}


def _listed(folder: Path) -> dict[str, dict[str, str]]:
    """The rows of M&Ms' table by code. That of M&Ms-2 leaves out the zeros of its folders' names."""
    found: dict[str, dict[str, str]] = {}
    for path in sorted(folder.glob("[!.]*.csv")):
        with path.open("rb") as file:
            heading = file.readline(1000).lower()
        if any(code.encode() in heading for code in _CODES):
            for row in csv.DictReader(io.StringIO(_text(path), ""), restkey="", restval=""):
                codes = [value for key, value in row.items() if key.strip().lower() in _CODES]
                found |= {code.strip().lstrip("0"): row for code in codes if code.strip()}
    return found


def _text(path: Path) -> str:
    return as_text(read_document(str(path), MOST_TABLE_BYTES), str(path))


def _as_cells(stated: Mapping[str, str], first_frame: int) -> dict[str, str]:
    known = ((_COLUMNS.get(key.strip().lower()), value) for key, value in stated.items())
    cells = {column: value.strip() for column, value in known if column and value.strip()}
    frames = {column: cells.pop(column, "") for column in ("lv_ed_frame", "lv_es_frame")}
    # M&Ms gives 0 for both frames of a subject without labels.
    if all(map(str.isdecimal, frames.values())) and len(set(frames.values())) == 2:
        cells |= {column: str(int(text) - first_frame) for column, text in frames.items()}
    return cells
