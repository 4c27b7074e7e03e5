"""Who counts in a question and what it is adjusted for. Whoever does not count is accounted for in a note."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from myocohort.arrays import FloatArray, IntArray
from myocohort.cohort.columns import as_text
from myocohort.cohort.question import Question, Term
from myocohort.outputs import words
from myocohort.statistics.effects import Sample

NO_GROUP = "(no group)"
# The spaces keep these apart from the user's columns.
COUNTED, VISIT = "is counted", "scheduled visit"
TRACKED_SIZES = ["tracked cavity", "tracked wall"]

NOT_ADJUSTED = "not adjusted for"

_MOST_LACKING = 0.2


def table_of(subjects: xr.Dataset) -> pd.DataFrame:
    """The store's group `subjects` with a column for each of the table's, and NaN in the empty cells."""
    columns = {str(name): each.values for name, each in subjects.items() if each.dims == ("subject",)}
    counted = ~columns["excluded"] & (columns["repeat_of"] == "") & ~columns.get("later_visit", np.False_)
    visits = columns.pop("scheduled_visit", "")
    for variable, dim in (("number", "numeric_column"), ("text", "text_column")):
        if variable in subjects:
            columns |= zip(subjects[dim].values.tolist(), subjects[variable].values.T, strict=True)
    plain = {name: np.array(each.tolist()) for name, each in columns.items()}
    table = pd.DataFrame({"participant": "", **plain, COUNTED: counted, VISIT: np.asarray(visits).tolist()})
    return table.mask(table.isin([""]))


def in_drawing_order(subjects: xr.Dataset, measures: xr.Dataset) -> xr.Dataset:
    """By their end-diastolic volumes, as they enter folds and permutations.

    So no result depends on the table's order, or on names, which a pooled study knows only as codes.
    """
    right, left = (np.nan_to_num(measures[name].values) for name in ("rv_edv", "lv_edv"))
    return subjects.load().isel(subject=np.lexsort((subjects["subject"].values.tolist(), left, right)))


def encoded(table: pd.DataFrame, columns: Sequence[str]) -> FloatArray:
    """(subject, k): numbers as they are, and a column of 1 and 0 for each value of a text."""
    return pd.get_dummies(table[list(columns)]).to_numpy(float) if columns else np.empty((len(table), 0))


def is_value(column: pd.Series, values: Sequence[str]) -> FloatArray:
    """1 where a cell is one of the values as a study file spells them, 0 where not, and NaN where empty."""
    return column.map(lambda cell: as_text(cell) in values, na_action="ignore").to_numpy(float)


@dataclass(frozen=True)
class ModelDesign:
    """`rows` are the places in the table of the model's scans, and `first` those of each one's first visit.

    `site` has their sites' names, and `draws` their places among all who count. `asked` is how many people
    the question is about, and `kept` how many of them the table leaves in it. `notes` tell of the others.
    """

    rows: IntArray
    first: IntArray
    draws: IntArray
    site: np.ndarray
    sample: Sample
    adjusted_for: list[str]
    asked: int
    kept: int
    notes: list[str]

    @classmethod
    def of(cls, table: pd.DataFrame, question: Question) -> "ModelDesign":
        term, notes = question.tested, list[str]()
        people = table[table[COUNTED]].assign(**{"drawn as": np.arange(table[COUNTED].sum())})
        if question.among:
            people = people[people["group"].fillna(NO_GROUP) == question.among]
        if question.method == "difference":
            people = people[is_value(people[term.column], [term.value, term.reference]) == 1]
        asked, scans = len(people), people
        if question.model == "paired" or question.visit:
            people, scans = _visits(table, people, question, notes)
        adjusted = [name for name in question.adjust_for if name != "site"]
        if_known = [n for n in question.adjust_if_known if n not in adjusted and table[n].notna().any()]
        adjusted += known_enough(people, if_known, notes)
        needed = [] if question.method == "change" else [term.column, term.time, *adjusted]
        # Covariates are those of the first visit; a slope within persons is against each visit's own value.
        cells = scans if question.method == "slope within" else people
        complete = np.ones(len(cells), bool)
        for name in filter(None, needed):
            if lacking := people.index[lost := complete & cells[name].isna().to_numpy()].nunique():
                notes.append(f"{subjects_who(lacking, 'are')} left out for lack of {words.response(name)}")
                # A ratio is biased if those who are left out differ in their outcome.
                if question.method == "outcome" and term.value and name != term.column:
                    notes[-1] += f" ({_column(cells[lost], term).sum():,.0f} with the event)"
            complete &= cells[name].notna().to_numpy()
        people, scans, cells = people[complete], scans[complete], cells[complete]
        site = people["site"].fillna("").to_numpy(object)
        within = people.index if question.method == "slope within" else site
        sample = Sample(
            np.ones(len(cells)) if question.method == "change" else _column(cells, term),
            np.unique(within, return_inverse=True)[1],
            encoded(cells, adjusted),
            cells[term.time].to_numpy(float) if term.time else np.zeros(len(cells)),
            model="linear" if question.model == "paired" else question.model,
        )
        places = scans.index.to_numpy(), people.index.to_numpy(), people["drawn as"].to_numpy()
        return cls(*places, site, sample, adjusted, asked, people.index.nunique(), notes)

    def at(self, site: str) -> "ModelDesign":
        here = self.site == site
        parts = {name: getattr(self, name)[here] for name in ("rows", "first", "draws", "site", "sample")}
        return replace(self, **parts)


def subjects_who(count: int, verb: str) -> str:
    """Such as "1 subject has" and "2 subjects have"."""
    single = {"are": "is", "have": "has"}[verb]
    return f"{words.counted(count, 'subject')} {single if count == 1 else verb}"


def _column(cells: pd.DataFrame, term: Term) -> FloatArray:
    return is_value(cells[term.column], [term.value]) if term.value else cells[term.column].to_numpy(float)


def known_enough(people: pd.DataFrame, names: Sequence[str], notes: list[str]) -> list[str]:
    """The columns that four fifths of each `group` have. The `notes` gain a remark on each of the others."""
    known = []
    for name in names:
        lacking = people[name].isna().groupby(people["group"]).agg(["sum", "size", "mean"])
        if len(too_many := lacking[lacking["mean"] > _MOST_LACKING]):
            counts = (f"{n:,} of {size:,} in {group}" for group, n, size, _ in too_many.itertuples())
            notes.append(f"it is {NOT_ADJUSTED} {name}, which is missing for {words.listed(counts)}")
        else:
            known.append(name)
    return known


def _visits(
    table: pd.DataFrame, people: pd.DataFrame, question: Question, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables with a row for each scan that is used: the person's first visit, and the scan."""
    asked, people = len(people), people[people[VISIT].notna()]
    if question.baseline:
        people = people[people[VISIT] == question.baseline]
    scans = table[table[VISIT].notna() & table["participant"].isin(people["participant"])]
    returned = scans[~scans[COUNTED] & ((scans[VISIT] == question.visit) | (not question.visit))]
    scans = returned if question.visit else scans[scans["participant"].isin(returned["participant"])]
    if (seen := returned["participant"].nunique()) < asked:
        notes.append(f"of {asked:,} people, {seen:,} have {'both' if question.visit else 'several'} visits")
    people = people.iloc[pd.Index(people["participant"]).get_indexer(scans["participant"])]
    stayed = people["site"].fillna("").to_numpy() == scans["site"].fillna("").to_numpy()
    if moved := people.index[~stayed].nunique():
        notes.append(f"{subjects_who(moved, 'have')} a visit at another site, which is not compared")
    order = np.flatnonzero(stayed)[people.index[stayed].argsort(kind="stable")]
    return people.iloc[order], scans.iloc[order]
