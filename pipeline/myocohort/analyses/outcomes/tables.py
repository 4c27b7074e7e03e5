"""The exported tables of the outcomes."""

from collections.abc import Iterator

from myocohort.analyses.outcomes.figures import thirds
from myocohort.analyses.outcomes.stored_outcomes import outcomes_of
from myocohort.analyses.outcomes.variables import PLACES
from myocohort.analyses.wording import add_measure
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Tidy
from myocohort.statistics.survival import kaplan_meier

_SURVIVAL = {
    "outcome": "The outcome",
    "measure": "The measure",
    "tertile": "Its third within each site, from 1, the lowest",
    "time": "As in the table",
    "at_risk": "The subjects still followed just before that time",
    "free_of_event": "The Kaplan-Meier estimate just after it",
}


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    group = results["outcomes"]
    table = Tidy.over("Each measure against each outcome, in a model of its own", group, "outcome", "measure")
    add_measure(table, group)
    table.add_each(group, "{}", "model", "event", "adjustment")
    table.add_all(group)
    yield "outcomes", table.keep(table.values["verdict"] != "")
    if "p_by_definition" in group:
        table = Tidy.over(
            "The same under each definition of strain", group, "outcome", "measure", "definition"
        )
        table.add_each(group, "{}_by_definition", "estimate", "low", "high", "p", "corrected_p")
        yield "outcomes_by_definition", table.measured("p")
    for level, name in (("region", "outcomes_rv_zones"), ("segment", "outcomes_lv_segments")):
        if f"{level}_correlation" in group:
            meaning = "Where strain goes with each outcome"
            table = Tidy.over(meaning, group, "outcome", *PLACES[level], level, region="zone")
            table.add_each(group, level + "_{}", "correlation", "corrected_p")
            yield name, table.measured("correlation")
    if "sensitivity" in group:
        table = Tidy.over("Cross-validated ROC curves", group, "outcome", "measure", "false_positive_rate")
        table.add(group, "sensitivity")
        yield "outcomes_roc", table.measured("sensitivity")
    yield "outcomes_survival", _survival(results)


def _survival(results: Results) -> Tidy:
    rows = []
    for outcome in (each for each in outcomes_of(results) if each.model == "cox"):
        for at in outcome.shown:
            names = outcome.text("outcome"), outcome.measure(at).name
            for third in thirds(outcome, at):
                times, free = kaplan_meier(third.times, third.events)
                rows += [
                    (*names, third.number, *row)
                    for row in zip(times, third.at_risk(times), free, strict=True)
                ]
    return Tidy.of_rows("The Kaplan-Meier curves of the report", _SURVIVAL, rows)
