"""The stages `uncertainty` and `sweep_uncertainty`, on a small simulated cohort."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from pydantic import ValidationError

from myocohort import estimate_uncertainty
from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.rv import paraview
from myocohort.analyses.study_file import load_study
from myocohort.analyses.sweep.settings import SweepSettings
from myocohort.analyses.uncertainty import comparison
from myocohort.analyses.uncertainty.analysis import ANALYSIS
from myocohort.analyses.uncertainty.cohort import floor_sample
from myocohort.analyses.uncertainty.settings import UncertaintySettings
from myocohort.outputs.blocks import Text
from myocohort.outputs.figures.figure import Figure
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.uncertainty.modes import shape_modes
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from myocohort_services.engine import LazyEngine
from tests.findings import results_of, said

MINE = {"mine/=1": ["Circumferential / heat", "area"]}
ONLY_MINE = UncertaintySettings(default_comparisons=False, comparisons=MINE)


def go(study, stop_after=None, **settings):
    """The outcome, and the number of tasks under each label."""
    tasks = {}

    def progress(label, ended, total):
        tasks[label] = total
        if (label, ended) == stop_after:
            raise KeyboardInterrupt

    study = replace(study, settings=study.settings.model_copy(update=settings))
    return run_stages(study, leading_to(["subjects", "sweep_uncertainty"]), Choice("serial"), progress), tasks


def decoded(tasks):
    return {label: count for label, count in tasks.items() if label.startswith("Uncertainty")}


def read(study, group):
    return xr.open_zarr(study.store, group=group, consolidated=False)


def strain(rv, *maps):
    values = rv["strain_es"].isel(subject=rv["in_mean"].values)
    return [values.sel(measure=measure, definition=definition).values for measure, definition in maps]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Thirteen subjects, then one that is excluded and one repeat reading."""
    design = Design(subjects=14, repeats=1, lv=False, coarse=True, frames=4)
    study = load_study(str(write_cohort(tmp_path_factory.mktemp("uncertainty") / "cohort", design)))
    subjects = (*study.subjects[:13], replace(study.subjects[13], exclude=True), study.subjects[14])
    settings = study.settings.model_copy(update={"uncertainty": UncertaintySettings(comparisons=MINE)})
    study = replace(study, subjects=subjects, settings=settings)
    go(study)
    return study


@pytest.fixture
def study(finished, tmp_path):
    return replace(finished, store=str(shutil.copytree(finished.store, tmp_path / "results.zarr")))


def test_every_comparison_is_that_of_the_function(finished):
    rv, stored = read(finished, "rv"), read(finished, "uncertainty").load()
    long_axis, heat, geodesic = (("longitudinal", name) for name in ("long_axis", "heat", "geodesic"))
    around = ("circumferential", "long_axis")
    comparisons = {
        "long_axis_vs_heat": (long_axis, heat),
        "long_axis_vs_geodesic": (long_axis, geodesic),
        "long_axis_vs_both": (long_axis, heat, geodesic),
        "longitudinal_vs_circumferential": (long_axis, around),
        "circumferential_vs_longitudinal": (around, long_axis),
        "mine/=1": (("circumferential", "heat"), ("area", "long_axis")),
    }
    assert list(stored["comparison"].values) == list(comparisons)
    for name, maps in comparisons.items():
        ours = stored.sel(comparison=name).isel(subject=slice(13))
        descriptors = strain(rv, *maps)
        expected = estimate_uncertainty(descriptors)
        for variable in ("uncertainty", "direct_sd"):
            np.testing.assert_allclose(ours[variable], expected[variable], rtol=1e-7)
            np.testing.assert_allclose(
                ours[f"mean_{variable}"], expected[variable].mean("subject"), rtol=1e-7
            )
        np.testing.assert_allclose(
            ours["sd_uncertainty"], expected["uncertainty"].std("subject", ddof=1), 1e-6
        )
        np.testing.assert_allclose(
            ours["latent"][: len(maps), :, :3], expected["latent"][..., :3], atol=1e-12
        )
        np.testing.assert_allclose(ours["eigenvalue"].dropna("dimension"), expected["eigenvalue"], rtol=1e-7)
        floor = estimate_uncertainty([descriptors[0]] * len(maps))["uncertainty"]
        np.testing.assert_allclose(ours["floor"], floor.mean("subject"), rtol=1e-7)
        assert ours["floor_share"] == pytest.approx(float(floor.mean() / expected["uncertainty"].mean()))
        correlation = np.corrcoef(ours["mean_uncertainty"], descriptors[0].std(axis=0))[0, 1]
        assert ours["correlation_with_population_sd"] == pytest.approx(correlation, abs=1e-5)


def test_zones_modes_and_subjects_outside_the_model(finished):
    rv, stored = (
        read(finished, "rv"),
        read(finished, "uncertainty").sel(comparison="long_axis_vs_both").load(),
    )
    assert stored["in_model"].values.tolist() == [True] * 13 + [False] * 2
    assert stored["trained"].values.tolist() == [True] * 13 + [False] * 2
    assert stored["uncertainty"][13].isnull().all()
    both = rv["strain_es"].sel(measure="longitudinal").values[[*range(13), 14]].swapaxes(0, 1)
    repeat = estimate_uncertainty(both, training=range(13)).isel(subject=13)
    np.testing.assert_allclose(stored["uncertainty"][14], repeat["uncertainty"], rtol=1e-7)
    np.testing.assert_allclose(stored["latent"][:, 14, :3], repeat["latent"][:, :3], atol=1e-12)
    assert stored["direct_sd"][13].isnull().all()
    assert stored["direct_sd"][14].notnull().all()

    maps, zone = stored["uncertainty"].values[:13], rv["point_zone"].values == 2
    means = np.average(maps[:, zone], axis=1, weights=rv["point_area"].values[:13, zone].astype(float))
    lateral = stored.sel(region="lateral_wall")
    np.testing.assert_allclose(lateral["regional_uncertainty"][:13], means)
    assert lateral["mean_regional_uncertainty"] == pytest.approx(means.mean())

    modes = shape_modes(rv["aligned_points"].values[:13].astype(float), maps)
    np.testing.assert_allclose(stored["shape_mode"], modes.shape_mode, atol=1e-8)
    np.testing.assert_allclose(stored["uncertainty_score"][:13], modes.uncertainty_score, atol=1e-10)


def explanation(results):
    return " ".join(each.text for each in ANALYSIS.section(results).blocks if isinstance(each, Text))


def test_an_uncertainty_that_is_mostly_floor_stays_in_the_store_alone(finished, tmp_path):
    stored, results = read(finished, "uncertainty").load(), results_of(finished.store)
    assert (stored["floor_share"] > 0.5).all()
    assert stored["uncertainty"][:, :13].notnull().all()
    (finding,) = said(finished.store, "uncertainty")
    regions = stored["regional_direct_sd"].sel(comparison="long_axis_vs_both")[:13].mean("subject")
    zones, whole = 100 * regions[3:], 100 * regions.sel(region="global")
    worst = str(zones.region.values[zones.values.argmax()]).replace("_", " ")
    assert f"most in the {worst}: an SD of {zones.max():.1f} points, against {whole:.1f}" in finding
    assert "identical maps" in explanation(results)
    figures = [each.name for each in ANALYSIS.section(results).blocks if isinstance(each, Figure)]
    assert figures == ["definitions-where", "direct-sd-definitions", "direct-sd-components"]
    table = dict(ANALYSIS.tables(results))["uncertainty_zones"].frame()
    assert table["uncertainty_percent"].isna().all()
    assert table["direct_sd_percent"].notna().all()
    paraview.series(results, 0, tmp_path)
    written = b"".join(each.read_bytes() for each in tmp_path.rglob("*.vt*"))
    assert b"direct_sd_long_axis_vs_both" in written
    assert b"uncertainty_" not in written


def test_the_floor_is_taken_on_the_same_subjects_in_any_order():
    maps = np.random.default_rng(0).normal(-0.2, 0.02, (200, 30))
    assert len(floor_sample(maps)) == 64
    np.testing.assert_array_equal(maps[floor_sample(maps)], maps[::-1][floor_sample(maps[::-1])])


def test_only_an_added_comparison_is_computed_after_reordering(finished, study):
    subjects = tuple(replace(each, age=33.0) for each in study.subjects[::-1])
    more = UncertaintySettings(comparisons={"new": ["shear", "area"], "renamed": MINE["mine/=1"]})
    _, tasks = go(replace(study, subjects=subjects), uncertainty=more)
    assert decoded(tasks) == {"Uncertainty": 2}
    before, after = (read(each, "uncertainty")["uncertainty"].values for each in (finished, study))
    np.testing.assert_array_equal(after[[0, 1, 2, 3, 4, 6], ::-1], before)


def test_an_interrupted_comparison_goes_on_from_its_finished_tasks(study, monkeypatch):
    monkeypatch.setattr(comparison, "_SUBJECTS_PER_TASK", 3)
    settings = ONLY_MINE.model_copy(update={"correspondences": 4, "mu": 0.5, "dims": 7, "draws": 20})
    with pytest.raises(KeyboardInterrupt):
        go(study, ("Uncertainty", 2), uncertainty=settings, seed=5)
    assert decoded(go(study, uncertainty=settings, seed=5)[1]) == {"Uncertainty": 3}
    maps = strain(read(study, "rv"), ("circumferential", "heat"), ("area", "long_axis"))
    expected = estimate_uncertainty(maps, correspondences=4, mu=0.5, dims=7, draws=20, seed=5)
    np.testing.assert_allclose(
        read(study, "uncertainty")["uncertainty"][0, :13], expected["uncertainty"], 1e-7
    )


def test_the_sweep_has_a_dimension_for_each_parameter(study):
    sweep = SweepSettings(neighbours=(10, 3, 13), correspondences=(0, 4), mu=(1, 0.1), dims=(90, 4))
    outcome, tasks = go(study, uncertainty=ONLY_MINE, sweep=sweep)
    assert decoded(tasks) == {"Uncertainty sweep": 16}
    assert "`neighbours` = 13" in outcome.run.left_out[0].reason
    swept, rv = read(study, "sweep_uncertainty").isel(comparison=0).load(), read(study, "rv")
    assert swept["mean_uncertainty"].dims == ("point", "neighbours", "correspondences", "mu", "dims")
    assert swept["mean_uncertainty"].sel(neighbours=13).isnull().all()
    assert swept["correlation_with_study"][0, 0, 0, 0] == pytest.approx(1)
    maps = strain(rv, ("circumferential", "heat"), ("area", "long_axis"))
    for values in ((10, 0, 1, 90), (3, 4, 1, 4), (10, 4, 0.1, 90), (3, 0, 0.1, 4)):
        where = dict(zip(("neighbours", "correspondences", "mu", "dims"), values, strict=True))
        expected = estimate_uncertainty(maps, **where | {"correspondences": values[1] or None})["uncertainty"]
        np.testing.assert_allclose(swept["mean_uncertainty"].sel(where), expected.mean("subject"), rtol=1e-7)
        whole = np.average(expected, axis=1, weights=rv["point_area"].values[:13])
        np.testing.assert_allclose(swept["global_uncertainty"].sel(where)[:13], whole, rtol=1e-6)

    wider = SweepSettings(neighbours=(3, 4))
    assert decoded(go(study, uncertainty=ONLY_MINE, sweep=wider)[1]) == {"Uncertainty sweep": 1}


def test_what_cannot_be_done_is_left_out_with_its_reason(study, monkeypatch):
    def reason(study, **settings):
        outcome, tasks = go(study, **settings)
        assert not decoded(tasks)
        assert "uncertainty" not in outcome.run.fingerprints
        return " ".join(each.reason for each in outcome.run.left_out)

    assert "`neighbours` is 13" in reason(study, uncertainty=UncertaintySettings(neighbours=13))
    assert reason(study, uncertainty=UncertaintySettings(default_comparisons=False)) == ""
    monkeypatch.setattr(LazyEngine, "memory", lambda _: 2**20)
    assert "13 subjects needs up to" in reason(study)
    assert "12 or more subjects" in reason(replace(study, subjects=study.subjects[:11]))


def test_copies_of_one_heart_keep_their_direct_sd(study):
    copies = tuple(replace(study.subjects[0], name=f"copy {number}") for number in range(12))
    outcome, _ = go(replace(study, subjects=copies), uncertainty=ONLY_MINE, sweep=SweepSettings(mu=(2,)))
    assert ["same values" in each.reason for each in outcome.run.left_out] == [True, True]
    stored = read(study, "uncertainty")
    assert np.isnan(stored["uncertainty"].values).all()
    assert (stored["mean_direct_sd"].values > 0).all()
    assert "could not be computed" in explanation(results_of(study.store))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"comparisons": {"a": ["area"]}}, "two or more"),
        ({"comparisons": {"a": ["area", "radial"]}}, "`radial` in `a` is no strain map"),
        ({"comparisons": {"a": ["area", "shear/hot"]}}, "a definition from long_axis, heat, geodesic"),
        ({"comparisons": {"long_axis_vs_heat": ["area", "shear"]}}, "name of a default comparison"),
        ({"draws": 3}, "`draws` must be above 3"),
    ],
)
def test_mistyped_settings_are_explained(settings, message):
    with pytest.raises(ValidationError, match=message):
        UncertaintySettings(**settings)
