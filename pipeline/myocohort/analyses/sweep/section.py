"""The results under other settings."""

from itertools import product

import numpy as np

from myocohort.analyses.age.fit_figures import curve, error_axis, level_line
from myocohort.analyses.age.stored_models import Model, models_of
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section
from myocohort.outputs.figures.colours import GREY, series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, on_one_scale
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.uncertainty.floor import above_floor

_MOST_LINES = 8


def section(results: Results) -> Section | None:
    blocks: list[Block] = []
    if (sweep := results.get("sweep_uncertainty")) and above_floor(results["uncertainty"].dataset):
        blocks.append(_uncertainty(results, sweep))
    if sweep := results.get("sweep_age"):
        blocks.append(_age(sweep, models_of(results)))
    return Section("sweep", "Other settings", blocks) if blocks else None


def _age(sweep: Stored, models: list[Model]) -> Figure:
    """The setting with the most values runs along the axis, and the others make a line each."""
    swept = [str(dim) for dim in sweep.dataset["error"].dims[2:]]
    along = max(swept, key=lambda name: len(sweep.labels(name)))
    others = [name for name in swept if name != along]
    labels = [
        ", ".join(f"{name} = {_setting(value)}" for name, value in zip(others, values, strict=True))
        for values in product(*(sweep.labels(name) for name in others))
    ]
    axis, charts = Axis(f"Setting: {along}", [_setting(value) for value in sweep.labels(along)]), []
    for model in models:
        errors = sweep("error", model=model.group.labels("model")[model.position], response=model.response)
        lines = np.moveaxis(errors, swept.index(along), -1).reshape(len(labels), -1)
        series = [
            curve(line, series_colour(2 + at), label) if len(labels) <= _MOST_LINES else curve(line, GREY, "")
            for at, (line, label) in enumerate(zip(lines, labels, strict=True))
        ]
        series.append(level_line(model("baseline_error"), len(axis.ticks), "baseline"))
        charts.append(Chart(model.members.label, axis, error_axis(model), series))
    caption = "Test errors. The lowest of many is optimistic, and is not the one to quote."
    caption += f" There is a line for each choice of {words.listed(others)}." if others else ""
    title, charts = "The error under other settings", on_one_scale(charts, "y")
    return Figure("age-sweep", title, caption, charts, min(len(charts), 3))


def _setting(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else words.spaced(str(value).lower())


def _uncertainty(results: Results, sweep: Stored) -> Figure:
    group, charts = results["uncertainty"], []
    swept = [str(dim) for dim in sweep.dataset["mean_global_uncertainty"].dims[1:]]
    for name in above_floor(group.dataset):
        direct = 100 * float(group("mean_regional_direct_sd", comparison=name, region="global"))
        grid = 100 * sweep("mean_global_uncertainty", comparison=name)
        for axis, parameter in enumerate(swept):
            ticks = [f"{value:g}" for value in sweep.labels(parameter)]
            lines = np.moveaxis(grid, axis, -1).reshape(-1, len(ticks))
            series = [curve(line, series_colour(0), "uncertainty") for line in lines]
            series.append(level_line(direct, len(ticks), "direct SD"))
            x, y = Axis(f"Setting: {parameter}", ticks), Axis("SD of strain (%)", zero_line=True)
            charts.append(Chart(words.capital(words.comparison(name)), x, y, series))
    aligned = group("trained" if "trained" in group else "in_model").sum()
    caption = f"The mean over the whole ventricle, of the {aligned:,} subjects that are aligned."
    caption += " There is a line for each combination of the other settings." if len(swept) > 1 else ""
    title, columns = "The uncertainty under other settings", 3 if len(swept) == 1 else len(swept)
    return Figure("uncertainty-sweep", title, caption, on_one_scale(charts, "y"), columns)
