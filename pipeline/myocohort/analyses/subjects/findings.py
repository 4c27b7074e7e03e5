"""Who was studied, who was set aside, and how far site is confounded."""

from collections import defaultdict

import numpy as np

from myocohort.arrays import BoolArray
from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Results
from myocohort.regression.recipe import SIGNIFICANT

_MOST_NAMED = 8


def findings(results: Results) -> list[Text]:
    return [_who(results), _how_many(results), *_set_aside(results), *confounding(results)]


def analysed(results: Results) -> dict[str, BoolArray]:
    """Who is in each analysis that gave results, or that set anyone aside."""
    tried = {each["analysis"] for each in results.record["set_aside"]}
    return {
        each.name: each.analysed(results) if each in results.shown else np.zeros(len(results.table), bool)
        for each in results.analyses
        if each.analysed and (each in results.shown or each.name in tried)
    }


def confounding(results: Results) -> list[Text]:
    sites, said = results.get("sites"), list[Text]()
    if sites is None:
        return said
    for name, size in (
        ("age", f"site accounts for {words.number(100 * sites('age_share'), 0)} % of the variance of age"),
        ("group", f"Cramér's V = {words.number(sites('group_association'), 2)}, on a scale from 0 to 1"),
    ):
        if np.isfinite(p := sites(f"{name}_p_value")):
            evidence = f"({size}; {words.p_equals(p)})"
            said.append(
                Text(f"Site is confounded with {name} {evidence}.", "caution")
                if p <= SIGNIFICANT
                else Text(f"Site is not clearly confounded with {name} {evidence}.")
            )
    return said


def _who(results: Results) -> Text:
    table = results.table
    counted = results.counted
    kind = "simulated subject" if results.simulated == len(table) else "subject"
    text = words.counted(int(counted.sum()), kind)
    if (sites := table["site"][counted & (table["site"] != "")].nunique()) > 1:
        text += f" from {sites} sites"
    if len(groups := results.by_group(counted)) > 1:
        text += f": {words.listed(each.label for each in groups)}"
    if len(ages := table["age"][counted].dropna()) > 1:
        text += f", aged {words.interval(ages.min(), ages.max(), 0)}"
    text += "."
    excluded = int(table["excluded"].sum())
    later = int(table["later_visit"].sum())
    repeats = len(table) - excluded - later - int(counted.sum())
    if later:
        text += f" They have {words.counted(later, 'later visit')}."
    if excluded:
        text += f" The table excludes {excluded:,} more."
    if repeats:
        text += f" It also has {words.counted(repeats, 'repeat reading')}, kept out of all means and models."
    return Text(text)


def _how_many(results: Results) -> Text:
    done = {name: int(kept.sum()) for name, kept in analysed(results).items()}
    if not any(done.values()):
        return Text("Nobody could be analysed.", "caution")
    return Text(
        f"Analysed: {words.listed(f'{n:,} for the {results.title_of(name)}' for name, n in done.items())}."
    )


def _set_aside(results: Results) -> list[Text]:
    names: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in results.record["set_aside"]:
        names[each["analysis"]][each["cause"]].append(each["subject"])
    said = []
    for analysis, by_cause in names.items():
        causes = sorted(by_cause, key=lambda cause: -len(by_cause[cause]))
        why = "; ".join(f"{cause} ({words.some_of(by_cause[cause], _MOST_NAMED)})" for cause in causes)
        count = words.counted(sum(map(len, by_cause.values())), "subject")
        text = f"{count} set aside from the {results.title_of(analysis)}"
        said.append(Text(f"{text}: {why}.", "caution", brief=f"{text}."))
    return said or [Text("Nobody was set aside.")]
