"""Motion against age: whether the model works, and how far site is mixed up in it."""

import numpy as np

from myocohort.analyses.age import component_figures, fit_figures
from myocohort.analyses.age.beating_heart import beating_blocks
from myocohort.analyses.age.findings import between_groups, findings, prediction
from myocohort.analyses.age.generated_images import generated_figure
from myocohort.analyses.age.stored_models import Model, models_of
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text, thinning
from myocohort.outputs.charts import scatter
from myocohort.outputs.figures.colours import GREY
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, Series, on_one_scale
from myocohort.outputs.results import Results


def section(results: Results) -> Section:
    age = results["age"]
    by_response = [models_of(results, response) for response in age.labels("response")]
    every, main = [model for models in by_response for model in models], models_of(results)
    blocks: list[Block] = [
        *findings(results),
        *(_doubt(model) for model in main if not model("beats_baseline")),
        *beating_blocks(results, main),
        Text(
            f"Can {words.listed(models[0].what for models in by_response)} be told from how the left "
            "ventricle moves? Every error is a root mean square, from subjects that the model had not seen, "
            "and is set against a baseline that does not look at the heart at all."
        ),
        *(prediction(model) for model in every if not model.yes),
        *(text for text, differs in between_groups(age) if not differs),
        *(_confounding(model) for model in every if model.has_sites and model("site_confounded")),
        _errors(every),
        *(_predictions(results, models, position) for position, models in enumerate(by_response)),
        *([_sites(every)] if any(model.has_sites for model in every) else []),
        *generated_figure(results, main),
        *component_figures.figures(results, main),
        *fit_figures.figures(main),
    ]
    return Section("age", f"Motion and {main[0].what}", blocks)


def _doubt(model: Model) -> Text:
    text = f"The model of {model.who} does not beat its baseline, so its pictures may show noise."
    return Text(text, "caution")


def _confounding(model: Model) -> Text:
    return Text(
        f"In {model.who}, site is confounded with {model.what}: it accounts for "
        f"{100 * model('site_share'):.0f} % of its variance ({words.p_equals(model('site_p_value'))}). The "
        "comparison with the baseline gives the model no credit for recognising the site.",
        "caution",
    )


def _errors(models: list[Model]) -> Table:
    rows = [
        [
            model.members.name,
            f"{words.capital(model.what)} ({model.unit})",
            f"{model('subjects'):,}",
            *(words.number(model(name), model.digits) for name in ("response_sd", "baseline_error", "error")),
            words.p_value(model("p_value")),
            "yes" if model("beats_baseline") else "no",
            str(model("components")),
        ]
        for model in models
    ]
    header = ["Group", "Predicted", "n", "SD", "Baseline's error", "Model's error", "p", "Beats the baseline"]
    permutations = models[0].group.dataset.sizes["permutation"]
    note = (
        f"The p-value is from {permutations:,} permutations, so it cannot be below "
        f"{1 / (permutations + 1):.2g}."
    )
    return Table("age-errors", "The model against its baseline", [*header, "Components"], rows, note, 2)


def _predictions(results: Results, models: list[Model], position: int) -> Figure:
    first, age = models[0], results["age"]
    observed, predicted, baseline = (first(name) for name in ("observed", "predicted", "baseline"))
    views = [("As predicted", "", 0 * baseline)]
    caption = (
        "A point for each subject, predicted by a model that never saw it. On the dashed line it is exact."
    )
    if any(model.has_sites for model in models) or age.attrs["covariate_columns"]:
        views.append(("What motion adds", " less the baseline", baseline))
        caption += (
            f" The first panel flatters the model, since a prediction includes {first.baseline}. The second "
            "takes that away."
        )
    charts = []
    for title, less, taken in views:
        x, y = observed - taken, predicted - taken
        ends = [np.nanmin([x, y]), np.nanmax([x, y])]
        series = [scatter(results, model.members, x, y, model.members.label) for model in models]
        x_axis, y_axis = (Axis(f"{kind} {first.what}{less} ({first.unit})") for kind in ("True", "Predicted"))
        charts += on_one_scale(
            [Chart(title, x_axis, y_axis, [Series("dashed", ends, ends, GREY), *series])], "x", "y"
        )
    caption += thinning(max(len(model.members.rows) for model in models))
    name = f"age-predictions-{position + 1}" if position else "age-predictions"
    return Figure(name, f"Predicted against true {first.what}", caption, charts, len(charts))


def _sites(models: list[Model]) -> Table:
    rows = [
        [
            model.members.name,
            f"{words.capital(model.what)} ({model.unit})",
            site,
            f"{model('site_subjects')[at]:,}",
            *(
                words.number(model(name)[at] if name in model.group else np.nan, model.digits)
                for name in ("site_mean", "site_out_baseline_error", "site_out_error")
            ),
        ]
        for model in models
        for at, site in enumerate(model.group.labels("site"))
        if model("site_subjects")[at]
    ]
    header = ["Group", "Predicted", "Site", "n", "Mean", "Baseline's error", "Model's error"]
    note = (
        "What to expect at a new centre: the model is fitted to the other sites, and the baseline is their "
        "mean. A site that the model has not seen gets no correction."
    )
    if len(set(models[0].group.labels("site_route"))) > 1:
        note += " Each route of measurement counts as a site."
    return Table("age-sites", "Leaving out one site at a time", header, rows, note, 3)
