"""A finished store, as the report, the figures and the exports read it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import numpy as np
import pandas as pd
from pydantic import BaseModel

from myocohort import location
from myocohort.arrays import BoolArray, IntArray, Json
from myocohort.errors import InputError
from myocohort.inputs.study import Study, TableKind
from myocohort.outputs.blocks import Section, Table, Text
from myocohort.outputs.new_files import path_part
from myocohort.outputs.privacy import without_paths
from myocohort.outputs.stored import Stored
from myocohort.outputs.tidy import Tidy
from myocohort.store import groups, root
from myocohort.store.claim import is_claimed
from myocohort.store.declaration import Group
from myocohort.store.ownership import require_same_study
from myocohort.store.runs import RunRecord, latest_record

_MOST_GROUPS_DESCRIBED = 6
_LONGEST_NAME = 60

_Reader = TypeVar("_Reader", bound=Callable[..., object])


@dataclass(frozen=True)
class Members:
    """Subjects that are described together, by their rows in the table. `colour` is the same throughout."""

    name: str
    rows: IntArray
    colour: int

    @property
    def label(self) -> str:
        return f"{self.name} (n = {len(self.rows):,})"


Job = Callable[[], object]


@dataclass(frozen=True)
class ExportPart:
    """A folder of the export. `jobs` is given its path, and the rows that the user named, if any.

    It writes what is quick, and leaves the rest to the jobs that it gives, which may run in other processes.
    """

    jobs: Callable[["Results", Path, IntArray | None], Iterable[Job]]
    by_default: bool = True


def nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """How one analysis is shown. Its functions are called only if the store has one of its `groups`.

    `name` is that under which it sets subjects aside, and `title` its name in a sentence. `settings` are its
    tables of the study file. `findings` are the sentences of the front page and the terminal, the most
    important first, and `front_tables` stand below them. The `role` says what those sentences do: they tell
    who is in the `cohort`, `answer` a question, `support` the answers, `describe` what a front table shows,
    or report a `check`. With `section_has_tasks`, its `section` is begun before the others.
    `methods` gives sentences for a manuscript, with a function that turns references into their numbers.
    `tables`, `subject_columns` and `parts` are for the export; `pictures` writes files beside its figures.
    `series` writes one row of the table for ParaView, or without a row the mean; `has_series` says who has
    one. `analysed` says who entered it, out of those in the analysis `source`, if it has one.
    """

    name: str
    title: str
    groups: Sequence[Group]
    settings: Mapping[str, type[BaseModel]] = field(default_factory=dict)
    findings: Callable[["Results"], Iterable[Text]] = nothing
    role: Literal["cohort", "answer", "support", "describe", "check"] = "answer"
    front_tables: Callable[["Results"], Iterable[Table]] = nothing
    section: Callable[["Results"], Section | None] | None = None
    section_has_tasks: bool = False
    methods: Callable[["Results", Callable[..., str]], Iterable[str]] = nothing
    tables: Callable[["Results"], Iterable[tuple[str, Tidy]]] = nothing
    subject_columns: Callable[["Results", Tidy], object] = nothing
    pictures: Callable[["Results", Path], object] = nothing
    parts: Mapping[str, ExportPart] = field(default_factory=dict)
    series: Callable[["Results", int | None, Path], object] = nothing
    has_series: Callable[["Results"], BoolArray] | None = None
    analysed: Callable[["Results"], BoolArray] | None = None
    source: str | None = None


class Results:
    """The groups of a store, and the record of the run that finished them, without the names of files.

    `for_each` is for reading much of a store, or making pictures. A run that has workers gives them that
    work during one call of its own `side_by_side`, which goes on with one item while another waits for them.
    """

    def __init__(self, store: str, record: RunRecord, analyses: Sequence[Presentation]) -> None:
        self.store, self.record, self.analyses = store, without_paths(record), analyses
        self._declared = {group.name: group for each in analyses for group in each.groups}
        self._opened: dict[str, Stored | None] = {}
        self.remembered: dict[object, object] = {}
        self.for_each: Callable[..., list[Any]] = _one_by_one
        self.side_by_side: Callable[..., Iterable[Any]] = map

    def get(self, name: str) -> Stored | None:
        """None where the study has no such results."""
        if name not in self._opened:
            declared = self._declared[name]
            self._opened[name] = Stored(self.store, declared) if self.has(name) else None
        return self._opened[name]

    def has(self, name: str) -> bool:
        """A run of only some stages leaves the other groups as they are, perhaps out of date."""
        return name in self.record["stages"] and groups.is_complete(self.store, name)

    def __getitem__(self, name: str) -> Stored:
        if (found := self.get(name)) is None:
            raise KeyError(name)
        return found

    def stated(self, table: str) -> Mapping[str, Json]:
        """A table of the study file, as it was run."""
        found = self.record["settings"].get(table)
        return found if isinstance(found, Mapping) else {}

    def settings_of(self, kind: type[TableKind]) -> TableKind:
        """With defaults for what the record lacks. They are not checked, so that any run can be read."""
        (table,) = (name for each in self.analyses for name, own in each.settings.items() if own is kind)
        return kind.model_construct(None, **self.stated(table))

    @cached_property
    def shown(self) -> list[Presentation]:
        """The analyses that have results."""
        return [each for each in self.analyses if any(self.get(group.name) for group in each.groups)]

    @cached_property
    def findings(self) -> dict[str, list[Text]]:
        """By the name of each analysis that has any."""
        return {each.name: said for each in self.shown if (said := list(each.findings(self)))}

    def title_of(self, analysis: str) -> str:
        return next((each.title for each in self.analyses if each.name == analysis), analysis)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The subjects table's own columns. `counted` is as in `Subject`: each person once."""
        names = ("subject", "site", "group", "sex", "age", "bsa", "excluded", "repeat_of")
        table = pd.DataFrame({name: self["subjects"].labels(name) for name in names})
        for name, absent in (("participant", ""), ("visit", ""), ("later_visit", False)):
            table[name] = self["subjects"].labels(name) or absent
        return table.assign(counted=~table["excluded"] & (table["repeat_of"] == "") & ~table["later_visit"])

    @property
    def counted(self) -> BoolArray:
        return self.table["counted"].to_numpy()

    @cached_property
    def simulated(self) -> int:
        """How many rows the column `origin` calls simulated."""
        subjects = self["subjects"]
        if "origin" not in subjects.labels("text_column"):
            return 0
        return int((subjects("text", text_column="origin") == "simulated").sum())

    @cached_property
    def reference(self) -> str | None:
        """The group that the others were compared with, if any analysis compared them."""
        finished = filter(None, map(self.get, self._declared))
        named = [each.attrs.get("reference") for each in finished]
        return next((name for name in named if name and (self.table["group"] == name).any()), None)

    @cached_property
    def pooled(self) -> BoolArray:
        """Who is known only by what their site shared, and so has no mesh and no image here."""
        return pool("share") != "" if (pool := self.get("pool")) else np.zeros(len(self.table), bool)

    def names(self, rows: IntArray) -> list[str]:
        return self.table["subject"].iloc[rows].tolist()

    def file_name(self, row: int) -> str:
        """The row's number keeps names apart that differ only by case, or past the length that is kept."""
        count, name = len(self.table), self.table["subject"][row]
        return f"{row + 1:0{len(str(count))}d}_{path_part(name)[:_LONGEST_NAME]}"

    def split(self, column: str, among: BoolArray) -> list[Members]:
        """By `group`, with the reference first, or by `site`."""
        cells = self.table[column].to_numpy(object)
        places, order = pd.factorize(np.where(cells == "", f"(no {column})", cells), sort=True)
        parts = [Members(name, np.flatnonzero(among & (places == at)), at) for at, name in enumerate(order)]
        if column == "group":
            parts.sort(key=lambda part: part.name != self.reference)
        return [part for part in parts if len(part.rows)]

    def by_group(self, among: BoolArray) -> list[Members]:
        """Group beside group. Where there are too many to tell apart, the reference beside all the others."""
        count = self.table["group"].nunique()
        if 1 < count <= _MOST_GROUPS_DESCRIBED:
            return self.split("group", among)
        parts = {"All": among}
        if count > 1 and self.reference:
            own = (self.table["group"] == self.reference).to_numpy()
            parts = {self.reference: among & own, "other groups": among & ~own}
        found = [Members(name, np.flatnonzero(rows), at) for at, (name, rows) in enumerate(parts.items())]
        return [each for each in found if len(each.rows)]


def read_once(function: _Reader) -> _Reader:
    """For a function of the `Results` and of keys, whose value many need and nobody changes."""

    @wraps(function)
    def remembering(results: Results, *keys: Hashable) -> object:
        if (key := (function, *keys)) not in results.remembered:
            results.remembered[key] = function(results, *keys)
        return results.remembered[key]

    return cast(_Reader, remembering)


def _one_by_one(
    label: str, function: Callable[..., Any], items: Sequence[Any], *given: object, size: int = 1
) -> list[Any]:
    return [function(item, *given) for item in items]


def spread_over(rows: IntArray, most: int) -> IntArray:
    """At most so many of the rows, at even steps."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]


@contextmanager
def reading(store: str, analyses: Sequence[Presentation], study: Study | None = None) -> Iterator[Results]:
    """The results of the latest run, which must have finished. Nothing is written, so nothing is locked.

    With `study`, they must be of its table and its settings as they are now.

    A run leaves its record before it changes anything. If there is a new one at the end of the block, what
    was read may be half old and half new, and is refused then: publish it only after the block.
    """
    with location.reaching(store):
        record = finished_record(store)
        if study:
            require_same_study(study, record)
        try:
            yield Results(store, record, analyses)
        except Exception:
            require_same_run(store, record)
            raise
        require_same_run(store, record)


def finished_record(store: str) -> RunRecord:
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


def require_same_run(store: str, record: RunRecord) -> None:
    if not (latest := latest_record(store)) or latest["run"] != record["run"]:
        raise InputError(
            f"A run began to write {store} while it was being read.", "Try again after it.", "store in use"
        )
