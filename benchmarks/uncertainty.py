"""Uncertainty of a whole cohort, eigensolve included, against refitting the decoder for each subject."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import Ratio, peak_bytes, seconds
from myocohort import estimate_uncertainty
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.uncertainty.alignment import affinity, align, coupling
from myocohort.uncertainty.decoder import decode, decode_placed
from myocohort.uncertainty.deviates import quasi_random_deviates
from myocohort.uncertainty.ladder import fit_scales, plan_ladder
from myocohort.uncertainty.placement import Extension, place
from myocohort.uncertainty.plain import refit
from myocohort_services.backends.interface import Choice
from myocohort_services.engine import LazyEngine
from tests.analyses.uncertainty.cohorts import ONE_COMPARISON, run_stages, write_rv
from tests.uncertainty.descriptors import strain_maps

POINTS = 822
DEVIATES = quasi_random_deviates(100, 3, seed=0)
_REFITTED = 5


def measure() -> Iterator[Ratio]:
    estimate_uncertainty(strain_maps(20, 5))  # imports and compiles
    yield _against_refitting(1000, at_least=80)
    yield _placed_against_exact()
    yield _four_times_the_subjects()


def _against_refitting(subjects: int, at_least: float) -> Ratio:
    maps, results, refitted = strain_maps(subjects, POINTS), [], []
    ours = seconds(lambda: results.append(estimate_uncertainty(maps, draws=DEVIATES)))
    latent = results[0]["latent"].values
    sample = seconds(
        lambda: refitted.extend(refit(latent, 0, maps[0], DEVIATES, i) for i in range(_REFITTED))
    )
    np.testing.assert_allclose(results[0]["uncertainty"][:_REFITTED], refitted, rtol=1e-4)
    return Ratio(
        f"uncertainty, K = {subjects:,}, D = {POINTS}, M = 3, N = 100, eigensolve included",
        f"refitting per subject, from {_REFITTED} of them",
        sample * subjects / _REFITTED,
        ours,
        peak_bytes(lambda: estimate_uncertainty(maps, draws=DEVIATES)),
        at_least=at_least,
    )


def _placed_against_exact(training: int = 2000, sample: int = 256) -> Ratio:
    maps = strain_maps(training + sample, POINTS)
    known, new, started = list(maps[:, :training]), list(maps[:, training:]), time.process_time()
    affinities = [affinity(each, 10) for each in known]
    matrices = [each.matrix for each in affinities]
    alignment = align(matrices, coupling(matrices, None), 1, 90)
    ladder = plan_ladder(points := alignment.latent[0])
    inverses, *decoder = fit_scales(points, known[0], ladder)
    fitting, usual = time.process_time() - started, np.flatnonzero(ladder.widths == ladder.width)[:sample]
    exact = seconds(
        lambda: decode(alignment.latent, 0, known[0], DEVIATES, ladder, inverses, *decoder, usual)
    )
    extension = Extension.of(affinities, alignment, 1)

    def placing() -> None:
        decode_placed(place(extension, known, new)[0], points, DEVIATES, ladder, *decoder)

    return Ratio(
        f"one subject placed among {training:,}, from {sample} of them",
        "one subject of the exact method, with its share of the eigensolve and the fit",
        exact / sample + fitting / training,
        seconds(placing) / sample,
        peak_bytes(placing),
        within=0.5,
    )


def _four_times_the_subjects(subjects: int = 1500, training: int = 100) -> Ratio:
    """A small training set keeps the fixed cost from hiding any that grows faster than the cohort."""
    times = []
    for count in (subjects, 4 * subjects):
        with (
            TemporaryDirectory() as folder,
            LazyEngine(Choice("serial"), TasksSettings(), lambda *_: None) as engine,
        ):
            study = write_rv(
                Path(folder), strain_maps(count, POINTS), f"{ONE_COMPARISON}training = {training}"
            )
            times.append(seconds(partial(run_stages, study, engine)))
    work = f"the uncertainty's stages for {4 * subjects:,} subjects, {training} of them trained"
    return Ratio(work, f"for {subjects:,}", times[0], times[1], 0, within=4.5)
