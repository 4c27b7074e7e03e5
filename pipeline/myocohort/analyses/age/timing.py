"""When in the cycle motion changes, and where: a sentence, and the curves that show it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from myocohort.analyses.inference.answers import Answer, answers
from myocohort.analyses.inference.testing import Effects
from myocohort.arrays import FloatArray
from myocohort.cohort.cycle_features import END_SYSTOLE, VOLUME, strain_curves, volume_curves
from myocohort.cohort.design import ModelDesign, table_of
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.motion.strain import DIRECTIONS
from myocohort.motion.timing import PHASES, TIMES
from myocohort.outputs import words
from myocohort.outputs.blocks import Text, thinning
from myocohort.outputs.charts import PHASE
from myocohort.outputs.figures.colours import series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, Series
from myocohort.outputs.results import Results, spread_over

_MOST_CURVES, _OWN_CURVES = 60, "#c9ccd1"
_ENDS = (10, 90)
"""The percentiles of the response at which the expected curves are drawn."""


@dataclass(frozen=True)
class _Change:
    """One curve's largest finding, at the time `at`, within an unbroken `span` of findings of that sign.

    `slopes` (time) are for one unit of the response. So many `places` have such a finding at that time.
    """

    feature: str
    place: str
    slopes: FloatArray
    at: int
    span: tuple[int, int]
    places: int

    @classmethod
    def largest(cls, found: Effects, tested: Effects) -> "_Change":
        row = found.loc[found["estimate"].abs().idxmax()]
        own = tested[(tested["feature"] == row["feature"]) & (tested["place"] == row["place"])]
        times, at = np.rint(own["phase"].to_numpy() * TIMES).astype(int), round(row["phase"] * TIMES)
        slopes, holds = np.zeros(TIMES), np.zeros(TIMES + 1, bool)
        slopes[times], holds[times] = own["estimate"], own["found"] & (own["estimate"] * row["estimate"] > 0)
        span = at + 1 - int(holds[at::-1].argmin()), at - 1 + int(holds[at:].argmin())
        alike = (found["phase"] == row["phase"]) & (found["estimate"] * row["estimate"] > 0)
        return cls(row["feature"], row["place"], slopes, at, span, int(alike.sum()))

    @property
    def direction(self) -> str:
        return next(each for each in DIRECTIONS if each in self.feature)

    @property
    def when(self) -> str:
        first, last = (f"{100 * PHASES[at]:.0f}" for at in self.span)
        return f"at {first} % of the cycle" if first == last else f"from {first} to {last} % of the cycle"

    def stage(self, peak: float) -> str:
        """Diastole is told in thirds."""
        if abs(PHASES[self.at] - peak) * TIMES <= 1.5:
            return "end-systole"
        if PHASES[self.at] < peak:
            return "early systole" if PHASES[self.at] < peak / 3 else "mid-systole"
        return ("early diastole", "mid-diastole", "late diastole")[
            int(3 * (PHASES[self.at] - peak) / (1 - peak))
        ]


def timing_findings(results: Results) -> list[Text]:
    """For each slope that has a finding at some phase."""
    peak = float(results["motion"]("mean_peak_phase"))
    return [text for each in answers(results, "slopes") if (text := _finding(each, peak))]


def _finding(answer: Answer, peak: float) -> Text | None:
    tested = answer.of("phase")
    shift = tested[tested["found"] & (tested["feature"] == END_SYSTOLE)]
    found = tested[tested["found"]].drop(shift.index)
    volume, strain = (found[(found["feature"] == VOLUME) == wanted] for wanted in (True, False))
    halves = (volume[(volume["phase"] > peak) == filling] for filling in (True, False))
    changes = [_Change.largest(half, tested) for half in halves if len(half)]
    changes.sort(key=lambda each: -abs(each.slopes[each.at]))
    said = [_of_volume(answer, each, peak) for each in changes[:1]]
    if len(strain):
        # Radial strain has the largest numbers, so the direction is chosen by the evidence.
        clearest = strain[strain["feature"] == strain["feature"][strain["p"].idxmin()]]
        changes[1:] = [_Change.largest(clearest, tested)]
        said.append(_of_strain(answer, changes[-1], peak) + _other_leader(answer, changes[-1], tested))
    picture = partial(_curves, answer, changes[: len(said)]) if said else None
    if len(shift):
        said.insert(1, _of_end_systole(answer, shift["estimate"].item(), changes[:1]))
    if not said:
        return None
    lead = f"In the {answer.question.among} group, " if answer.question.among else ""
    said = [words.capital(each) for each in (lead + said[0], *said[1:])]
    return Text(" ".join(said), picture=picture, brief=" ".join(said[: 1 + len(shift)]))


def _against(answer: Answer) -> str:
    return answer.per if answer.question.tested.value else f"with {answer.what}"


def _amount(answer: Answer, slope: float, unit: str = "points") -> tuple[str, str]:
    """So much, and for what step of the response."""
    per = "" if answer.question.tested.value else f" {answer.per.removesuffix(' of age')}"
    return f"{words.number(abs(answer.step * slope))} {unit}", per


def _of_end_systole(answer: Answer, slope: float, changes: list[_Change]) -> str:
    """Aligning a later peak makes the ventricle look more contracted on either side of it."""
    share, per = _amount(answer, slope, "% of the cycle")
    said = f"end-systole comes {'later' if slope > 0 else 'sooner'} {_against(answer)}, by {share}{per}."
    if any((slope * each.slopes[each.at] < 0) != ("radial" in each.feature) for each in changes):
        return f"{said} That alone can give such a change, since the curves are stretched to align it."
    return said


def _of_volume(answer: Answer, change: _Change, peak: float) -> str:
    (points, per), fuller = _amount(answer, change.slopes[change.at]), change.slopes[change.at] > 0
    what, gone, slower = (
        ("filling", "back", not fuller) if PHASES[change.at] > peak else ("ejection", "out", fuller)
    )
    most = f" and most at {100 * PHASES[change.at]:.0f} %" if change.span[0] < change.span[1] else ""
    return (
        f"LV {what} {'slows' if slower else 'quickens'} {_against(answer)}, {change.when}{most}, when "
        f"{points} {'less' if slower else 'more'} of the stroke volume is {gone}{per}."
    )


def _of_strain(answer: Answer, change: _Change, peak: float) -> str:
    (points, per), stage = _amount(answer, change.slopes[change.at]), change.stage(peak)
    less = (change.slopes[change.at] > 0) != (change.direction == "radial")
    if stage.endswith("diastole"):
        how = f"relaxation is {'sooner' if less else 'later'}"
    else:
        how = f"contraction is {'weaker' if less else 'stronger'}"
    where = (
        f"{change.places} segments, most in the {change.place}"
        if change.places > 1
        else f"the {change.place} segment"
    )
    return (
        f"{how} {_against(answer)} in {where}, {change.when}: at {stage}, by {points} of "
        f"{change.direction} strain{per}."
    )


def _other_leader(answer: Answer, change: _Change, tested: Effects) -> str:
    """Why the finding at end-systole names another segment for the same strain, if it does."""
    segments = answer.of("segment")
    found = segments[segments["found"] & segments["feature"].str.contains(change.direction)]
    if not len(found) or (place := found["place"][found["estimate"].abs().idxmax()]) == change.place:
        return ""
    then = tested[(tested["feature"] == change.feature) & (np.rint(tested["phase"] * TIMES) == change.at)]
    named, other = (then[then["place"] == each] for each in (change.place, place))
    if other["estimate"].between(named["low"].item(), named["high"].item()).any():
        return f" The {place}, which leads when only end-systole is tested, changes about as much."
    return f" The {place} leads only when end-systole alone is tested, and not over the whole cycle."


def _curves(answer: Answer, changes: list[_Change]) -> Figure:
    results, value = answer.results, answer.question.tested.value
    motion, design = (
        results["motion"].dataset,
        ModelDesign.of(table_of(results["subjects"].dataset), answer.question),
    )
    response, digits = design.sample.column, 0 if answer.what == "age" else words.digits_for(answer.step)
    ends = np.array([0, 1]) if value else np.percentile(response, _ENDS).round(digits)
    labels = [f"not {value}", value] if value else [words.number(end, digits) for end in ends]
    phases, charts = 100 * np.append(PHASES, 1), []
    for change in changes:
        if change.feature == VOLUME:
            title, axis, curves = "LV volume", "Stroke volume held (%)", volume_curves(motion)
        else:
            title, axis = words.capital(change.place), f"{change.direction.capitalize()} strain (%)"
            curves = strain_curves(motion, change.direction)[:, SEGMENT_NAMES.index(change.place)]
        known = np.isfinite(curves[design.rows, 0])
        own, closed = curves[design.rows[known]], np.arange(TIMES + 1) % TIMES
        expected = own.mean(axis=0) + np.outer(ends - response[known].mean(), change.slopes)
        drawn = own[spread_over(np.arange(len(own)), _MOST_CURVES)][:, closed]
        broken = np.c_[drawn, np.full(len(drawn), np.nan)].ravel()
        series = [
            Series("faint", np.tile(np.append(phases, np.nan), len(drawn)), broken, _OWN_CURVES, "subjects")
        ]
        series += [
            Series("line", phases, curve[closed], series_colour(2 + at), f"{answer.what} {label}")
            for at, (curve, label) in enumerate(zip(expected, labels, strict=True))
        ]
        charts.append(Chart(title, PHASE, Axis(axis), series))
    caption = "The expected curves over the subjects' own, with peak contraction aligned."
    caption += thinning(len(response), _MOST_CURVES)
    title = f"The cycle {answer.title}"
    return Figure(answer.name("cycle"), title, caption, charts, len(charts))
