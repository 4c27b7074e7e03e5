"""Effects as pictures: a forest plot of measures, zones or sites, bull's-eyes, and the right ventricle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from myocohort.analyses.inference import wording
from myocohort.analyses.inference.answers import Answer
from myocohort.analyses.inference.testing import Effects
from myocohort.analyses.rv.heart import RightHeart
from myocohort.arrays import FloatArray
from myocohort.measures.registry import MEASURES
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.figures.colours import INK, Scale, series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, BullsEye, Chart, Series, on_one_scale, side_by_side

ESTIMATES = {"linear": "slope", "logistic": "odds ratio", "cox": "hazard ratio"}
MOST_IN_A_PICTURE = 8

_MOST_SITES = 25
_BARS = "Filled points are findings, and bars are uncorrected 95 % intervals."


def outcome_digits(answer: Answer) -> int:
    return 2 if answer.is_ratio else words.digits_for(answer.measures["estimate"].abs().max())


def estimated(answer: Answer, kind: str) -> str:
    """What the estimates of one kind of feature are, as a heading."""
    question = answer.question
    if question.topic == "outcomes":
        return (
            f"{words.capital(ESTIMATES[question.model])} per SD"
            if kind == "measure"
            else "Partial correlation"
        )
    if question.method == "difference":
        return "Difference in change" if question.visit else "Difference"
    return "Change" if question.method == "change" else f"Change {answer.per}"


def _points(
    rows: Effects, scale: FloatArray | float, y: FloatArray | None = None, colour: str = INK, label: str = ""
) -> list[Series]:
    """Estimates with their intervals, one below the other. Findings are filled."""
    x, low, high = rows[["estimate", "low", "high"]].to_numpy(float).T * scale
    y, found = (
        np.arange(len(x), dtype=float) if y is None else y,
        rows["finding"].to_numpy(bool, na_value=False),
    )
    return [
        Series("hollow", x[~found], y[~found], colour, "", (low[~found], high[~found]), "x"),
        Series("points", x[found], y[found], colour, label, (low[found], high[found]), "x"),
    ]


def _sds(answer: Answer, rows: Effects) -> FloatArray:
    """A slope within persons has no SD of its own, and takes that between the persons of its group."""
    results, among = answer.results, answer.question.among
    whom = results.counted & ((results.table["group"] == among).to_numpy(bool) if among else True)
    return np.array(
        [
            pd.Series(results["measures"](name)[whom]).std() if np.isnan(sd) else sd
            for name, sd in zip(rows["feature"], rows["sd"], strict=True)
        ]
    )


def measures(answer: Answer, rows: Effects, part: str) -> Figure:
    """In SDs, so that they share an axis. Many measures get a panel for each ventricle."""
    sides, charts, axis = rows["feature"].str[:2], [], estimated(answer, "measure")
    for own in [rows] if len(rows) <= MOST_IN_A_PICTURE else [own for _, own in rows.groupby(sides)]:
        scale: FloatArray | float = answer.step / _sds(answer, own)
        unit = " (SDs)"
        if answer.question.topic == "outcomes":
            scale, unit = 1.0, ""
        elif answer.question.method == "difference":
            sizes = {end or "estimate": own[f"effect_size_{end}".strip("_")] for end in ("", "low", "high")}
            own, scale, unit = own.assign(**sizes), 1.0, " in SDs (Hedges' g)"
        x = Axis(axis + unit, zero_line=True, ratio=answer.is_ratio)
        charts.append(
            Chart("", x, Axis("", [MEASURES[n].label for n in own["feature"]]), _points(own, scale))
        )
    has_strain = any(wording.comparative(name, 1) == "weaker" for name in rows["feature"])
    caption = f"{_BARS}{' A higher value of a negative strain is less shortening.' if has_strain else ''}"
    if len(rows) < (found := int(answer.measures["found"].sum())):
        caption += f" These are {len(rows)} of the {found} measures with a finding; the details have all."
    panels = charts if answer.is_ratio else on_one_scale(charts, "x")
    return Figure(answer.name(part), f"Measures, {answer.title}", caption, panels, len(charts))


def sites(answer: Answer, shown: Effects) -> Figure:
    """A panel for each of some measures, with each site's own effect above that of the whole study."""
    charts = []
    for at, row in shown.iterrows():
        own = answer.by_site[answer.by_site["feature"] == row["feature"]].dropna(subset="estimate")
        own, measure = own.nlargest(_MOST_SITES, "n").sort_values("site"), MEASURES[row["feature"]]
        names = [
            *(f"{site} (n = {n:,})" for site, n in zip(own["site"], own["n"], strict=True)),
            "whole study",
        ]
        series = _points(own, answer.step) + _points(
            shown.loc[[at]], answer.step, np.array([len(own)], float)
        )
        p = words.p_equals(row["heterogeneity_p"]).replace(" ", "\N{NO-BREAK SPACE}")
        unit = "" if answer.question.topic == "outcomes" else f" ({wording.difference_unit(measure)})"
        x = Axis(estimated(answer, "measure") + unit, zero_line=True, ratio=answer.is_ratio)
        charts.append(Chart(f"{measure.label} ({p})", x, Axis("", names), series))
    caption = (
        "The effect at each site that has one of its own, with its 95 % interval. The p-value is small if "
        "the sites disagree, and is not corrected."
    )
    return Figure(answer.name("sites"), f"Site by site, {answer.title}", caption, charts, min(len(charts), 3))


def _heading(answer: Answer, kind: str) -> str:
    return estimated(answer, kind) + ("" if answer.question.topic == "outcomes" else " (points)")


def zones(answer: Answer) -> Figure:
    rows, charts = answer.rows[answer.rows["kind"] == "zone"].dropna(subset="estimate"), []
    for feature, own in rows.groupby("feature", sort=False):
        series, places, definitions = [], own["place"].unique(), own["definition"].unique()
        for at, name in enumerate(definitions):
            y, colour = (
                side_by_side(len(places), at, len(definitions)),
                series_colour(2 + at) if name else INK,
            )
            series += _points(own[own["definition"] == name], answer.step, y, colour, words.spaced(name))
        x, y_axis = (
            Axis(_heading(answer, "zone"), zero_line=True),
            Axis("", [words.region(n) for n in places]),
        )
        charts.append(Chart(wording.label(answer.results, str(feature)), x, y_axis, series))
    title = f"Right-ventricular strain by zone, {answer.title}"
    caption = f"{_BARS} A higher value of a negative strain is less shortening."
    return Figure(answer.name("rv-zones"), title, caption, on_one_scale(charts, "x"), 3)


def _colours_mean(answer: Answer) -> str:
    question = answer.question
    if question.topic == "outcomes":
        higher = "a higher risk of" if answer.is_ratio else "higher"
        return f"The colour tells whether weaker or stronger contraction goes with {higher} {answer.what}."
    if question.method == "difference":
        return f"The strain of {question.tested.value} less that of {question.tested.reference}."
    return f"How strain differs {answer.per}."


def right_surfaces(answer: Answer, features: Sequence[str], part: str, with_findings: bool = False) -> Figure:
    rv, rows = answer.results["rv"], answer.of("point")
    heart, panels, shown = RightHeart.of(rv), [], []
    for feature in features:
        own = rows[rows["feature"] == feature].set_index("place").reindex(map(str, rv.labels("point")))
        shown.append(values := answer.step * own["estimate"].to_numpy())
        panels += heart.both_sides(
            wording.label(answer.results, feature).removeprefix("RV endocardial ").capitalize(), values
        )
        if with_findings and (robust := (own["holding"] == own["definitions"]).to_numpy()).any():
            panels += heart.both_sides("Findings only", np.where(robust, values, np.nan))
    definitions = [name for name in rows["definition"][rows["feature"].isin(features)].unique() if name]
    caption = _colours_mean(answer)
    if definitions:
        caption += f" It is under the {words.spaced(definitions[0])} definition."
        caption += " The findings hold under every definition." if len(panels) > 2 * len(features) else ""
    colours = Scale.centred if all(map(wording.is_contraction, features)) else Scale.signed
    title, scale = (
        f"Right-ventricular strain, {answer.title}",
        colours(_heading(answer, "point"), shown, 99.5),
    )
    return Figure(answer.name(part), title, caption, panels, min(len(panels), 4), scale)


def bulls_eyes(answer: Answer, features: Sequence[str], part: str) -> Figure:
    rows, panels, caption = answer.of("segment"), [], _colours_mean(answer)
    rows = rows[rows["feature"].isin(features)]
    largest = answer.step * rows["estimate"].abs().max()
    digits, passed_over = 2 if answer.question.topic == "outcomes" else 0 if largest >= 10 else 1, False
    for feature in features:
        own = rows[rows["feature"] == feature].set_index("place").reindex(SEGMENT_NAMES)
        values, found = (
            answer.step * own["estimate"].to_numpy(),
            own["finding"].to_numpy(bool, na_value=False),
        )
        title = words.capital(
            wording.label(answer.results, feature).removeprefix("LV ").removesuffix(" strain")
        )
        panels.append(BullsEye(title, values, digits, found, thickens=wording.thickens(feature)))
        passed_over |= bool(found.any() and not found[np.nanargmax(np.abs(values))])
    caption += " An asterisk marks a finding." if rows["found"].any() else ""
    caption += " A darker segment without one varies too much between subjects." if passed_over else ""
    scales = {
        kind: Scale.centred(_heading(answer, "segment"), [e.values for e in panels if e.thickens == kind])
        for kind in {each.thickens for each in panels}
    }
    # Thickening is several times the other strains, which would look unchanged on its scale.
    if len(scales) > 1:
        panels, scale = [replace(each, scale=scales[each.thickens]) for each in panels], None
        caption += " Radial strain has a scale of its own."
    else:
        (scale,) = scales.values()
    return Figure(
        answer.name(part), f"Left-ventricular strain, {answer.title}", caption, panels, len(panels), scale
    )
