"""When motion changes with age, and how well motion predicts it."""

from collections.abc import Iterator

from myocohort.analyses.age.stored_models import Model, models_of
from myocohort.analyses.age.timing import timing_findings
from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.regression.recipe import SIGNIFICANT


def findings(results: Results) -> list[Text]:
    age = results["age"]
    models = [model for response in age.labels("response") for model in models_of(results, response)]
    # Telling two values apart is itself the answer.
    said = [prediction(model) for model in models if model.yes]
    return said + timing_findings(results) + [text for text, differs in between_groups(age) if differs]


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
