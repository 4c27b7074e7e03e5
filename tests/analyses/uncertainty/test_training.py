"""Who is aligned and who is placed, from run to run."""

import numpy as np
import pytest

from myocohort import estimate_uncertainty
from myocohort.analyses.uncertainty import stored_maps
from myocohort.errors import InputError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.store.groups import open_group
from myocohort.uncertainty.modes import shape_modes
from myocohort_services.backends.interface import Choice
from myocohort_services.engine import LazyEngine
from tests.analyses.uncertainty.cohorts import ONE_COMPARISON, run_stages, write_rv
from tests.uncertainty.descriptors import strain_maps

MAPS = strain_maps(60, 12).astype(np.float32)


def go(folder, maps, training="20", more="", **columns):
    """The stored group, or why there is none, and the number of tasks that decoded."""
    folder.mkdir(exist_ok=True)
    study, tasks = write_rv(folder, maps, f"{ONE_COMPARISON}training = {training}\n{more}", **columns), {}
    with LazyEngine(
        Choice("serial"), TasksSettings(), lambda label, _, n: tasks.update({label: n})
    ) as engine:
        left_out = run_stages(study, engine)
    found = left_out or open_group(study.store, "uncertainty", chunks=None).isel(comparison=0).load()
    return found, tasks.get("Uncertainty", 0)


def test_sites_and_groups_have_their_shares_and_the_rest_are_placed(tmp_path):
    site, group = np.repeat(["a", "b"], [48, 12]), np.tile(["control", "control", "control", "ill"], 15)
    maps = MAPS.copy()
    found, _ = go(tmp_path, maps, site=site, group=group)
    trained = found["trained"].values
    assert [trained[(site == s) & (group == g)].sum() for s in "ab" for g in ("control", "ill")] == [
        12,
        4,
        3,
        1,
    ]
    expected = estimate_uncertainty(maps, training=np.flatnonzero(trained))["uncertainty"]
    np.testing.assert_allclose(found["uncertainty"], expected, rtol=1e-7)
    np.testing.assert_allclose(found["sd_uncertainty"], expected.std("subject", ddof=1), rtol=1e-6)
    assert found["regional_uncertainty"].notnull().all()
    assert "shape_mode" not in found

    again, _ = go(tmp_path / "fresh", maps, '"Chosen"', chosen=trained)
    np.testing.assert_array_equal(again["uncertainty"], found["uncertainty"])
    backward, _ = go(tmp_path / "backward", maps[:, ::-1], site=site[::-1], group=group[::-1])
    np.testing.assert_array_equal(backward["trained"][::-1], trained)
    np.testing.assert_array_equal(go(tmp_path, maps, '"Ill"', group=group)[0]["trained"], group == "ill")


def test_the_training_set_is_kept_until_one_of_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(stored_maps, "_MOST_ROWS", 10)
    first, _ = go(tmp_path, MAPS[:, :40])
    maps = MAPS.copy()
    maps[:, 59] *= 8
    more, tasks = go(tmp_path, maps)
    assert tasks == 2
    np.testing.assert_array_equal(more["uncertainty"][:40], first["uncertainty"])
    assert np.flatnonzero(more["outside"]).tolist() == [59]
    assert not more.attrs["training_change"]
    renamed, tasks = go(tmp_path, maps, subject=[f"x{row}" for row in range(60)])
    assert (tasks, renamed.attrs["training_change"]) == (0, "")

    one, other = np.flatnonzero(first["trained"])[:2]
    names = {"subject": [f"x{row}" for row in range(60)]}
    maps[:, one] *= 1.01
    changed, _ = go(tmp_path, maps, **names)
    np.testing.assert_array_equal(changed["trained"], more["trained"])
    assert f"x{one} " in changed.attrs["training_change"]
    maps[:, other] = np.nan
    lost, _ = go(tmp_path, maps, **names)
    assert (lost["trained"].sum(), (lost["trained"].values & more["trained"].values).sum()) == (20, 19)
    assert f"x{other} " in lost.attrs["training_change"]
    assert np.flatnonzero(~lost["in_model"]).tolist() == [other]
    assert lost["mean_uncertainty"].notnull().all()


def test_the_modes_do_without_subjects_that_lack_coordinates(tmp_path):
    shapes = np.random.default_rng(0).normal(size=(20, 12, 3)).astype(np.float32)
    shapes[8:] = np.nan
    found, _ = go(tmp_path, MAPS[:, :20], shapes=shapes)
    modes = shape_modes(shapes[:8].astype(float), found["uncertainty"].values[:8])
    np.testing.assert_allclose(found["shape_score"][:8], modes.shape_score, atol=1e-9)
    assert found["shape_score"][8:].isnull().all()


def test_what_cannot_be_placed_or_chosen_is_refused(tmp_path):
    assert "training = 60" in str(go(tmp_path, MAPS, more="correspondences = 5")[0])
    for training, columns, cause in (
        ('"ill"', {"group": "well"}, "neither a group nor"),
        ('"ill"', {"ill": "maybe"}, "neither a group nor"),
        ('"ill"', {"group": "ill", "ill": "yes"}, "both a group and a column"),
        ("5", {}, "12 or more"),
        ("true", {}, "12 or more"),
    ):
        with pytest.raises(InputError, match=cause):
            go(tmp_path, MAPS, training, **columns)
