"""What the age model has found in the motion: which kind, where and when."""

from typing import Literal

import numpy as np

from myocohort.analyses.age.stored_models import Model
from myocohort.arrays import FloatArray
from myocohort.outputs.blocks import thinning
from myocohort.outputs.charts import PHASE, scatter
from myocohort.outputs.figures.colours import Scale
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, BullsEye, Chart, Series, on_one_scale, side_by_side
from myocohort.outputs.results import Results

_MODES = {"affine": "kind of motion", "region": "where", "time": "when"}
_WEIGHT = Axis("Weight (no unit)", zero_line=True)


def figures(results: Results, models: list[Model]) -> list[Figure]:
    found = [_where(models)]
    if "affine_weight" in results["age"]:
        found += [_components(models), _regional_weights(models)]
    return [*found, _scores(results, models)]


def _where(models: list[Model]) -> Figure:
    panels = [BullsEye(model.members.label, 100 * model("region_effect")) for model in models]
    what = models[0].what
    caption = f"The share of each segment's variation between subjects that goes with {what}. It is from the "
    caption += "subjects that the model was fitted to, so chance alone gives a little."
    scale = Scale.from_zero("Share of variance (%)", [panel.values for panel in panels])
    return Figure(
        "age-segments", f"Where motion changes with {what}", caption, panels, min(len(panels), 3), scale
    )


def _weights(model: Model, like: Model, component: int, mode: str) -> FloatArray:
    """(3, weight): a mode's weights and the two ends of their interval.

    Turning over two of a component's three vectors leaves it the same, so the affine and temporal ones are
    turned to agree with those of `like`, and the regional one makes up for it.
    """
    sign = 1
    for each in ("affine", "time") if mode == "region" else (mode,):
        if model(f"{each}_weight")[component] @ like(f"{each}_weight")[component] < 0:
            sign = -sign
    weight, interval = (sign * model(f"{mode}_{name}")[component] for name in ("weight", "weight_interval"))
    return np.vstack([weight, np.sort(interval).T])


def _components(models: list[Model]) -> Figure:
    age, charts = models[0].group, []
    axes = {
        "affine": Axis("Entry of the affine map", age.labels("affine")),
        "region": Axis("AHA segment", [str(segment) for segment in age.labels("region")]),
        "time": PHASE,
    }
    for component in range(max(int(model("components")) for model in models)):
        having = [model for model in models if model("components") > component]
        for mode, title in _MODES.items():
            series = []
            for at, model in enumerate(having):
                value, low, high = _weights(model, having[0], component, mode)
                x = 100 * age("time") if mode == "time" else side_by_side(len(value), at, len(having))
                style: Literal["line", "points"] = "line" if mode == "time" else "points"
                series.append(Series(style, x, value, model.colour, model.members.label, (low, high)))
            charts.append(Chart(f"Component {component + 1}: {title}", axes[mode], _WEIGHT, series))
    caption = (
        "A component is the product of three sets of weights, here with 95 % bootstrap intervals. In the "
        "affine map x points to the septum, y to the anterior wall and z to the base: xx, yy and zz are "
        "stretches along them, xy and the like are shear or rotation, and xt, yt and zt are shifts."
    )
    if models[1:]:
        caption += " Signs are chosen so that the groups can be compared."
    if any(model("assumed_shortening") == model("subjects") for model in models):
        caption += " Without long axes, motion along z is not measured, and gets no weight."
    title = "The affine, regional and temporal components"
    return Figure("age-components", title, caption, on_one_scale(charts, "y"), 3)


def _regional_weights(models: list[Model]) -> Figure:
    panels = []
    for model in models:
        for component in range(int(model("components"))):
            like = next(each for each in models if each("components") > component)
            value, low, high = _weights(model, like, component, "region")
            title = f"{model.members.label}: component {component + 1}"
            panels.append(BullsEye(title, value, 2, (low > 0) | (high < 0)))
    caption = "The weight of each segment in each component that the model keeps."
    if any(np.any(panel.starred) for panel in panels):
        caption += " An asterisk marks a weight whose uncorrected 95 % interval excludes zero."
    scale = Scale.signed(_WEIGHT.label, [panel.values for panel in panels])
    title = "Each component's regional weights"
    return Figure("age-regional-weights", title, caption, panels, min(len(panels), 3), scale)


def _scores(results: Results, models: list[Model]) -> Figure:
    first = models[0]
    scores, observed = first("score"), first("observed")
    names = [f"Score on component {at} (no unit)" for at in (1, 2)]
    pairs = [(f"{first.what.capitalize()} ({first.unit})", observed, names[0], scores[:, 0])]
    pairs += [(names[0], scores[:, 0], names[1], scores[:, 1])] if scores.shape[1] > 1 else []
    charts = [
        Chart(model.members.label, Axis(across), Axis(up), [scatter(results, model.members, x, y, "")])
        for model in models
        for across, x, up, y in pairs
    ]
    caption = (
        "Each subject's scores in the final model, which was fitted to these very subjects: a trend here is "
        "no proof that it predicts."
    )
    caption += " Each group has components of its own." if models[1:] else ""
    caption += thinning(max(len(model.members.rows) for model in models))
    return Figure("age-scores", "Scores", caption, charts, min(len(charts), 4))
