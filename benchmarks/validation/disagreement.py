"""The rule that names hearts whose strain maps disagree: its false alarms, and what it finds."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr

from benchmarks.validation.public_data import SHARED
from myocohort import estimate_uncertainty
from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.uncertainty.disagreement import EXCESS_OF_DEFINITIONS, EXCESS_OF_READINGS, standing_out
from myocohort.uncertainty.floor import LARGEST_FLOOR_SHARE
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages

HEARTS, COHORTS, ZONES = 300, 40, 8
PLANTED, SHARE_PLANTED = 0.08, 0.15


def sources():
    """Each one's name, its maps (descriptor, heart, point), and the zone of each point."""
    with TemporaryDirectory() as folder:
        design = Design(subjects=HEARTS, repeats=HEARTS, lv=False, frames=4)
        study = load_study(str(write_cohort(Path(folder), design)))
        run_stages(study, leading_to(["rv"]), Choice("serial"))
        rv = xr.open_zarr(study.store, group="rv", consolidated=False, decode_timedelta=False)
        strain, zones = rv["strain_es"].astype(float).load(), rv["point_zone"].values
    definitions = strain.sel(measure="longitudinal").values[:HEARTS].swapaxes(0, 1)
    readings = strain.sel(measure="longitudinal_engineering", definition="long_axis").values
    yield "definitions, simulated", definitions, zones
    yield "readings, simulated", readings.reshape(2, HEARTS, -1), zones
    warped = np.load(SHARED / "reference/uncertainty.npz")["descriptors"].astype(float)
    yield "definitions, one real heart warped", warped, np.arange(warped.shape[2]) * ZONES // warped.shape[2]


def named(maps, zones):
    found = estimate_uncertainty(maps, draws=16)
    direct = np.column_stack([found["direct_sd"].values[:, zones == at].mean(axis=1) for at in range(ZONES)])
    shown = found["floor"].mean() <= LARGEST_FLOOR_SHARE * found["uncertainty"].mean()
    uncertainty = found["uncertainty"].values.mean(axis=1) if shown else None
    least = EXCESS_OF_READINGS if len(maps) == 2 else EXCESS_OF_DEFINITIONS
    return standing_out(direct, uncertainty, np.ones(len(direct), bool), least)


def hearts():
    random = np.random.default_rng(0)
    yield (
        "maps",
        "hearts",
        "sound hearts named",
        "sound cohorts with one",
        "planted hearts named",
        "in the right zone",
    )
    for name, maps, zones in sources():
        for size in (15, 30, 80):
            sound, found, right, count = [], [], [], round(SHARE_PLANTED * size)
            for cohort in range(COHORTS):
                drawn = maps[:, random.choice(maps.shape[1], size, replace=False)]
                sound.append(named(drawn, zones).any(axis=1))
                drawn[1, :count] += PLANTED * (zones == cohort % ZONES)
                planted = named(drawn, zones)[:count]
                found += planted.any(axis=1).tolist()
                right += planted[planted.any(axis=1), cohort % ZONES].tolist()
            shares = (sound, np.any(sound, axis=1), found, right)
            yield name, size, *(f"{100 * np.mean(each):.1f}" for each in shares)
