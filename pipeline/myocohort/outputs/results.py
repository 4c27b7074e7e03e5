"""A finished store, as the report, the figures and the exports read it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from myocohort import location
from myocohort.arrays import BoolArray, IntArray
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.store import groups, root
from myocohort.store.claim import is_claimed
from myocohort.store.runs import latest_record

_KEPT_BYTES = 16 * 2**20
_MOST_GROUPS_DESCRIBED = 6


class Stored:
    """One group. Calling it reads a part of a variable: `rv("strain_es", subject=[0, 4], measure="area")`.

    Text picks by label and whole numbers by position. Small variables are read once; large ones, only in
    the chunks that are asked for.
    """

    def __init__(self, store: str, name: str) -> None:
        groups.require_intact(store, name)
        self.name = name
        self.dataset = groups.open_unchecked(store, name, chunks=None)
        self.attrs = self.dataset.attrs

    def __contains__(self, name: str) -> bool:
        return name in self.dataset.variables

    def __call__(self, name: str, /, **picked: Any) -> NDArray[Any]:
        variable = self.dataset.variables[name]
        if variable.nbytes <= _KEPT_BYTES:
            variable.load()
        places = {
            dim: self.labels(dim).index(at) if isinstance(at, str) else at for dim, at in picked.items()
        }
        return np.asarray(variable.isel(places).values)

    def labels(self, name: str) -> list[Any]:
        return self.dataset.variables[name].values.tolist() if name in self else []


@dataclass(frozen=True)
class Members:
    """Subjects that are described together, by their rows in the table. `colour` is the same throughout."""

    name: str
    rows: IntArray
    colour: int

    @property
    def label(self) -> str:
        return f"{self.name} (n = {len(self.rows):,})"


class Results:
    """The groups of a store, and the record of the run that finished them."""

    def __init__(self, store: str, record: dict[str, Any]) -> None:
        self.store, self.record = store, record
        self.settings: dict[str, Any] = record["settings"]
        self._opened: dict[str, Stored | None] = {}

    def get(self, name: str) -> Stored | None:
        """None where the study has no such results."""
        if name not in self._opened:
            self._opened[name] = Stored(self.store, name) if groups.is_complete(self.store, name) else None
        return self._opened[name]

    def __getitem__(self, name: str) -> Stored:
        if (found := self.get(name)) is None:
            raise KeyError(name)
        return found

    @cached_property
    def table(self) -> pd.DataFrame:
        """The subjects table's own columns. `counted` leaves out excluded subjects and repeat readings."""
        names = ("subject", "site", "group", "sex", "age", "bsa", "excluded", "repeat_of")
        table = pd.DataFrame({name: self["subjects"].labels(name) for name in names})
        return table.assign(counted=~table["excluded"] & (table["repeat_of"] == ""))

    @cached_property
    def simulated(self) -> int:
        """How many rows the column `origin` calls simulated."""
        subjects = self["subjects"]
        if "origin" not in subjects.labels("text_column"):
            return 0
        return int((subjects("text", text_column="origin") == "simulated").sum())

    def names(self, rows: IntArray) -> list[str]:
        return self.table["subject"].iloc[rows].tolist()

    def split(self, column: str, among: BoolArray) -> list[Members]:
        """By `group` or by `site`."""
        cells = self.table[column].replace("", f"(no {column})")
        order = sorted(set(cells))
        parts = [Members(name, np.flatnonzero(among & (cells == name)), at) for at, name in enumerate(order)]
        return [part for part in parts if len(part.rows)]

    def by_group(self, among: BoolArray) -> list[Members]:
        """Group beside group, or everyone together where there are no groups, or too many to tell apart."""
        if 1 < self.table["group"].nunique() <= _MOST_GROUPS_DESCRIBED:
            return self.split("group", among)
        return [Members("All", np.flatnonzero(among), 0)] if among.any() else []


def spread_over(rows: IntArray, most: int) -> IntArray:
    """At most so many of the rows, at even steps."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]


@contextmanager
def reading(store: str, study: Study | None = None) -> Iterator[Results]:
    """The results of the latest run, which must have finished. Nothing is written, so nothing is locked.

    A run leaves its record before it changes anything. If there is a new one at the end of the block, what
    was read may be half old and half new, and is refused then: publish it only after the block.
    """
    with location.reaching(store):
        record = _finished(store)
        if study and (table := record["settings"]["subjects"]) != study.settings.subjects:
            raise InputError(
                f"{store} holds the results of the table {table}, not of {study.settings.subjects}.",
                "Run this study first. To keep both, give it a `store` of its own in its study file.",
                "another study's store",
            )
        try:
            yield Results(store, record)
        except Exception:
            _require_same(store, record)
            raise
        _require_same(store, record)


def _finished(store: str) -> dict[str, Any]:
    exists = root.exists(store)
    if exists and is_claimed(store):
        raise InputError(f"A run is writing {store}.", "Wait for it to end.", "store in use")
    record = latest_record(store) if exists else None
    if record is None:
        raise InputError(f"Nothing has been run into {store} yet.", "Run the study first.", "no results")
    if record["state"] != "finished":
        raise InputError(
            f"The latest run into {store} did not finish, so its results may be half old and half new.",
            "Run the study again: it resumes where it stopped.",
            "unfinished run",
        )
    return record


def _require_same(store: str, record: dict[str, Any]) -> None:
    if (latest_record(store) or {}).get("run") != record["run"]:
        raise InputError(
            f"A run began to write {store} while it was being read.", "Try again after it.", "store in use"
        )
