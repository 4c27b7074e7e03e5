"""`myocohort predict`."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from myocohort.motion.meshes.ventricle import Tracked
from myocohort_services.cli.app import build
from tests.analyses.age.cohorts import read
from tests.motion.hearts import write_frames

SETTINGS = {"covariates": '["sex", "bsa"]', "variant": '"quadratic"', "components": 2, "restarts": 0}


def predict(trial, table, *options):
    table.to_csv(trial.folder / f"{trial.name}-new.csv", index=False)
    arguments = ["predict", str(trial.file), str(trial.folder / f"{trial.name}-new.csv"), *options]
    result = CliRunner().invoke(build(), arguments, catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout) if "--json" in options else result.output


@pytest.fixture(scope="module")
def trained(new_trial):
    """The study without its first subject, and the whole study's predictions with each subject left out."""
    trial = new_trial()
    everyone = trial.table
    trial.run(**SETTINGS, folds=60)
    left_out = trial.read()["predicted_age"].values
    trial.table = everyone[1:]
    trial.run(**SETTINGS)
    return trial, everyone.drop(columns="age"), left_out


def test_a_new_subject_gets_what_it_got_when_held_out(trained):
    trial, table, left_out = trained
    typed = table[:2].assign(
        site=table["site"].str.upper(), sex=table["sex"].map({"F": "female", "M": "Male"})
    )
    status, found = predict(trial, typed, "--json")
    new, known = found["predictions"]
    assert status == 0
    assert new["predicted_age"] == pytest.approx(left_out[0], abs=1e-6)
    assert (new["model"], new["site_known"]) == (table["group"][0], True)
    assert "trained the model" in known["notes"][0]


def test_enlarging_a_heart_does_not_change_its_predicted_age(trained):
    trial, table, left_out = trained
    heart = read(trial.folder / table["lv_endo"][0])
    write_frames(trial.folder / "enlarged", Tracked(1.3 * heart.points, heart.triangles))
    (found,) = predict(trial, table[:1].assign(lv_endo="enlarged"), "--json")[1]["predictions"]
    assert found["predicted_age"] == pytest.approx(left_out[0], abs=0.01)


def test_an_unseen_site_gets_what_it_got_when_the_site_was_left_out_and_says_so(trial):
    everyone, site = trial.table, trial.table["site"] == "site-3"
    trial.table = everyone[everyone["group"] == "control"]
    trial.run(components=2, restarts=0)
    expected = trial.read()["predicted_site_out"].sel(response="age")
    trial.table = everyone[(everyone["group"] == "control") & ~site]
    trial.run(components=2, restarts=0)
    _, found = predict(trial, everyone[(everyone["group"] == "control") & site][:2], "--json")
    assert len(found["predictions"]) == 2
    for each in found["predictions"]:
        assert each["predicted_age"] == pytest.approx(expected.sel(subject=each["subject"]).item(), abs=1e-6)
        assert not each["site_known"]
        assert "has not seen site site-3" in each["notes"][0]
    assert "unknown" in predict(trial, everyone[site][:1], "--group", "control")[1]


def test_faulty_subjects_are_set_aside_and_the_others_are_predicted(trained):
    trial, table, _ = trained
    table = table[:5].assign(subject=["[red]", "no bsa", "odd sex", "no files", "no ventricle"], group=None)
    table.loc[1, "bsa"], table.loc[2, "sex"] = np.nan, "unrecorded"
    table.loc[3, "lv_endo"], table.loc[4, "lv_endo"] = "nowhere", None
    status, found = predict(trial, table, "--json")
    assert status == 3
    assert [(each["subject"], each["model"]) for each in found["predictions"]] == [
        ("[red]", "control"),
        ("[red]", "patient"),
    ]
    reasons = {each["subject"]: each["reason"] for each in found["set_aside"]}
    assert reasons.keys() == {"no bsa", "odd sex", "no files"}
    assert "one of F, M" in reasons["odd sex"]
    assert "no ventricle" in found["cautions"][-1]
    assert predict(trial, table[3:4], "--json")[1]["predictions"] == []
    status, text = predict(trial, table[:1], "--group", "Control")
    assert (status, "[red]" in text, "patient" in text) == (0, True, False)


def test_what_cannot_be_predicted_is_refused(trained, trial):
    status, text = predict(trained[0], trained[1], "--group", "athlete")
    assert (status, "Choose from control, patient" in text) == (2, True)
    status, text = predict(trained[0], trained[1].drop(columns="lv_endo"))
    assert (status, "no left ventricle" in text) == (2, True)
    trial.write()
    status, text = predict(trial, trial.table)
    assert (status, "Run the study first" in text) == (2, True)
