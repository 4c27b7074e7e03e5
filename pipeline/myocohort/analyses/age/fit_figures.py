"""How the age model's fit depends on its size, its starting point, the method and the settings."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from myocohort.analyses.age.stored_models import Model
from myocohort.arrays import FloatArray
from myocohort.outputs import words
from myocohort.outputs.figures.colours import GREY, INK, series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, Series, on_one_scale, side_by_side

_METHODS = {
    "npls": "this study's model",
    "tucker": "Tucker decomposition",
    "pls_cca": "unfolded PLS",
    "pooled": "this model, blind to site",
}


def figures(models: list[Model]) -> Iterator[Figure]:
    yield _sizes(models)
    if "method_error" in models[0].group:
        yield _methods(models)
    if "restart_explained" in models[0].group:
        yield _restarts(models)


def _components(model: Model) -> Axis:
    return Axis("Number of components", [str(size) for size in model("component")])


def error_axis(model: Model) -> Axis:
    return Axis(f"Error ({model.unit})", zero_line=True)


def curve(values: FloatArray, colour: str, label: str) -> Series:
    return Series("joined", np.arange(len(values)), values, colour, label)


def level_line(level: ArrayLike, count: int, label: str) -> Series:
    return Series("dashed", [-0.5, count - 0.5], np.repeat(level, 2), INK, label)


def _sizes(models: list[Model]) -> Figure:
    errors, shares = [], []
    for model in models:
        series = [
            curve(model("training_error"), GREY, "training error"),
            curve(model("test_error"), series_colour(2), "test error"),
            level_line(model("baseline_error"), len(model("component")), "baseline"),
        ]
        title = f"{model.members.label}: {model('components')} chosen"
        errors.append(Chart(title, _components(model), error_axis(model), series))
        series = [
            curve(100 * model("explained_response"), series_colour(3), "variance of what is predicted"),
            curve(100 * model("explained_motion"), series_colour(4), "variance of the motion"),
        ]
        shares.append(
            Chart(model.members.label, _components(model), Axis("Explained (%)", limits=(0, 103)), series)
        )
    caption = (
        "More components always fit the training subjects better; only the test error, from unseen "
        "subjects, says whether they help. Its lowest point is optimistic: the error to quote is that of "
        "the table, for which the number of components was chosen anew in each fold."
    )
    panels = [chart for pair in zip(on_one_scale(errors, "y"), shares, strict=True) for chart in pair]
    title = "Error and explained variance against the number of components"
    return Figure("age-errors-by-size", title, caption, panels, min(len(panels), 4))


def _methods(models: list[Model]) -> Figure:
    names, charts = models[0].group.labels("method"), []
    for model in models:
        errors = model("method_error")
        series = [curve(errors[at], series_colour(2 + at), _METHODS[name]) for at, name in enumerate(names)]
        charts.append(Chart(model.members.label, _components(model), error_axis(model), series))
    caption = "Test errors on one set of folds, the same for every method."
    if "pooled" in names:
        caption += " A model that is blind to site can do well by recognising the scanner."
    return Figure("age-methods", "Other methods", caption, on_one_scale(charts, "y"), min(len(charts), 3))


def _restarts(models: list[Model]) -> Figure:
    agreement, explained = [], []
    for at, model in enumerate(models):
        x, restarts = side_by_side(len(model("component")), at, len(models)), 100 * model("restart_explained")
        mean, sd = restarts.mean(axis=1), restarts.std(axis=1, ddof=min(1, restarts.shape[1] - 1))
        agreement.append(
            Series("points", x, 100 * model("restart_agreement"), model.colour, model.members.label)
        )
        explained.append(Series("points", x, mean, model.colour, "", (mean - sd, mean + sd)))
    sizes = _components(models[0])
    starts, variance = (Axis(f"{label} (%)", limits=(0, 105)) for label in ("Starts", "Variance explained"))
    charts = [
        Chart("Starts that reach the solution kept", Axis("Component", sizes.ticks), starts, agreement),
        Chart("Fits from a single random start", sizes, variance, explained),
    ]
    caption = (
        "Each component was sought from "
        f"{words.counted(models[0].group.dataset.sizes['restart'], 'random start')} as well as the usual "
        "one, and the best was kept. A component that few starts reach is fragile. The variance that is "
        "explained is the mean and SD over the starts."
    )
    return Figure("age-restarts", "Restarts", caption, charts, 2)
