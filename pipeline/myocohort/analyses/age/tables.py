"""The exported tables of the age model."""

from collections.abc import Iterator

from myocohort.outputs.export.tables import per_subject
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Tidy


def subject_columns(results: Results, table: Tidy) -> None:
    table.add(results["age"], "predicted_age")


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    age = results["age"]
    table = Tidy.over("Each model of motion against a response, and its baseline", age, "model", "response")
    for name in ("subjects", "components"):
        table.add(age, name)
    table.add_all(age, but=("intercept",))
    yield "age_models", table
    table = per_subject(results, "Predictions by models that never saw the subject", age, "response")
    table.add(age, "subject_model", "model")
    table.add_all(age)
    yield "age_predictions", table.keep(table.values["model"] != "")
