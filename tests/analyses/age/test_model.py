"""The stage `age`, from simulated meshes to the store."""

import numpy as np
import pytest
import xarray as xr

from myocohort.analyses.age.design import AgeDesign
from myocohort.analyses.age.inclusion import include
from myocohort.analyses.age.methods import methods
from myocohort.errors import InputError
from myocohort.motion.flow import flow_with_jacobian
from myocohort.motion.model import from_tensor
from myocohort.motion.strain import segmental_strain
from myocohort.regression.analysis.trajectory import motion_at
from myocohort.simulate.regions import AGE_SEGMENTS
from myocohort.simulate.surfaces import reference_surface
from myocohort.simulate.truth import age_slope, volumes
from myocohort_services.backends.interface import Choice
from myocohort_services.engine import LazyEngine
from tests.findings import results_of, said, shown
from tests.motion.hearts import HEART, wall


def reasons(run):
    return " ".join(entry.reason for entry in run.left_out)


def test_the_planted_effect_is_found_in_its_segments_with_its_slope(trial):
    trial.run(comparisons="true", permutations=39)
    age = trial.read()
    assert age["beats_baseline"].all()
    assert age["model"].values.tolist() == ["control", "patient"]
    assert np.isfinite(age["predicted_age"]).all()
    assert age["method_error"].notnull().all()
    assert age["slope_difference_p_value"].item() > 0.05
    assert age["site_confounded"].any()
    np.testing.assert_allclose(age["peak_phase"], trial.read("motion")["mean_peak_phase"])

    heart, planted = wall(), np.array(AGE_SEGMENTS) - 1
    slopes = []
    assert set(age["region_effect"].mean("model")[0].to_series().nlargest(4).index) == set(AGE_SEGMENTS)
    for name in age["model"].values:
        model = age.sel(model=name)
        assert abs(model["region_weight"][0]).idxmax().item() in AGE_SEGMENTS
        dims = ("value", "affine", "region", "time")
        expected = xr.DataArray(
            motion_at(model, [40, 60], volumes(HEART, reference_surface("lv_endo"))["edv"]),
            {"time": age["time"]},
            dims,
        )
        at_peak = expected.interp(time=age["peak_phase"].item())
        matrices = from_tensor(at_peak.transpose("affine", "region", "value").values)
        jacobians = flow_with_jacobian(heart.weights, matrices, heart.points)[1]
        slopes.append(np.diff(segmental_strain(heart, jacobians)["circumferential_strain"]) / 20)
    found, true = np.mean(slopes, axis=0)[:, 0], age_slope(trial.design)["circumferential"]
    assert found[planted].mean() == pytest.approx(true[planted].mean(), rel=0.2)
    assert np.abs(np.delete(found - true, planted)).mean() < 0.15 * true[planted].mean()


def test_slopes_are_not_compared_between_groups_that_share_no_site(trial):
    trial.table["group"] = np.where(trial.table["site"] == "site-1", "control", "patient")
    assert "group and site cannot be told apart" in reasons(trial.run())
    assert "slope_difference_p_value" not in trial.read()


def test_groups_that_differ_in_age_and_motion_show_no_effect_of_age(trial):
    old = trial.table["age"] > trial.table.groupby("site")["age"].transform("median")
    trial.table["group"] = np.where(old, "old", "control")
    trial.table["age"] = np.random.default_rng(0).uniform(20, 35, 60) + 35 * old
    assert "are not compared" in reasons(trial.run(permutations=39))
    assert not trial.read()["beats_baseline"].any()
    trial.run(by_group="false", permutations=39)
    assert trial.read()["beats_baseline"].to_series().to_dict() == {("all", "age"): False}
    del trial.table["group"]
    # With two folds, whether so weak an effect is found depends on who falls into which.
    trial.run(permutations=39, inner_folds=5)
    assert trial.read()["beats_baseline"].all()


def test_only_what_changed_is_computed_again_and_order_and_batch_change_nothing(trial, new_trial):
    trial.run()
    before, both_groups = trial.read(), trial.work["Age model: bootstrap"]
    trial.run(batch=3)
    assert not trial.work

    other = new_trial()
    other.table = other.table.sample(frac=1, random_state=0)
    other.run(batch=3)
    xr.testing.assert_allclose(other.read().sel(subject=before["subject"]), before, rtol=0, atol=1e-7)

    changed = trial.table.index[trial.table["group"] == "patient"][0]
    trial.table.loc[changed, "age"] += 9
    trial.run()
    assert trial.work["Age model: bootstrap"] == both_groups / 2
    assert trial.read()["predicted_age"][changed] == before["predicted_age"][changed]
    assert (trial.read()["predicted_age"] != before["predicted_age"]).any()


def test_two_ray_workers_give_what_one_process_gives(trial, new_trial):
    trial.run(comparisons="true")
    other = new_trial()
    other.run(comparisons="true", batch=2, choice=Choice("ray", workers=2))
    xr.testing.assert_allclose(other.read(), trial.read(), rtol=0, atol=1e-7)


def test_who_cannot_be_modelled_is_left_out_with_the_reason_and_the_rest_go_on(trial):
    table = trial.table
    table["group"] = ["<b>rare"] * 7 + [None] * 8 + ["main"] * 45
    table.loc[20, "age"], table.loc[21, "sex"], table.loc[22, "site"] = None, None, "alone"
    table["exclude"] = np.where(table.index == 23, "yes", "")
    table["repeat_of"] = np.where(table.index == 24, table["subject"][30], "")
    run = trial.run(
        '[groups]\nreference = "main"', covariates='"Sex"', responses='["BSA", "age"]', variant='"quadratic"'
    )
    assert "no model of group <b>rare: a model needs 8 subjects, and there are 7" in reasons(run)
    assert f"with no age are not in the model: {table['subject'][20]}." in reasons(run)
    assert f"with no sex are not in the model: {table['subject'][21]}." in reasons(run)
    assert not run.set_aside
    age = trial.read()
    assert age["subjects"].to_series().to_dict() == {"(no group)": 8, "main": 41}
    assert np.flatnonzero(age["predicted_age"].isnull()).tolist() == [*range(7), 20, 21, 23, 24]
    assert age["site_subjects"].sel(site="alone").values.tolist() == [0, 1]
    assert age["covariate"].values.tolist() == ["sex=F", "sex=M"]
    assert age["term_weight"].shape == (2, 2, 2)
    assert len([name for name in shown(results_of(trial.store), "age") if "predictions" in name]) == 2


def test_more_components_than_the_subjects_can_determine_are_said_and_reported_as_used(trial):
    trial.table = trial.table[:10].assign(site="one", group="one")
    run = trial.run(components=20)
    # Ten subjects, less their mean, less the one that is held out.
    assert trial.read()["components"].item() == 8
    assert "fewer than the 20 `components` asked for" in reasons(run)
    assert "no more than 8" in reasons(run)
    sentences = methods(results_of(trial.store), lambda *_: "")
    assert "The number of components was fixed at 8." in sentences


def test_a_route_of_measurement_counts_as_a_site(trial):
    motion, run = trial.read("motion"), trial.run(until="motion")
    design = AgeDesign.of(run.study, run.results["lv_fit"], motion)
    motion["stratum"][:30], motion["peak_phase"][0] = "cine", np.nan
    groups, left_out = include(design, motion)
    assert len(groups["control"].sites) == len(set(groups["control"].cohort.sites)) == 6
    assert "only part of a cycle" in left_out[0].reason
    assert sum(len(each.rows) for each in groups.values()) == 59
    # A site of one would have no weight, so the only subject of a route joins the others.
    motion["stratum"][:30], motion["stratum"][1] = "endocardium", "cine"
    assert [len(each.sites) for each in include(design, motion)[0].values()] == [3, 3]


def test_one_site_without_groups_unfolded(trial):
    trial.table = trial.table.drop(columns=["site", "group"])
    trial.run(variant='"unfolded"', components=2, restarts=0, until="age effects")
    age = trial.read()
    assert age["parameters"].item() == 2 * 5916
    assert age["unfolded_weight_interval"].shape == (1, 2, 12, 17, 29, 2)
    assert "site_share" not in age
    assert len(said(trial.store, "age")) == 1


def test_bootstraps_whose_weights_would_not_fit_are_not_started(trial, monkeypatch):
    monkeypatch.setattr(LazyEngine, "memory", lambda _: 4 * 2**30)
    # Each of these resamples has 2 x 5,916 weights, which comes to 9 GB.
    run = trial.run(variant='"unfolded"', components=2, bootstraps=100_000)
    assert "fewer bootstraps" in reasons(run)
    assert "age" not in run.fingerprints


def test_too_few_ages_constant_ages_no_ages_and_too_little_memory(trial, monkeypatch):
    ages = trial.table["age"].copy()
    trial.table["age"] = ages.where(ages.index < 10)
    assert "needs 8 subjects" in reasons(trial.run())
    trial.table["age"] = 40
    assert "age does not vary" in reasons(trial.run())
    del trial.table["age"]
    run = trial.run()
    assert "age" not in run.fingerprints
    assert not run.left_out
    trial.table["age"] = ages
    monkeypatch.setattr(LazyEngine, "memory", lambda _: 2**20)
    assert "GiB of memory" in reasons(trial.run())
    assert not trial.work


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"responses": '"weight"'}, "'weight' is not in the table.*age, bsa, sex"),
        ({"responses": '"site"'}, "'site' is text"),
        ({"covariates": '["pulse"]'}, "subject sim-0003 has 'about 70'"),
        ({"covariates": '["Age (years)"]'}, "named twice"),
    ],
)
def test_columns_that_cannot_be_used_are_refused_before_the_run(trial, settings, message):
    trial.table["pulse"] = ["about 70" if row == 2 else str(50 + row) for row in range(60)]
    with pytest.raises(InputError, match=message):
        trial.write(**settings)
