"""The exported table `effects`, its shorter views, and the outcomes' curves."""

from collections.abc import Iterator

import pandas as pd

from myocohort.analyses.inference import curves
from myocohort.analyses.inference.answers import answers, effects_of
from myocohort.analyses.inference.testing import PRIMARY, Effects
from myocohort.analyses.inference.variables import COLUMNS, EFFECTS
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Column, Tidy
from myocohort.statistics.discrimination import FALSE_POSITIVE_RATES

# "name=column" shows a column of `effects` under another name.
_TEST = "low high p corrected_p finding"
_COMPARISONS = (
    "measure=feature unit group reference n=n_group mean sd n_reference mean_reference sd_reference primary "
    f"n_informative difference=estimate {_TEST} effect_size effect_size_low effect_size_high verdict"
)
_OUTCOMES = (
    "outcome=question measure=feature unit model event adjustment verdict n events sd "
    f"estimate {_TEST} hazards_p"
)
_CHANGES = (
    "measure=feature unit visit baseline=reference primary group n baseline_mean=mean_reference "
    f"visit_mean=mean change_sd=sd change=estimate {_TEST} verdict"
)
_BY_PHASE = f"response=question group feature place phase unit n slope=estimate {_TEST}"
_DERIVED = {
    "primary": "Whether the study names the measure as primary",
    "event": "The value that is the event",
}
_ABOUT_A_CURVE = {"outcome": "The outcome", "measure": "The measure"}
_SURVIVAL = _ABOUT_A_CURVE | {
    "tertile": "Its third within each site, from 1, the lowest",
    "time": "As in the table",
    "at_risk": "The subjects still followed just before that time",
    "free_of_event": "Just after it: by Kaplan-Meier, or with competing events one less the incidence",
}
_ROC = _ABOUT_A_CURVE | {"false_positive_rate": "One less the specificity", "sensitivity": "At that rate"}


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    every, outcomes = effects_of(results), answers(results, "outcomes")
    shown = every[~every["kind"].str.contains("point|phase")]
    yield "effects", _view(EFFECTS.meaning, shown, " ".join(name for name in COLUMNS if name != "phase"))
    timed = every[(every["kind"] == "phase") & (every["site"] == "")]
    yield "slopes_by_phase", _view("The slope of each curve at each time of the cycle", timed, _BY_PHASE)
    rows = every[(every["kind"] == "measure") & (every["site"] == "")]
    rows = rows.drop_duplicates(["topic", "question", "group", "reference", "visit", "feature"])
    events = {each.question.name: each.question.tested.value for each in outcomes}
    rows = rows.assign(primary=rows["family"] == PRIMARY, event=rows["question"].map(events))
    compared = rows.query("topic == 'groups'").fillna({"n_group": 0, "n_reference": 0})
    yield "comparisons", _view("Pairs of groups in every measure", compared, _COMPARISONS)
    columns = _OUTCOMES + (" auc baseline_auc" if rows["auc"].notna().any() else "")
    yield "outcomes", _view("Each measure against each outcome", rows.query("topic == 'outcomes'"), columns)
    changes = rows.query("topic == 'visits' and model == 'paired'").replace({"group": {"": "all"}})
    yield "changes", _view("Paired change from the baseline", changes, _CHANGES)
    survival, roc = [], []
    for each in (each for each in outcomes if len(each.measures)):
        if each.question.model == "cox":
            for third in curves.thirds(each, curves.shown(each)):
                times, share = third.incidence()
                steps = zip(times, third.at_risk(times), 1 - share, strict=True)
                survival += [(each.question.name, third.measure, third.number, *step) for step in steps]
        elif each.question.model == "logistic":
            names = each.measures["feature"].tolist()
            for name, (_, curve) in zip(names, curves.sensitivities(each, names), strict=True):
                roc += [
                    (each.question.name, name, *at) for at in zip(FALSE_POSITIVE_RATES, curve, strict=True)
                ]
    yield "outcomes_survival", Tidy.of_rows("The curves of survival in the report", _SURVIVAL, survival)
    yield "outcomes_roc", Tidy.of_rows("Cross-validated ROC curves", _ROC, roc)


def _view(meaning: str, rows: Effects, columns: str) -> Tidy:
    table = Tidy(meaning, {})
    for name, _, other in (each.partition("=") for each in columns.split()):
        cells: pd.Series = rows[source := other or name].reset_index(drop=True)
        if declared := COLUMNS.get(source):
            units = "" if declared.units == "1" else declared.units
            column = Column(declared.meaning, units, f"{EFFECTS.name}/{source}")
        else:
            column = Column(_DERIVED[source])
        table.put(name, cells.mask(cells.isin([""])), column)
    return table
