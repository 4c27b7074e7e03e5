"""What changes with age and where, and how well motion predicts it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.age.stored_models import Model, models_of
from myocohort.arrays import FloatArray
from myocohort.measures.registry import MEASURES
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.blocks import Table, Text
from myocohort.outputs.figures.colours import Scale
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import BullsEye
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.regression.recipe import SIGNIFICANT

_MOST_SEGMENTS = 6


def findings(results: Results) -> list[Text]:
    age, slopes = results["age"], results.get("age_slopes")
    models = [model for response in age.labels("response") for model in models_of(results, response)]
    # Telling two values apart is itself the answer, as is the prediction in a store without slopes.
    said = [prediction(model) for model in models if model.yes or not slopes]
    # Where groups differ is said by their comparison, which is adjusted for age.
    said += _changes(slopes, [model for model in models if model.response != "group"]) if slopes else ()
    return said + [text for text, differs in between_groups(age) if differs]


def between_groups(age: Stored) -> Iterator[tuple[Text, bool]]:
    """For each pair of groups, whether their motion changes differently."""
    response = age.labels("response")[0]
    for pair in age.labels("pair"):
        p, (first, second) = age("slope_difference_p_value", pair=pair), age("shared_subjects", pair=pair)
        low, high = age("shared_range", pair=pair)
        verdict = "differs" if p <= SIGNIFICANT else "was not found to differ"
        text = (
            f"How motion changes with {words.response(response)} {verdict} between groups "
            f"({pair.replace(' - ', ' against ')}, n = {second:,} and {first:,}; {words.p_equals(p)}, "
            f"not corrected), over the {words.interval(low, high, words.digits_for(high))} "
            f"{words.response_unit(response)} that they share."
        )
        # With many groups, one pair in twenty would differ by chance.
        yield Text(text), bool(p * len(age.labels("pair")) <= SIGNIFICANT)


def _step(model: Model) -> tuple[float, str]:
    """The change of the response for which a slope is quoted, and how to say it."""
    if model.yes:
        return float(np.ptp(model("response_range"))), ""
    if model.response == "age":
        return 10, " per decade"
    return float(model("response_sd")), f" per SD ({words.number(model('response_sd'), model.digits)})"


def _slopes(slopes: Stored, model: Model, level: str) -> FloatArray:
    """(4, basis, ...): a `level`'s slopes for one `_step`, the ends of their intervals, and the p-values."""
    names = ("slope", "low", "high", "corrected_p")
    found = np.array([replace(model, group=slopes)(f"{level}_{name}") for name in names])
    found[:3] *= _step(model)[0]
    return found


def _changes(slopes: Stored, models: list[Model]) -> Iterator[Text]:
    """The groups in which nothing was found share a sentence, after the others."""
    steady = defaultdict(list)
    for model in models:
        if change := _change(slopes, model):
            yield change
        else:
            steady[_against(model)].append(model.who)
    for against, whom in steady.items():
        yield Text(f"In {words.listed(whom)}, no measure and no LV segment was found to differ {against}.")


def _against(model: Model) -> str:
    return f"where {model.what} is {model.yes}" if model.yes else f"with {model.what}"


def _change(slopes: Stored, model: Model) -> Text | None:
    per, against, directions = _step(model)[1], _against(model), slopes.labels("direction")
    slope, low, high, p = _slopes(slopes, model, "segment")[:, 0]
    weaker, clarity = (slope > 0) != (np.array(directions) == "radial")[:, None], np.abs(slope) / (high - low)
    if (found := p <= SIGNIFICANT).any():
        at = np.unravel_index(np.where(found, clarity, 0).argmax(), clarity.shape)
        verb = ("is stronger", "is weaker") if model.yes else ("strengthens", "weakens")
        opposite = " (elsewhere it is the reverse)" if (weaker[found] != weaker[at]).any() else ""
        return Text(
            f"In {model.who}, LV contraction {verb[int(weaker[at])]} {against}, most clearly in the "
            f"{SEGMENT_NAMES[at[1]]} segment: by {words.number(abs(slope[at]))} points of "
            f"{directions[at[0]]} strain{per}{opposite}.",
            picture=partial(_bulls_eye, slopes, model, int(at[0])),
        )
    change, low, high, p = _slopes(slopes, model, "measure")[:, 0]
    measures = wording.measures_in(slopes)
    if order := wording.by_importance(slopes, p <= SIGNIFICANT, change / (high - low)):
        lead = f"those whose {model.what} is {model.yes} have" if model.yes else f"{model.what} brings,{per},"
        return wording.differences(f"In {model.who}, {lead}", [(measures[at], change[at]) for at in order])
    if model("beats_baseline"):
        segment = int(model("region_effect").argmax())
        row = int(np.nan_to_num(clarity[:, segment]).argmax())
        return Text(
            f"In {model.who}, LV motion changes {against}, most in the {SEGMENT_NAMES[segment]} segment. "
            f"There {directions[row]} strain is {words.number(abs(slope[row, segment]))} points "
            f"{'weaker' if weaker[row, segment] else 'stronger'}{per}, though that is no finding by itself.",
            picture=partial(_bulls_eye, slopes, model, row),
        )
    return None


def _bulls_eye(slopes: Stored, model: Model, row: int) -> Figure:
    direction, (values, *_, p) = slopes.labels("direction")[row], _slopes(slopes, model, "segment")[:, 0, row]
    eye = BullsEye(f"{direction.capitalize()} strain", values, 1, p <= SIGNIFICANT)
    name = f"age-main-{slopes.labels('response').index(model.response) + 1}-{model.position + 1}"
    less = "Blue thickens" if direction == "radial" else "Red shortens"
    caption = f"{less} less {_against(model)}. An asterisk marks a finding."
    scale = Scale.centred(f"Points{_step(model)[1]}", values)
    return Figure(name, f"Strain and {model.what} in {model.who}", caption, [eye], 1, scale)


def prediction(model: Model) -> Text:
    evidence = f"n = {model('subjects'):,}; {words.p_equals(model('p_value'))}"
    if model.yes:
        shown = model("p_value") <= SIGNIFICANT and model("auc") > 0.5
        return Text(
            f"Motion {'tells' if shown else 'was not shown to tell'} whose {model.what} is {model.yes}: the "
            f"cross-validated AUC is {words.number(model('auc'), 2)} ({evidence})."
        )
    error, baseline = (words.number(model(name), model.digits) for name in ("error", "baseline_error"))
    verdict = "predicts" if model("beats_baseline") else "was not shown to predict"
    return Text(
        f"Motion {verdict} {model.what} in {model.who} better than {model.baseline}: the error is {error} "
        f"against {baseline} {model.unit} ({evidence})."
    )


def slope_table(slopes: Stored, models: list[Model]) -> Iterator[Table]:
    """The clearest segments and the main measures: the slope between persons, and that within them."""
    has_visits = (slopes("people")[..., 1] > 0).any()
    bases, rows, marked = slopes.labels("basis")[: 2 if has_visits else 1], list[list[str]](), set()
    for model in models:
        for label, digits, found in _worth_a_row(slopes, model):
            row = [model.members.name, f"{words.capital(model.what)}{_step(model)[1]}", label]
            for slope, low, high, p in found.T[: len(bases)]:
                if p <= SIGNIFICANT:
                    marked.add(len(rows))
                row.append(wording.with_interval((slope, low, high), digits))
                row.append(wording.p_and_verdict(p, SIGNIFICANT)[0])
            rows.append(row)
    header = ["Group", "With", "Of"]
    for basis in bases:
        header += [f"{words.capital(basis)} (95 % interval)", "Corrected p"]
    note = "Slopes within sites, corrected for all segments, or for all measures, of one group."
    if has_visits:
        note += (
            " A slope between persons also holds the differences between generations. One within persons, "
            "from their visits, does not, but it holds any progress of a disease and any drift of the "
            "scanner."
        )
    if rows:
        yield Table("age-slopes", "What changes, and by how much", header, rows, note, 3, marked)


def _worth_a_row(slopes: Stored, model: Model) -> Iterator[tuple[str, int, FloatArray]]:
    """Each one's label, its digits, and its (4, basis) of `_slopes`."""
    segments, measures = _slopes(slopes, model, "segment"), _slopes(slopes, model, "measure")
    for at in segments[3, 0].argsort(axis=None)[:_MOST_SEGMENTS]:
        row, segment = divmod(at, len(SEGMENT_NAMES))
        if segments[3, 0, row, segment] <= SIGNIFICANT:
            label = f"LV {slopes.labels('direction')[row]} strain, {SEGMENT_NAMES[segment]} (%)"
            yield label, 1, segments[..., row, segment]
    for at, measure in enumerate(MEASURES[name] for name in slopes.labels("measure")):
        if measures[3, 0, at] <= (1 if measure.main else SIGNIFICANT):
            yield measure.heading, measure.digits, measures[..., at]
