"""The stored effects, one question at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from myocohort.analyses.inference.testing import PRIMARY, Effects
from myocohort.analyses.inference.variables import COLUMNS, EFFECTS, YES_OR_NO
from myocohort.cohort.design import table_of
from myocohort.cohort.question import Kind, Question, Term, Topic
from myocohort.inputs.table.numbers import number
from myocohort.measures.registry import MEASURES, leading
from myocohort.outputs import words
from myocohort.outputs.results import Results, read_once
from myocohort.statistics.effects import NO_VALUES, TESTED

MOST_NAMED = 3
"""So many measures stand in a finding's sentence."""


@read_once
def effects_of(results: Results) -> Effects:
    """Every row. A finding is True, False or missing, and so is a count."""
    stored = results.get(EFFECTS.name)
    table = pd.DataFrame({name: stored.labels(name) if stored else [] for name in COLUMNS})
    counts = {name: "Int64" for name, each in COLUMNS.items() if each.exported == "whole"}
    return table.astype(counts | dict.fromkeys(YES_OR_NO, "boolean"))


@dataclass(frozen=True, eq=False)
class Answer:
    """The effects of one question in the whole study, in `rows`, and at each site alone, in `by_site`.

    `position` counts the answers of its topic.
    """

    results: Results
    question: Question
    position: int
    rows: Effects
    by_site: Effects
    _kinds: dict[Kind, Effects] = field(default_factory=dict, init=False)

    @property
    def alpha(self) -> float:
        return float(self.results[EFFECTS.name].attrs["alpha"])

    def name(self, part: str) -> str:
        """Of one of its tables or figures."""
        return f"{self.question.topic}-{part}" + (f"-{self.position + 1}" if self.position else "")

    def of(self, kind: Kind) -> Effects:
        """The tests that were made of one kind, under the first definition of strain, with more columns.

        `found` is the finding, `definitions` how many the test was made under, and `holding` under how many
        of those it is a finding.
        """
        if kind not in self._kinds:
            rows = self.rows[(self.rows["kind"] == kind) & (self.rows["verdict"] == TESTED)]
            rows = rows.assign(found=rows["finding"].astype(bool))
            alike = rows.groupby(["feature", "place", "phase"], dropna=False)["found"]
            rows = rows.assign(definitions=alike.transform("size"), holding=alike.transform("sum"))
            self._kinds[kind] = rows.drop_duplicates(["feature", "place", "phase"])
        return self._kinds[kind].copy(deep=False)

    @cached_property
    def measures(self) -> Effects:
        """The most important first: findings, primary measures, main ones, and then by the clearest effect.

        A measure that `yields` to a better one of the same thing, as endocardial to mid-wall strain, is last.
        """
        rows = self.of("measure")
        primary, names = rows["family"] == PRIMARY, rows["feature"].tolist()
        rows = rows.assign(yields=~rows["feature"].isin(leading(names)) & ~primary)
        main = rows["feature"].isin([name for name in names if MEASURES[name].main])
        order = rows["p"], ~main, ~primary, rows["yields"], ~rows["found"]
        return rows.iloc[np.lexsort([each.to_numpy(float) for each in order])]

    @property
    def named(self) -> Effects:
        """The findings in measures that its sentence names."""
        found = self.measures[self.measures["found"]]
        return (found if found["yields"].all() else found[~found["yields"]])[:MOST_NAMED]

    @property
    def disputed(self) -> Effects:
        """The findings in measures on which the sites disagree.

        The bar is Bonferroni's for these findings, but at most that for five, as they are much alike.
        """
        found = self.measures[self.measures["found"]]
        return found[found["heterogeneity_p"] * min(len(found), 5) <= self.alpha]

    @property
    def obstacle(self) -> str:
        """Why nothing was tested; empty if anything was."""
        reasons = Counter(self.rows["verdict"][self.rows["verdict"] != NO_VALUES])
        return "" if TESTED in reasons else reasons.most_common(1)[0][0] if reasons else NO_VALUES

    @property
    def is_ratio(self) -> bool:
        return self.question.model in ("logistic", "cox")

    @property
    def what(self) -> str:
        """The outcome, or the column of a slope, in a sentence."""
        question = self.question
        return words.response(question.name if question.topic == "outcomes" else question.tested.column)

    @cached_property
    def step(self) -> float:
        """The change for which a slope is shown: for age a decade or a year, else about its SD."""
        term = self.question.tested
        if not self.question.method.startswith("slope") or term.value:
            return 1
        if term.column == "age":
            return 1 if self.question.model == "paired" else 10
        return float(f"{table_of(self.results['subjects'].dataset)[term.column].std():.1g}")

    @property
    def per(self) -> str:
        """A slope's `step` in words."""
        if value := self.question.tested.value:
            return f"where {self.what} is {value}"
        if self.question.tested.column == "age":
            return f"with each {'decade' if self.step == 10 else 'year'} of age"
        unit = words.response_unit(self.question.tested.column)
        return f"with each {self.step:g} {unit} more of {self.what}".replace(" units of the table", "")

    @property
    def title(self) -> str:
        question, term = self.question, self.question.tested
        whom = f" in {question.among}" if question.among else ""
        if question.method == "change":
            return f"{visit_name(question.visit)} against {visit_name(term.reference)}{whom}"
        if question.method == "difference":
            when = f", change at {visit_name(question.visit)}" if question.visit else ""
            return f"{term.value} against {term.reference}{when}"
        return f"against {self.what}{' within persons' if question.model == 'paired' else ''}{whom}"


@read_once
def answers(results: Results, topic: Topic) -> Sequence[Answer]:
    """In the order of asking. Questions that differ only in their features have one answer."""
    stored, table, found = results.get(EFFECTS.name), effects_of(results), dict[tuple[str, ...], Answer]()
    table = table[table["topic"] == topic]
    for asked in stored.attrs["questions"] if stored else ():
        question = Question(**asked | {"tested": Term(**asked["tested"])})
        if question.topic == topic and (key := tuple(question.key.values())) not in found:
            rows = table[table[list(question.key)].eq(list(key)).all(axis=1)]
            whole = rows["site"] == ""
            found[key] = Answer(results, question, len(found), rows[whole], rows[~whole])
    return list(found.values())


@read_once
def measure_findings(results: Results) -> Effects:
    """The measures in which groups differ, and whether a sentence on the front page has `named` each."""
    found = [
        each.measures.assign(named=each.measures.index.isin(each.named.index)).query("found")
        for each in answers(results, "groups")
    ]
    return pd.concat(found) if found else effects_of(results)[:0].assign(named=False)


def visit_name(label: str) -> str:
    return label if number(label) is None else f"visit {label}"
