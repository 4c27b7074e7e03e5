"""Where descriptors disagree, and in whom, against planted truth."""

import numpy as np
import pytest

from myocohort import estimate_uncertainty
from myocohort.uncertainty.disagreement import EXCESS_OF_READINGS, standing_out
from tests.uncertainty.descriptors import strain_maps

MAP = strain_maps(60, 80)[0]


@pytest.mark.parametrize("units", [lambda x: x, lambda x: 7 - 300 * x, np.exp])
def test_a_patch_is_found_in_any_units_though_a_third_descriptor_agrees(units):
    patch = np.outer(np.arange(60) < 6, np.arange(80) < 10)
    found = estimate_uncertainty([MAP, MAP, units(MAP + 0.08 * patch)], draws=6)["disagreement"].values
    assert found[patch].mean() > 20 * found[:, 10:].mean()
    assert set(np.argsort(-found.mean(axis=1))[:6]) == set(range(6))


def test_the_disagreement_is_the_residual_of_the_training_subjects_line():
    other = strain_maps(60, 80)[1]
    other[:, 1] = 0.1
    found = estimate_uncertainty([other, MAP], reference=1, training=range(40), draws=6)["disagreement"]
    line = np.polynomial.Polynomial.fit(other[:40, 0], MAP[:40, 0], 1)
    np.testing.assert_allclose(found[:, 0], np.abs(MAP[:, 0] - line(other[:, 0])), atol=1e-12)
    np.testing.assert_allclose(found[:, 1], np.abs(MAP[:, 1] - MAP[:40, 1].mean()), atol=1e-12)


def test_the_floor_is_the_uncertainty_of_copies():
    found = estimate_uncertainty([MAP, MAP[:, :30] ** 2], draws=6)
    assert "disagreement" not in found
    np.testing.assert_array_equal(found["floor"], estimate_uncertainty([MAP, MAP], draws=6)["uncertainty"])


def test_the_manifold_finds_a_mild_wide_disagreement_that_noise_hides_from_the_direct_sd():
    first = strain_maps(100, 400)[0]
    second = first + np.random.default_rng(0).normal(0, 0.03, first.shape)
    second[:4] += 0.045
    found = estimate_uncertainty([first, second], draws=12)
    zones, everyone = found["direct_sd"].values.reshape(100, 8, -1).mean(axis=2), np.ones(100, bool)
    assert not standing_out(zones, None, everyone, EXCESS_OF_READINGS).any()
    named = standing_out(zones, found["uncertainty"].values.mean(axis=1), everyone, EXCESS_OF_READINGS).any(
        axis=1
    )
    assert np.flatnonzero(named).tolist() == [0, 1, 2, 3]
