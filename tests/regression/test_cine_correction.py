"""Meshes, cines with long axes and cines without, in one model."""

import numpy as np

from myocohort.regression.analysis.cine_correction import CineCorrection


def test_a_planted_trend_leaves_the_cines_and_an_assumed_shortening_becomes_the_measured_one():
    random, route = np.random.default_rng(0), np.arange(30) % 3
    sizes = np.where(route[:, None] == 0, np.nan, random.uniform(3, 6, (30, 2)))
    true, trend = random.normal(size=(12, 17, 4)), random.normal(size=(2, 12, 17, 4))
    motions, assumed = true + np.tensordot(np.nan_to_num(sizes - np.nanmean(sizes, 0)), trend, 1), route == 2
    motions[assumed, 8:] += 5

    correction = CineCorrection.learn(motions, sizes, assumed, route)
    np.testing.assert_allclose(correction.apply(motions, sizes, assumed), [true] * 30, atol=1e-9)
    # The trend is not continued to a heart that is larger than any that it was learnt from.
    largest, beyond = (
        correction.apply(true[None], f * np.nanmax(sizes, 0)[None], assumed[:1]) for f in (1, 2)
    )
    np.testing.assert_array_equal(largest, beyond)
