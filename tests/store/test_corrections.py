"""Which values of format 1 are withheld, for cases that the kept stores do not have."""

import numpy as np
import xarray as xr

from myocohort.analyses.lv.variables import MOTION
from myocohort.measures.registry import MEASURES
from myocohort.store.migration.corrections import CORRECTIONS, matching
from myocohort.store.migration.values import upgrade

CASES = ("plain", "closed", "lost", "long axes", "later labels", "no result")


def test_every_pattern_names_something():
    for each in CORRECTIONS:
        assert all(matching((one.name for one in MOTION.variables), [name]) for name in each.variables), (
            each.name
        )
        assert all(matching(MEASURES, [name]) for name in each.measures), each.name


def test_each_correction_takes_out_its_own_values_of_its_own_subjects():
    def each(*values):
        return "subject", np.array(values)

    ones, routes = (
        each(1.0, 1, 1, 1, 1, np.nan),
        each("endocardium", "endocardium", "cine", "cine", "cine", ""),
    )
    volume = np.tile([100.0, 60, 40, 80, 90], (6, 1))
    volume[1, -1], volume[-1] = 100, np.nan
    names = ("peak_phase", "global_longitudinal_strain", "global_circumferential_strain", "ejection_fraction")
    motion = xr.Dataset(
        dict.fromkeys((*names, "circumferential_strain_es", "es_frame"), ones)
        | {"route": routes, "stratum": routes, "volume": (("subject", "frame"), volume)}
        | {"frames": each(5, 5, 5, 5, 5, np.nan), "ed_frame": each(0, 4, 0, 0, 0, np.nan)}
    )
    cine = xr.Dataset(
        {
            "frames": each(np.nan, np.nan, 5, 5, 5, np.nan),
            "orientation_lost": each(False, False, True, False, False, False),
            "long_axes_used": each(np.nan, np.nan, 0, 2, 0, np.nan),
            "labelled_frames": each(np.nan, np.nan, 1, 1, 2, np.nan),
        }
    )
    found = upgrade({"motion": motion, "cine": cine})
    now = motion.assign(found.changed["motion"])
    lost = {
        name: [case for case, gone in zip(CASES[:-1], now[name].isnull(), strict=False) if gone]
        for name in (*names, "circumferential_strain_es")
    }
    assert lost == {
        "peak_phase": ["closed", "lost", "long axes", "later labels"],
        "global_longitudinal_strain": ["long axes"],
        "global_circumferential_strain": ["later labels"],
        "circumferential_strain_es": ["lost", "later labels"],
        "ejection_fraction": [],
    }
    assert not found.applies[[0, -1]].any()
    np.testing.assert_array_equal(now["volume"][:2], [[100, 60, 40, 80, 90], [100, 60, 40, 80, np.nan]])
    assert (now["frames"][1], now["ed_frame"][1]) == (4, 0)
