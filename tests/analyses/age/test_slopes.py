"""What changes with age and where, the slope within persons, and responses of two values."""

import re

import numpy as np
import pandas as pd
import pytest

from myocohort.analyses.age.timing import timing_findings
from myocohort.analyses.inference.answers import answers, effects_of
from myocohort.analyses.inference.figures import measures
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.simulate.regions import AGE_SEGMENTS
from tests.findings import effects, exported, results_of, said


def test_the_finding_names_a_planted_segment_and_visits_give_a_slope_of_their_own(trial):
    # Each control gets a second visit with another control's heart, at that one's age, from the same site.
    first = trial.table.assign(participant=trial.table.subject, visit=1)
    later = first[first.group == "control"].sort_values("age").assign(visit=2)
    later["participant"] = later.groupby("site").participant.transform(np.roll, 4)
    trial.table = pd.concat([first, later.assign(subject=later.subject + "b")])
    trial.run(until="effects")
    planted = [SEGMENT_NAMES[segment - 1] for segment in AGE_SEGMENTS]
    slopes = effects(trial.store, "topic == 'slopes' and kind == 'segment' and feature.str.contains('circ')")
    slopes = slopes[slopes.place.isin(planted)].groupby(["question", "group"])[["n", "estimate"]].mean()
    assert slopes.n.to_dict() == dict.fromkeys(
        [("age", "control"), ("age", "patient"), ("age within persons", "control")], 30
    )
    between, within = slopes.estimate[:, "control"]
    assert between == pytest.approx(0.1 * trial.design.age_effect, rel=0.3)
    assert within == pytest.approx(between, rel=0.2)
    sentence = next(each for each in said(trial.store, "slopes") if "segment" in each)
    assert "weaker" in sentence
    assert any(segment in sentence for segment in planted)

    results = results_of(trial.store)
    (answer,) = (
        each
        for each in answers(results, "slopes")
        if each.question.model == "paired" and each.question.among == "control"
    )
    row = answer.measures.query("feature == 'lv_ef'")
    drawn = np.concatenate([each.x for each in measures(answer, row, "main").panels[0].series])
    first_visits = results.table.query("group == 'control' and not subject.str.endswith('b')").index
    assert drawn == pytest.approx(
        row.estimate / results["measures"]("lv_ef")[first_visits].std(ddof=1), rel=1e-4
    )


def test_the_tests_over_the_cycle_are_exported_and_reconciled_with_those_at_end_systole(trial):
    trial.run(until="effects")
    results = results_of(trial.store)
    table, rows = exported(results, "groups")["slopes_by_phase"], effects_of(results)
    assert table["slope"].equals(rows.query("kind == 'phase'")["estimate"].reset_index(drop=True))
    found = table.query("finding and place != '' and feature.str.contains('circ')")
    assert found["place"].mode()[0] in [SEGMENT_NAMES[segment - 1] for segment in AGE_SEGMENTS]

    named = re.search(r"most in the ([a-z ]+),", timing_findings(results)[0].text)[1]
    at_end_systole = rows["kind"] == "segment"
    for leader in (named, "apical anterior"):
        rows.loc[at_end_systole, "finding"] = rows["place"][at_end_systole] == leader
        results.remembered = {key: kept for key, kept in results.remembered.items() if kept is rows}
        assert (f"The {leader}" in timing_findings(results)[0].text) == (leader != named)


@pytest.mark.parametrize("column", ["group", "flag"])
def test_motion_tells_two_groups_apart_and_gets_no_credit_for_the_site(trial, column):
    table = trial.table
    old = table.age > table.groupby("site").age.transform("median")
    noise = np.random.default_rng(0).random(60) < table.site.str[-1].astype(int) / 2 - 0.45
    trial.table = table.assign(
        group=np.where(old, "aged", "control"), flag=1 * old, local=np.where(noise, "yes", "no")
    )
    trial.run(responses=f'["{column}", "local"]', permutations=39)
    age = trial.read().sel(model="all")
    assert age.predicted_value.values.tolist() == ["aged" if column == "group" else "1", "yes"]
    assert age.auc[0] > 0.8
    assert age.auc[1] < 0.7
    assert (age.p_value <= 0.05).values.tolist() == [True, False]
