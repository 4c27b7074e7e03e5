"""The report's section on outcomes, and its sentences for a manuscript."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.outcomes.figures import forest, numbers_at_risk, roc_figure, survival_figure
from myocohort.analyses.outcomes.findings import finding
from myocohort.analyses.outcomes.stored_outcomes import StoredOutcome, outcomes_of
from myocohort.analyses.rv.heart import RightHeart
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text
from myocohort.outputs.figures.colours import Scale
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import BullsEye
from myocohort.outputs.references import GRAMBSCH, HOLM
from myocohort.outputs.results import Results
from myocohort.statistics.comparison import TESTED

_MOST_DRAWN = 4
_MODELS = {"linear": "linear regression", "logistic": "logistic regression", "cox": "Cox regression"}
_CHECKS = {
    "linear": {},
    "logistic": {"auc": "AUC", "baseline_auc": "AUC without it"},
    "cox": {"hazards_p": "Steady over time, p"},
}
_FEW_EVENTS = 20


def section(results: Results) -> Section:
    blocks: list[Block] = [
        Text(
            "Each measure has a model of its own, and each estimate is for a value that is one SD "
            "higher; for "
            "a negative strain, that is less shortening. P-values are corrected for all measures of an "
            f"outcome, and a finding has a corrected p of at most {results['outcomes'].attrs['alpha']:g}. "
            "Intervals are not corrected. A link is no proof of a cause."
        )
    ]
    for outcome in outcomes_of(results):
        blocks.append(finding(outcome))
        shown = _blocks(results, outcome) if outcome.tested else ()
        blocks += [each for each in shown if outcome.position < _MOST_DRAWN or not isinstance(each, Figure)]
    return Section("outcomes", "Outcomes", blocks)


def methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    tested = [each for each in outcomes_of(results) if each.tested]
    for each in tested:
        how = {
            "linear": ", with heteroscedasticity-consistent (HC3) standard errors",
            "logistic": "; ROC curves are of a linear discriminant, cross-validated within sites",
            "cox": ", with a baseline hazard for each site and Efron's treatment of ties",
        }[each.model]
        model = f"{_MODELS[each.model]}, {each.text('adjustment')}{how}"
        yield f"Each measure was related to {each.name} by {model}."
        if each.model == "cox":
            yield f"Proportional hazards were checked by Schoenfeld residuals {cite(GRAMBSCH)}."
    if tested:
        yield f"P-values were corrected for the measures of each outcome by Holm's method {cite(HOLM)}."


def _blocks(results: Results, outcome: StoredOutcome) -> Iterator[Block]:
    yield forest(outcome, outcome.tested, "outcome-forest")
    yield _table(outcome)
    yield from _cautions(outcome)
    yield _definitions(outcome)
    if outcome.model == "cox":
        yield survival_figure(outcome, outcome.shown, "outcome-survival")
        yield numbers_at_risk(outcome)
    elif outcome.model == "logistic":
        yield roc_figure(outcome)
    yield from _maps(results, outcome)


def _table(outcome: StoredOutcome) -> Table:
    model, alpha, rows = outcome.model, outcome.group.attrs["alpha"], []
    counts, checks = {"n": "n"} if model == "linear" else {"n": "n", "events": "Events"}, _CHECKS[model]
    numbers = np.column_stack([outcome(name) for name in ("estimate", "low", "high", "p", "corrected_p")])
    as_text = words.p_value if model == "cox" else partial(words.number, digits=2)
    for at in outcome.tested:
        measure = outcome.measure(at)
        rows.append(
            [
                measure.heading,
                *(f"{outcome(name)[at]:,.0f}" for name in counts),
                words.number(outcome("sd")[at], measure.digits),
                *wording.cells_of_test(numbers[at], outcome.digits, alpha),
                *(as_text(outcome(name)[at]) for name in checks),
            ]
        )
    header = ["Measure", *counts.values(), "SD", f"{outcome.per_sd} (95 % interval)"]
    header += [*wording.TEST, *checks.values()]
    column, adjustment = outcome.text("column"), outcome.text("adjustment")
    note = f"{words.capital(_MODELS[model])} of the column {column}, {adjustment}."
    if event := outcome.text("event"):
        note += f" The event is the value {event}."
    if incomplete := int(outcome("incomplete")):
        note += f" It leaves out {words.counted(incomplete, 'subject')} with an empty cell."
    title = f"Measures against {outcome.name}"
    return wording.table_of_tests(f"outcome-table{outcome.suffix}", title, header, rows, note, 1)


def _cautions(outcome: StoredOutcome) -> Iterator[Text]:
    verdicts = enumerate(outcome("verdict").tolist())
    lacking = {outcome.measure(at).label: each for at, each in verdicts if each not in ("", TESTED)}
    yield from wording.untested("No model for", lacking)
    if (events := outcome("events")[outcome.tested].max()) < _FEW_EVENTS:
        yield Text(f"With {events:.0f} events, ratios tend to come out too far from 1.", "caution")
    if changing := [outcome.measure(at).label for at in outcome.found if outcome("hazards_p")[at] <= 0.05]:
        yield Text(
            f"For {words.some_of(changing, 4)}, the hazard ratio seems to change over time. Read it as an "
            "average over the follow-up, and look at the curves.",
            "caution",
        )


def _definitions(outcome: StoredOutcome) -> Table:
    alpha, rows = outcome.group.attrs["alpha"], []
    for at in (at for at in outcome.tested if outcome.definitions_with_finding(at) is not None):
        numbers = [
            outcome(f"{name}_by_definition")[at] for name in ("estimate", "low", "high", "corrected_p")
        ]
        for name, *estimate, p in zip(outcome.group.labels("definition"), *numbers, strict=True):
            cells = wording.with_interval(estimate, outcome.digits), *wording.p_and_verdict(p, alpha)
            rows.append([outcome.measure(at).label, words.spaced(name), *cells])
    header = ["Measure", "Definition", f"{outcome.per_sd} (95 % interval)", *wording.VERDICT]
    title = f"{words.capital(outcome.name)} under each definition of strain"
    return wording.table_of_tests(f"outcome-definitions{outcome.suffix}", title, header, rows, "", 2)


def _maps(results: Results, outcome: StoredOutcome) -> Iterator[Figure]:
    group, scale = outcome.group, partial(Scale.centred, "Partial correlation")
    meaning = (
        f"Where it is positive, a higher strain value goes with more {outcome.name}; for a negative "
        "strain, that is less shortening."
    )
    if "point_correlation" in group and np.isfinite(values := outcome("point_correlation")[:, 0]).any():
        heart, panels = RightHeart.of(results["rv"]), []
        for kind, own, found in zip(group.labels("strain"), values, outcome.found_at("point"), strict=True):
            panels += heart.both_sides(words.capital(kind.removesuffix("_engineering")), own)
            panels += heart.both_sides("Findings only", np.where(found, own, np.nan))
        caption = f"{meaning} Findings are the points that hold under every definition."
        title = f"Right-ventricular strain against {outcome.name}"
        yield Figure(f"outcome-rv{outcome.suffix}", title, caption, panels, 4, scale(values))
    if "segment_correlation" in group and np.isfinite(values := outcome("segment_correlation")).any():
        eyes = [
            BullsEye(direction.capitalize(), own, 2, found)
            for direction, own, found in zip(
                group.labels("direction"), values, outcome.found_at("segment"), strict=True
            )
            if np.isfinite(own).any()
        ]
        title = f"Left-ventricular strain against {outcome.name}"
        caption = f"{meaning} An asterisk marks a finding."
        yield Figure(f"outcome-lv{outcome.suffix}", title, caption, eyes, 3, scale(values))
