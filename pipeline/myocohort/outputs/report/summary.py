"""What the front page and the terminal say: who was studied, what was found, and what limits it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Presentation, Results

# So much fits on three printed pages, with the tables.
_MOST_ANSWERS, _MOST_PICTURES, _MOST_CAVEATS = 11, 7, 6


@dataclass(frozen=True)
class Statement:
    """One of an analysis's findings. Its first of that kind has the `rank` zero."""

    analysis: Presentation
    text: Text
    rank: int


@dataclass(frozen=True)
class FrontPage:
    """What does not fit is in `more_answers` and `more_caveats`, which open on demand.

    Some of the `answers` have room for their words only, and are `unpictured`.
    """

    cohort: list[Text]
    answers: list[Statement]
    more_answers: list[Statement]
    caveats: list[Text]
    more_caveats: list[Text]
    checks: list[Text]
    unpictured: list[Text]


class Headline(TypedDict):
    """A line for the terminal. Where there is no room for all, the highest `priority` numbers give way."""

    text: str
    priority: int


def front_page(results: Results) -> FrontPage:
    answers = [*_statements(results, "answer"), *_statements(results, "support")]
    # Every question has two answers before anything supports them.
    shown = sorted(answers, key=lambda each: each.rank + (each.analysis.role == "support"))[:_MOST_ANSWERS]
    cautions = sorted(_statements(results, "caution"), key=lambda each: each.rank)
    caveats = list(dict.fromkeys(each.text for each in cautions))
    caveats += [
        Text(f"Left out, {results.title_of(each['analysis'])}: {each['reason']}", "caution")
        for each in results.record["left_out"]
    ]
    return FrontPage(
        [each.text for each in _statements(results, "cohort") if not each.rank],
        [each for each in answers if each in shown],
        [each for each in answers if each not in shown],
        caveats[:_MOST_CAVEATS],
        caveats[_MOST_CAVEATS:],
        [each.text for each in _statements(results, "cohort") if each.rank]
        + [each.text for each in _statements(results, "check")],
        [each.text for each in shown if each.text.picture][_MOST_PICTURES:],
    )


def headlines(results: Results) -> list[Headline]:
    """In the order of reading. Every question gets its first answer before any gets a second."""
    kinds = (
        (_statements(results, "cohort"), "", 0, 7),
        (_statements(results, "answer"), "- ", 1, 3),
        (_statements(results, "support"), "- ", 5, 6),
        (_statements(results, "describe"), "- ", 4, 4),
        (_statements(results, "caution"), "Caution: ", 2, 3),
        (_statements(results, "check"), "", 7, 7),
    )
    return [
        Headline(text=lead + (each.text.brief or each.text.text), priority=later if each.rank else first)
        for statements, lead, first, later in kinds
        for each in statements
    ]


def _statements(results: Results, role: str) -> Iterator[Statement]:
    """What the analyses of one role say. The cautions of all of them have the role "caution"."""
    for each in results.shown:
        findings = results.findings.get(each.name, ())
        said = [
            text
            for text in findings
            if role == ("caution" if text.kind == "caution" else "answer" if text.asked else each.role)
        ]
        yield from (Statement(each, text, rank) for rank, text in enumerate(said))


def simulated(results: Results) -> str:
    """What is said of simulated data, wherever it could be taken for real."""
    if results.simulated == len(results.table):
        return "Simulated data: no real person was measured."
    if results.simulated:
        return f"{results.simulated:,} of {words.counted(len(results.table), 'subject')} are simulated."
    return ""
