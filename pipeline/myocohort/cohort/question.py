"""A question is data: what is tested, in whom, and what it is adjusted for."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from myocohort.statistics.effects import Method

Kind: TypeAlias = Literal[
    "measure", "zone", "point", "segment", "phase", "disagreement", "disagreement point"
]
Topic: TypeAlias = Literal["groups", "outcomes", "visits", "slopes"]

FREE_OF_SIZE = ("%", "1/s", "ms", "degrees")
"""The units of what stays the same when a heart is enlarged."""


@dataclass(frozen=True)
class Term:
    """A column of the table. One of numbers needs no more.

    Otherwise `value` counts as 1, and `reference`, or without one every other value, as 0. An event may have
    a column with its `time`, and `competing` events.
    """

    column: str
    value: str = ""
    reference: str = ""
    time: str = ""
    competing: Sequence[str] = ()


@dataclass(frozen=True)
class Question:
    """Every question is answered within sites and routes of measurement, with each person counted once.

    The features are modelled by the `tested` term; for the `topic` outcomes, the term is modelled by each
    feature. With a `visit`, a feature is its change since the person's first visit, or since `baseline` if
    one is named. The model `paired` tests that change, or without a visit the slope within persons.

    Whoever lacks a column of `adjust_for` is left out. A column of `adjust_if_known` is dropped instead, if
    too many lack it. `among` restricts it to one group, `kinds` to some kinds of feature, and `measures` to
    some measures. Questions of one topic and name are corrected together, and their `primary` measures apart.
    With `also_at_equal_size`, a finding in the left ventricles of cines must hold when size is adjusted for.
    """

    name: str
    tested: Term
    adjust_for: Sequence[str] = ()
    model: Literal["linear", "logistic", "cox", "paired"] = "linear"
    _: KW_ONLY
    topic: Topic = "slopes"
    adjust_if_known: Sequence[str] = ()
    among: str = ""
    visit: str = ""
    baseline: str = ""
    kinds: Sequence[Kind] = ("measure", "zone", "segment")
    measures: Sequence[str] = ()
    also_at_equal_size: bool = False
    primary: Sequence[str] = ()

    @property
    def method(self) -> Method:
        """For its measures."""
        if self.model == "paired":
            return "change" if self.visit else "slope within"
        return "outcome" if self.topic == "outcomes" else "difference" if self.tested.reference else "slope"

    @property
    def key(self) -> dict[str, str]:
        """The columns that tell its rows of `effects` from those of other questions."""
        return {
            "topic": self.topic,
            "question": self.name,
            "group": self.tested.value if self.method == "difference" else self.among,
            "reference": self.tested.reference,
            "visit": self.visit,
        }
