"""Telling an earlier export that nobody has edited, which a new one may replace, from the user's own work."""

import os
from collections.abc import Iterable
from pathlib import Path

from myocohort.errors import InputError
from myocohort.fingerprint import content_digest, fingerprint
from myocohort.store.layout import read_json, write_json

_MANIFEST = ".myocohort-export.json"
_LITTER = (".DS_Store", "Thumbs.db")


def require_replaceable(folder: Path, entries: Iterable[str]) -> None:
    """Each of these files or folders in `folder` is absent, or just as an export left it."""
    written = read_json(str(folder / _MANIFEST)) or {}
    for entry in entries:
        if os.path.lexists(path := folder / entry) and _digest(path) not in written.get(entry, ()):
            raise InputError(
                f"{path} exists already, and is not as an export left it. Nothing was written.",
                "Name another folder, or move that away.",
                "file exists",
            )


def move_into(folder: Path, draft: Path, entries: Iterable[str]) -> None:
    """Put the `draft`'s entries in place of any earlier ones, which go into the draft and end with it."""
    require_replaceable(folder, entries := list(entries))
    manifest = str(folder / _MANIFEST)
    before = read_json(manifest) or {}
    now = {entry: [_digest(draft / entry)] for entry in entries if (draft / entry).exists()}
    # A killed export leaves some of each, so both count until all are in place.
    write_json(manifest, before | {entry: now[entry] + before.get(entry, []) for entry in now})
    for entry in entries:
        if (folder / entry).exists():
            (folder / entry).rename(draft / f"earlier {entry}")
        if entry in now:
            (draft / entry).rename(folder / entry)
    write_json(manifest, {entry: before[entry] for entry in before if entry not in entries} | now)


def _digest(path: Path) -> str:
    if path.is_symlink() or not (path.is_dir() or path.is_file()):
        return "not a plain file"
    if path.is_file():
        return content_digest(path.read_bytes())
    return fingerprint({each.name: _digest(each) for each in path.iterdir() if each.name not in _LITTER})
