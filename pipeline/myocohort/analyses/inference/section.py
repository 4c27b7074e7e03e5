"""A topic's section of the report, with the one table of any effects, and its sentences for a manuscript."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from myocohort.analyses.inference import curves, figures, sentences, wording
from myocohort.analyses.inference.answers import Answer
from myocohort.analyses.inference.testing import PRIMARY, Effects
from myocohort.analyses.inference.variables import EFFECTS
from myocohort.cohort.question import Kind
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.references import GRAMBSCH, HOLM, WESTFALL

_MOST_DRAWN, _MOST_BY_SITE, _FEW_EVENTS = 4, 6, 20
_TITLES = {"groups": "Group differences", "outcomes": "Outcomes", "visits": "Change between visits"}
_TABLES: dict[Kind, tuple[str, str]] = {
    "measure": ("measures-table", "Measures"),
    "zone": ("rv-table", "Right-ventricular strain by zone"),
    "segment": ("lv-table", "Findings in left-ventricular segments"),
    "disagreement": ("uncertainty", "Findings in the disagreement between strain maps"),
}


def section(answers: Sequence[Answer]) -> Section | None:
    if not answers:
        return None
    first, topic = answers[0], answers[0].question.topic
    blocks: list[Block] = [
        Text(
            f"A finding has a corrected p of at most {first.alpha:g}. P-values are corrected within each "
            f"family: {words.listed(f'the {name}' for name in _families(answers))}. Intervals are not "
            "corrected, so one can exclude zero where there is no finding. No finding does not prove that "
            "there is no effect, and a finding does not prove a cause."
        )
    ]
    blocks += [curves.attendance(answers)] if topic == "visits" else []
    for each in answers:
        blocks += [text for text in sentences.findings([each]) if text.kind != "caution"]
        blocks += sentences.limits(each)
        shown = () if each.obstacle else (*_of_measures(each), *_of_places(each))
        blocks += [block for block in shown if each.position < _MOST_DRAWN or not isinstance(block, Figure)]
    if len(answers) > _MOST_DRAWN:
        blocks.insert(1, Text(f"Only the first {_MOST_DRAWN} of these have figures."))
    title = _TITLES.get(topic) or f"Change with {words.listed(dict.fromkeys(each.what for each in answers))}"
    return Section(topic, title, blocks)


def _families(answers: Sequence[Answer]) -> list[str]:
    names = dict.fromkeys(name for each in answers for name in each.rows["family"].unique())
    return [f"other {name}" if name == "measures" and PRIMARY in names else name for name in names]


def _of_measures(answer: Answer) -> Iterator[Block]:
    if not len(measures := answer.measures):
        return
    in_order, model = (
        measures.sort_index().sort_values("family", ascending=False, kind="stable"),
        answer.question.model,
    )
    if answer.question.method == "change":
        yield curves.lines(answer, curves.shown(answer), "lines")
    elif answer.question.model != "paired":
        yield figures.measures(answer, in_order, "measures")
    yield table(answer, in_order, "measure")
    if len(compared := measures.dropna(subset="heterogeneity_p")):
        first_shown = pd.concat([answer.disputed, compared]).drop_duplicates("feature")
        yield figures.sites(answer, first_shown[: max(3, min(len(answer.disputed), _MOST_BY_SITE))])
    if answer.is_ratio and (events := measures["events"].max()) < _FEW_EVENTS:
        yield Text(f"With {events} events, ratios tend to come out too far from 1.", "caution")
    if changing := [MEASURES[n].label for n in measures.query("found and hazards_p <= 0.05")["feature"]]:
        yield Text(
            f"For {words.some_of(changing, 4)}, the hazard ratio seems to change over time. Read it as an "
            "average over the follow-up, and look at the curves.",
            "caution",
        )
    if model == "cox":
        yield curves.survival(answer, curves.shown(answer), "survival")
        yield curves.numbers_at_risk(answer)
    elif model == "logistic":
        yield curves.roc_curves(answer, "roc")


def _of_places(answer: Answer) -> Iterator[Block]:
    if strains := answer.of("point")["feature"].unique().tolist():
        yield figures.right_surfaces(answer, strains, "rv-points", with_findings=True)
    if len(zones := answer.of("zone")):
        yield figures.zones(answer)
        yield table(answer, zones, "zone")
    if len(segments := answer.of("segment")):
        yield figures.bulls_eyes(answer, segments["feature"].unique().tolist(), "lv")
    if segments["found"].any():
        yield table(answer, segments.query("found"), "segment")
    yield from sentences.disagreement(answer)
    if len(found := answer.of("disagreement").query("found")):
        yield table(answer, found, "disagreement")


def table(answer: Answer, rows: Effects, kind: Kind) -> Table:
    """The one table for any effects. A column that none of its rows needs is left out."""
    cells = [_cells(answer, row) for row in rows.itertuples()]
    headings = [each for each in cells[0] if any(row[each] for row in cells)]
    notes = [words.capital("; some are ".join(rows["adjustment"].value_counts().index)) + "."]
    if (rows["n"] < rows["n_asked"]).any():
        notes.append(
            "Where n is smaller than the group, a note above says why, or the others lack the value."
        )
    if answer.question.method == "difference" and kind == "measure":
        notes.append("Mean ± SD.")
        if rows["adjustment"].str.startswith("adjusted").any():
            notes.append("An adjusted difference need not be that of the means.")
    if definitions := [name for name in rows["definition"].unique() if name]:
        notes.append(f"The numbers are under the {words.spaced(definitions[0])} definition of strain.")
    if event := answer.question.topic == "outcomes" and answer.question.tested.value:
        notes.append(f"The event is the value {event} of {answer.question.tested.column}.")
    part, title = _TABLES[kind]
    return Table(
        answer.name(part),
        f"{title}, {answer.title}",
        [heading.strip() for heading in headings],
        [[row[each] or words.MISSING for each in headings] for row in cells],
        " ".join(notes),
        1 + (kind != "measure"),
        [at for at, found in enumerate(rows["found"]) if found],
    )


def _cells(answer: Answer, row: Any) -> dict[str, str]:
    """By heading. A group's has a space in front, since it may have any name."""
    question, digits, is_measure = answer.question, wording.digits(row.feature), row.kind == "measure"
    name = MEASURES[row.feature].heading if is_measure else wording.label(answer.results, row.feature)
    cells = {"Measure" if is_measure else "Map": name + (", primary" if row.family == PRIMARY else "")}
    cells["Place"] = words.capital(words.region(row.place))
    cells["n"] = f"{row.n:,}" if row.n == row.n_asked else f"{row.n:,} of {row.n_asked:,}"

    def described(mean: float, sd: float, n: int) -> str:
        return f"{words.number(mean, digits)} ± {words.number(sd, digits)} (n = {n:,})"

    if question.method == "difference" and is_measure:
        cells[f" {row.group}"] = described(row.mean, row.sd, row.n_group)
        cells[f" {row.reference}"] = described(row.mean_reference, row.sd_reference, row.n_reference)
    elif question.method == "change":
        cells |= {"Before": words.number(row.mean_reference, digits), "After": words.number(row.mean, digits)}
    elif question.topic == "outcomes":
        cells["Events"] = f"{row.events:,}" if answer.is_ratio else ""
        cells["SD"] = words.number(row.sd, digits) if is_measure else ""
        digits = figures.outcome_digits(answer) if is_measure else 2
    estimate = [answer.step * each for each in (row.estimate, row.low, row.high)]
    unit = "" if is_measure or question.topic == "outcomes" else ", points"
    return cells | {
        f"{figures.estimated(answer, row.kind)}{unit} (95 % interval)": wording.with_interval(
            estimate, digits
        ),
        "Uncorrected p": words.p_value(row.p),
        "Corrected p": wording.corrected_p(row.corrected_p, answer.alpha),
        "Finding": "yes" if row.found else "no",
        "Definitions with a finding": f"{row.holding} of {row.definitions}" if row.definitions > 1 else "",
        "Sites alike, p": _if_known(row.heterogeneity_p, words.p_value),
        "Steady over time, p": _if_known(row.hazards_p, words.p_value),
        "AUC": _if_known(row.auc, "{:.2f}".format),
        "AUC without it": _if_known(row.baseline_auc, "{:.2f}".format) if question.adjust_for else "",
    }


def _if_known(value: float, text: Callable[[float], str]) -> str:
    return "" if pd.isna(value) else text(value)


def methods(answers: Sequence[Answer], cite: Callable[..., str]) -> Iterator[str]:
    """A sentence for each question, and then what they share."""
    tested = [each for each in answers if len(each.measures)]
    yield from {each.question.name: _method(each, cite) for each in tested}.values()
    if not tested:
        return
    facts, kinds = tested[0].results[EFFECTS.name].attrs, {each.question.method for each in tested}
    exact = {"change": "paired changes", "slope within": "slopes within persons", "outcome": "the measures"}
    ways = []
    if by_holm := words.listed(name for kind, name in exact.items() if kind in kinds):
        ways.append(f"for {by_holm} by Holm's method {cite(HOLM)}")
    if kinds - {"change", "slope within"}:
        ways.append(
            f"by the maximum statistic {cite(WESTFALL)}, over {facts['permutations']:,} permutations and as "
            "many random changes of sign, whichever gave the larger"
        )
    yield (
        f"P-values were corrected within families ({', '.join(_families(answers))}), "
        f"{', and otherwise '.join(ways)}, with significance at {facts['alpha']:g}."
    )
    if not all(each.is_ratio for each in tested):
        yield "Least squares had HC2 standard errors with Bell and McCaffrey's degrees of freedom."
    if any(each.measures["heterogeneity_p"].notna().any() for each in tested):
        yield "The sites' own effects were compared by Cochran's Q, in least squares with Welch's correction."


def _method(answer: Answer, cite: Callable[..., str]) -> str:
    question, adjustment = answer.question, max(answer.measures["adjustment"], key=len)
    if question.method == "change":
        return (
            "Each later visit was compared with the baseline by paired t tests. All other analyses used each "
            "person's first visit."
        )
    if question.method == "difference":
        what = "Changes were compared between groups" if question.visit else "Groups were compared"
        return f"{what} by least squares, {adjustment}, with Hedges' g as the effect size."
    if question.topic != "outcomes":
        how = "within persons" if question.model == "paired" else adjustment
        return f"Measures and regional strain were regressed on {answer.what} by least squares, {how}."
    model = "least squares"
    if question.model == "cox":
        model = (
            f"Cox regression{' of the cause-specific hazard' if question.tested.competing else ''} (Efron's "
            f"ties; proportional hazards checked by Schoenfeld residuals {cite(GRAMBSCH)})"
        )
    elif question.model == "logistic":
        model = "logistic regression" + (" (conditional for many small sites)" if len(answer.by_site) else "")
    return f"Each measure was related to {answer.what} by {model}, {adjustment}."
