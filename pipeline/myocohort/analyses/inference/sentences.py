"""What was found, in a sentence for the measures and one for each ventricle's places."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from myocohort.analyses.inference import figures, wording
from myocohort.analyses.inference.answers import Answer, visit_name
from myocohort.analyses.inference.curves import main_figure
from myocohort.analyses.inference.testing import AS_THE_OTHERS, NO_VALUE, PRIMARY, Effects
from myocohort.cohort.design import NOT_ADJUSTED
from myocohort.cohort.question import FREE_OF_SIZE
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Results, read_once
from myocohort.statistics.effects import NO_VALUES, TESTED
from myocohort.statistics.outcome_models import SEPARATION
from myocohort.statistics.permutation import holm
from myocohort.strain.regions import WHOLES

# End-systolic and stroke volumes change with contraction alone, and so tell nothing of size.
_SIZES = ("lv_edv", "rv_edv", "lv_mass")


def findings(answers: Sequence[Answer]) -> list[Text]:
    """Every answer's first sentence comes before any answer's second. Those without a finding come last."""
    said, empty = list[tuple[int, Text]](), defaultdict(list)
    for each in answers:
        if own := _said(each.results, each):
            said += enumerate(own)
        elif not (each.obstacle or each.of("phase")["found"].any()):
            empty[each.question.name, each.question.tested.reference].append(each)
    ordered = [text for _, text in sorted(said, key=lambda each: each[0])]
    cautions = [text for each in answers for text in _main_limits(each.results, each)]
    return [*ordered, *map(_nothing, empty.values()), *cautions]


@read_once
def _said(_: Results, answer: Answer) -> Sequence[Text]:
    if not (own := [] if answer.obstacle else _sentences(answer)):
        return own
    text = own[0].text + _separating(answer) + _sentence(_usual_note(answer))
    return [replace(own[0], text=text, brief=own[0].brief + _separating(answer)), *own[1:]]


@read_once
def _main_limits(_: Results, answer: Answer) -> Sequence[Text]:
    return list(limits(answer, only_main=True))


def _sentences(answer: Answer) -> list[Text]:
    """Along a slope such as age, whatever grows with the heart is told apart from how it moves."""
    places = [*_right_places(answer), *_left_places(answer)]
    if answer.question.topic != "slopes" or answer.question.primary:
        return [*_measures(answer), *places]
    grows = ~answer.rows["unit"].isin(FREE_OF_SIZE)
    motion, size = (replace(answer, rows=answer.rows[rows]) for rows in (~grows, grows))
    lead = "Heart size changes. " if size.measures.query("found")["feature"].isin(_SIZES).any() else ""
    sizes = [Text(lead + each.text, brief=each.brief) for each in _measures(size)]
    return [*_measures(motion), *places, *sizes]


def limits(answer: Answer, only_main: bool = False) -> Iterator[Text]:
    """What was not tested, who did not count, and where sites disagree. The front page has `only_main`."""
    about, rows = words.capital(_about(answer)), answer.rows
    if answer.obstacle:
        parts = rows["note"].iloc[0].split("; ") if len(rows) else []
        notes = _sentence("; ".join(part for part in parts if AS_THE_OTHERS not in part))
        yield Text(f"{about} was not tested: {answer.obstacle}.{notes}", "caution")
        return
    primary, tested, said = rows["family"] == PRIMARY, rows["verdict"] == TESTED, _usual_note(answer)
    expected = ~rows["verdict"].isin([NO_VALUES, SEPARATION]) & ~rows["kind"].str.contains("point|phase")
    for why, labels in _labels_by(
        answer, rows[~tested & (primary | (expected & (not only_main)))], "verdict"
    ):
        yield Text(f"{about} was not tested in {labels}: {why}.", "caution")
    notable = answer.named if only_main else rows[tested & rows["kind"].isin(["measure", "zone", "segment"])]
    for note, labels in _labels_by(answer, notable[notable["note"] != ""], "note"):
        if own := [part for part in note.split("; ") if part not in said.split("; ")]:
            yield Text(f"{about}, in {labels}: {'; '.join(own)}.", "caution")
    # Opposite effects at two sites can hide each other.
    measures = answer.measures
    hidden = measures[~measures["found"] & (holm(measures["heterogeneity_p"].to_numpy()) <= answer.alpha)]
    if len(hidden):
        labels = words.some_of([MEASURES[name].label for name in hidden["feature"]], 3)
        yield Text(f"{about} has no finding in {labels}, but the sites disagree there.", "caution")


def _labels_by(answer: Answer, rows: Effects, column: str) -> Iterator[tuple[str, str]]:
    for text, own in rows.groupby(column, sort=False):
        yield str(text), words.some_of([wording.label(answer.results, n) for n in own["feature"].unique()], 4)


def _about(answer: Answer) -> str:
    question = answer.question
    if question.topic == "outcomes":
        return f"the link with {answer.what}"
    if question.method == "change":
        return f"the change at {answer.title}"
    return f"the {'comparison of' if question.method == 'difference' else 'slope'} {answer.title}"


def _sentence(note: str) -> str:
    return f" {words.capital(note)}." if note else ""


def _usual_note(answer: Answer) -> str:
    """What holds for all the measures that its first sentence names, or without any for most measures."""
    rows = answer.named if len(answer.named) else answer.measures
    parts = Counter(part for note in rows["note"] for part in note.split("; ") if part)
    most = len(rows) if len(answer.named) else len(rows) / 2
    # A lack of values belongs to its measure, and is said in general only if all share it.
    return "; ".join(part for part, n in parts.items() if n >= (len(rows) if NO_VALUE in part else most))


def _basis(*rows: Any) -> str:
    """The notes of some effects in short, for the terminal."""
    dropped = [name for row in rows for name in re.findall(f"{NOT_ADJUSTED} ([^,]+),", row.note)]
    shares = [
        f"{row.n_informative:,} of {row.n_asked:,} " + (f"for {row.group}" if rows[1:] else "subjects")
        for row in rows
        if row.n_informative < row.n_asked
    ]
    parts = [f"rests on {words.some_of(list(dict.fromkeys(shares)), 2)}"] if shares else []
    parts += [f"is {NOT_ADJUSTED} {words.listed(dict.fromkeys(dropped))}"] if dropped else []
    return f" That {' and '.join(parts)}." if parts else ""


def _who(answer: Answer) -> str:
    group = answer.question.key["group"]
    return f"the {group} group has" if group else "the subjects have"


def _opening(answer: Answer) -> str:
    question, reference = answer.question, answer.question.tested.reference
    if question.method == "change":
        return f"At {visit_name(question.visit)}, against {visit_name(reference)}, {_who(answer)}"
    if question.visit:
        return f"At {visit_name(question.visit)}, beyond the change in {reference}, {_who(answer)}"
    if question.method == "difference":
        return f"Compared with {reference}, {_who(answer)}"
    within = "from visit to visit, " if question.model == "paired" else ""
    return f"{words.capital(within + answer.per)}, {_who(answer)}"


def _nothing(answers: Sequence[Answer]) -> Text:
    first = answers[0]
    question, names = first.question, list(dict.fromkeys(each.question.key["group"] for each in answers))
    whom, reference = f" in {words.some_of(names, 5)}" if any(names) else "", question.tested.reference
    if question.topic == "outcomes":
        labels = [MEASURES[name].label for name in first.measures["feature"]]
        what = " or ".join(labels) if 0 < len(labels) < 3 else f"any of {len(labels)} measures"
        text = f"No link was found between {first.what} and {what}.{_separating(first)}"
    elif question.method == "change":
        text = f"No change between visits was found{whom}."
    elif question.visit:
        text = f"The change between visits{whom} was not shown to differ from that in {reference}."
    elif question.method == "difference":
        text = f"No difference from {reference} was found{whom}."
    else:
        between = "From visit to visit, no" if question.model == "paired" else "No"
        text = f"{between} measure or place was found to differ with {first.what}{whom}."
    notes = {each.question.key["group"]: note for each in answers if (note := _usual_note(each))}
    said = [f"in {name}, {note}" if names[1:] else note for name, note in notes.items()]
    fullest = [row for each in answers for row in each.measures.nlargest(1, "n").itertuples()]
    return Text(text + "".join(map(_sentence, said[:3])), brief=text + _basis(*fullest))


def _statement(answer: Answer, rows: Sequence[Any], wheres: Sequence[str], brief: bool = False) -> str:
    """The one sentence for any effects, without its full stop. `wheres` follow the features' labels."""
    clauses = []
    for row, where in zip(rows, wheres, strict=True):
        label, held = wording.label(answer.results, row.feature), "" if brief else _definitions(row)
        if answer.question.topic != "outcomes":
            size = wording.amount(row.feature, answer.step * row.estimate)
            size = f"up to {size}" if row.kind == "point" else size
            clauses.append(
                f"{wording.comparative(row.feature, row.estimate)} {label}{where} (by {size}{held})"
            )
            continue
        rises = row.estimate > (1 if answer.is_ratio and row.kind == "measure" else 0)
        lead = wording.comparative(row.feature, -1 if wording.thickens(row.feature) else 1)
        more = "higher" if rises != wording.thickens(row.feature) else "lower"
        risk = {"logistic": f"{more} odds of", "cox": f"a {more} risk of"}.get(answer.question.model, more)
        clauses.append(
            f"{lead} {label} goes with {risk} {answer.what}{where} ({_size(answer, row, brief)}{held})"
        )
    if answer.question.topic == "outcomes":
        return words.capital("; ".join(clauses))
    return f"{_opening(answer)} {words.listed(clauses)}"


def _size(answer: Answer, row: Any, brief: bool) -> str:
    if row.kind != "measure":
        return f"partial correlation {words.number(row.estimate, 2)}"
    digits = figures.outcome_digits(answer)
    size = f"{figures.ESTIMATES[row.model]} {words.number(row.estimate, digits)}"
    size += f" per {wording.amount(row.feature, row.sd)}"
    basis = f"n = {row.n:,}, {row.events:,} events" if answer.is_ratio else f"n = {row.n:,}"
    interval = words.interval(row.low, row.high, digits)
    return size if brief else f"{size}, 95 % interval {interval}; {basis}; {row.adjustment}"


def _definitions(row: Any) -> str:
    if row.definitions == 1:
        return ""
    if row.under_all_definitions:
        return ", under every definition"
    return f", but under only {row.holding} of {row.definitions} definitions"


def _measures(answer: Answer) -> Iterator[Text]:
    """One statement, so that no summary shows the findings without the primary measures that had none.

    Those come first, unless another primary measure has a finding.
    """
    measures, outcome = answer.measures, answer.question.topic == "outcomes"
    found, primary, said = measures[measures["found"]], measures["family"] == PRIMARY, []
    if named := list(answer.named.itertuples()):

        def sentence(most: int, brief: bool) -> str:
            rows, rest = named[:most], len(found) - len(named[:most])
            verb = ("is linked", "are linked") if outcome else ("differs", "differ")
            more = f"; {words.counted(rest, 'more measure')} {verb[rest > 1]}" if rest else ""
            return f"{_statement(answer, rows, [''] * len(rows), brief)}{more}.{_sites(answer, brief)}"

        whole = sentence(1 if outcome else len(named), False) + _layers(answer)
        said.append((whole, sentence(1, True) + _basis(named[0])))
    if lacking := [MEASURES[name].label for name in measures["feature"][primary & ~measures["found"]]]:
        leads = not (primary & measures["found"]).any()
        whose = f" ({answer.title})" if leads else ""
        text = f"No difference was found in {words.listed(lacking)}{whose}, which the study names as primary."
        said.insert(0 if leads else 1, (text, text))
    if said:
        text, brief = map(" ".join, zip(*said, strict=True))
        yield Text(text, picture=partial(main_figure, answer) if named else None, brief=brief)


def _layers(answer: Answer) -> str:
    """Contours that narrow more need not mean a stronger wall."""
    rows = answer.measures
    steady = set(rows["feature"][~rows["found"]])
    alone = [better for name in answer.named["feature"] if (better := MEASURES[name].yields_to) in steady]
    return f" No such finding was made in {MEASURES[alone[0]].label}." if alone else ""


def _sites(answer: Answer, brief: bool) -> str:
    """The findings on which sites disagree, with the two ends of the first."""
    if not len(differing := answer.disputed):
        return ""
    labels, first = [MEASURES[name].label for name in differing["feature"]], next(differing.itertuples())
    sites = answer.by_site[answer.by_site["feature"] == first.feature].dropna(subset="estimate")
    digits = (
        figures.outcome_digits(answer)
        if answer.question.topic == "outcomes"
        else wording.digits(first.feature)
    )
    ends = [
        f"{words.number(answer.step * each.estimate, digits)} at {each.site}"
        for each in sites.sort_values("estimate").iloc[[-1, 0]].itertuples()
    ]
    unit = (
        ""
        if answer.question.topic == "outcomes"
        else f", in {wording.difference_unit(MEASURES[first.feature])}"
    )
    others = f", and on {words.some_of(labels[1:], 1 if brief else 2)}" if labels[1:] else ""
    evidence = f"{' and '.join(ends)}{unit}; {words.p_equals(first.heterogeneity_p)}"
    return f" The sites disagree on {labels[0]} ({evidence}){others}."


def _separating(answer: Answer) -> str:
    """The strongest measures of all have no estimate, and must not pass for the weakest."""
    rows = answer.rows[answer.rows["verdict"] == SEPARATION]
    labels = words.some_of([MEASURES[name].label for name in rows["feature"].unique()], 2)
    return f" There is no ratio for {labels}, by which the outcomes are all but separated." if labels else ""


def _most(rows: Effects) -> Any:
    """Of those that hold under the most definitions, the largest effect of the clearest strain."""
    rows = rows[rows["holding"] / rows["definitions"] == (rows["holding"] / rows["definitions"]).max()]
    own = rows[rows["feature"] == rows["feature"][rows["p"].idxmin()]]
    return next(own.loc[[own["estimate"].abs().idxmax()]].itertuples())


def _right_places(answer: Answer) -> Iterator[Text]:
    """The table of zones has the effect of whichever zone is named."""
    zones, points = (rows[rows["found"]] for rows in (answer.of("zone"), answer.of("point")))
    parts = zones[~zones["place"].isin(WHOLES)]
    if len(zones):
        row = _most(parts if len(parts) else zones)
        where = f", most in the {wording.place(row.kind, row.place)}"
        where = where if len(parts) else where.replace(", most", "")
    elif len(points):
        rv, own = answer.results["rv"], points[points["feature"] == _most(points).feature]
        zone_of = zip(map(str, rv.labels("point")), rv("zone")[rv("point_zone")].tolist(), strict=True)
        within = own["place"].map(dict(zone_of))
        zone = within.mode()[0]
        row = _most(own[within == zone])
        where = f" in a patch of the {words.region(zone)}, though not in that zone as a whole"
    else:
        return
    picture = partial(figures.right_surfaces, answer, [row.feature], "rv-main")
    text, brief = (f"{_statement(answer, [row], [where], short)}." for short in (False, True))
    yield Text(text, picture=picture if len(answer.of("point")) else None, brief=brief + _basis(row))


def _left_places(answer: Answer) -> Iterator[Text]:
    """Every direction with a finding, each by its largest."""
    segments = answer.of("segment")
    if not len(found := segments[segments["found"]]):
        return
    rows, wheres = [], []
    for _, own in sorted(found.groupby("feature"), key=lambda each: -len(each[1])):
        rows.append(row := _most(own))
        alike = int((np.sign(own["estimate"]) == np.sign(row.estimate)).sum())
        reverse = f" and the reverse in {len(own) - alike}" if alike < len(own) else ""
        many = f" in {words.counted(alike, 'segment')}{reverse}, most in the {row.place}"
        wheres.append(many if len(own) > 1 else f" in the {wording.place(row.kind, row.place)}")
    picture = partial(figures.bulls_eyes, answer, [row.feature for row in rows], "lv-main")
    text, brief = (f"{_statement(answer, rows[:most], wheres[:most])}." for most in (len(rows), 1))
    yield Text(text, picture=picture, brief=brief + _basis(rows[0]))


def disagreement(answer: Answer) -> Iterator[Text]:
    """Only between definitions of one strain is disagreement a matter of reliability."""
    rows = answer.rows[
        answer.rows["kind"].str.startswith("disagreement") & answer.rows["finding"].fillna(False)
    ]
    places: dict[str, list[str]] = {}
    for feature, own in rows.groupby("feature"):
        by, _, name = str(feature).partition("/")
        maps = answer.results["uncertainty"]("descriptor_name", comparison=name).tolist()
        if len({each.partition("/")[0] for each in maps if each}) == 1:
            places.setdefault(by, []).extend(own["place"][own["kind"] == "disagreement"])
    where = {
        by: f"in the {words.listed(map(words.region, dict.fromkeys(zones)))}" if zones else "at some points"
        for by, zones in places.items()
    }
    if "direct_sd" in where:
        yield Text(
            f"The definitions of strain disagree by a different amount {where['direct_sd']}. That grows with "
            "the size and the direction of the strain itself, so it need not mean that a group was tracked "
            "less well."
        )
    elif where:
        yield Text(
            f"The manifold uncertainty differs {where['uncertainty']}, but the direct SD does not. The "
            "uncertainty also follows how much a group's strain varies, so this does not show that either "
            "group is measured less reliably."
        )
