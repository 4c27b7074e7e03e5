"""The shared fit against refitting, on latent points made to stress it."""

import numpy as np

from myocohort.uncertainty.decoder import decode, decode_all
from myocohort.uncertainty.deviates import quasi_random_deviates
from myocohort.uncertainty.ladder import fit_scales, plan_ladder
from myocohort.uncertainty.plain import refit

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(120, 4)) * [1, 0.1, 0.01, 0.001]
POINTS[:2, 0] = -30, 9
LATENT = POINTS + 0.05 * RANDOM.normal(size=(3, 120, 4))
DATA = np.sin(3 * POINTS @ RANDOM.normal(size=(4, 6)))
DEVIATES = quasi_random_deviates(100, 3, 0)


def test_subjects_that_change_the_diameter_or_the_number_of_scales():
    ladder = plan_ladder(LATENT[0])
    assert np.flatnonzero(ladder.widths < ladder.width).tolist() == [0, 1]
    assert len(set(ladder.scales)) > 1
    refitted = [refit(LATENT, 0, DATA, DEVIATES, subject) for subject in range(25)]
    np.testing.assert_allclose(decode_all(LATENT, 0, DATA, DEVIATES)[:25], refitted, rtol=1e-4, atol=1e-12)


def test_one_batch_can_hold_ladders_of_different_lengths():
    """The density is set just at a rung, so that leaving out a subject decides whether it is reached."""
    for stretch in np.linspace(1, 1.45, 40):
        latent = LATENT[:, :30].copy()
        latent[:, 0] *= stretch
        if len(set(plan_ladder(latent[0]).scales[2:])) > 1:
            break
    assert len(set(plan_ladder(latent[0]).scales[2:])) > 1
    refitted = [refit(latent, 0, DATA[:30], DEVIATES, subject) for subject in range(30)]
    np.testing.assert_allclose(decode_all(latent, 0, DATA[:30], DEVIATES), refitted, rtol=1e-4, atol=1e-12)


def test_the_batch_does_not_matter():
    ladder = plan_ladder(LATENT[0])
    fit = fit_scales(LATENT[0], DATA, ladder)
    together = decode(LATENT, 0, DATA, DEVIATES, ladder, *fit, np.arange(40))
    for size in (1, 7):
        blocks = np.split(np.arange(40), range(size, 40, size))
        apart = np.concatenate([decode(LATENT, 0, DATA, DEVIATES, ladder, *fit, each) for each in blocks])
        np.testing.assert_allclose(apart, together, rtol=1e-9)


def test_few_subjects_with_many_features_are_decoded_in_their_own_basis():
    latent, data = LATENT[:, :30], 5 + np.sin(3 * POINTS[:30] @ np.random.default_rng(1).normal(size=(4, 90)))
    assert fit_scales(latent[0], data, plan_ladder(latent[0]))[2].shape == (30, 90)
    found = decode_all(latent, 0, data, DEVIATES)
    refitted = [refit(latent, 0, data, DEVIATES, subject) for subject in range(30)]
    np.testing.assert_allclose(found, refitted, rtol=1e-4, atol=1e-12)
