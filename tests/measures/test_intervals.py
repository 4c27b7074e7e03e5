"""Who gets an interval, and what it must obey whatever its constants are."""

import numpy as np
import pytest
import xarray as xr

from myocohort.measures.intervals import with_intervals

VALUES = {"lv_ef": 60.0, "lv_edv": 150, "lv_esv": 60, "lv_mass": 120, "lv_gcs": -30}
VALUES |= {"lv_edvi": 75, "lv_esvi": 30, "lv_mass_index": 60}


def intervals(route, doubts):
    routes = np.full((len(doubts), len(VALUES)), route, object)
    table = xr.Dataset({name: ("subject", np.full(len(doubts), each)) for name, each in VALUES.items()})
    table = table.assign_coords(measure=list(VALUES)).assign(route=(("subject", "measure"), routes))
    return with_intervals(table, np.array(doubts))[["low", "high"]].to_dataarray("end")


@pytest.mark.parametrize(
    ("route", "given"),
    [
        ("labels", set()),
        ("meshes", set()),
        ("tracked", {"lv_ef", "lv_esv", "lv_esvi"}),
        ("automatic", VALUES.keys() - {"lv_gcs"}),
    ],
)
def test_only_what_no_reader_drew_has_one(route, given):
    assert set(intervals(route, [0.1]).dropna("measure")["measure"].values) == given


def test_it_widens_with_the_doubt_and_stays_possible():
    found = intervals("automatic", [0.02, 0.2, 1]).dropna("measure")
    assert (found.diff("end").diff("subject") > 0).all()
    assert found.min() >= 0
    assert found.sel(measure="lv_ef").max() == 100
    for name in found["measure"].values:
        assert found.sel(measure=name, end="low").max() < VALUES[name] < found.sel(measure=name)[1].min()
    assert found.sel(measure="lv_esvi").values == pytest.approx(found.sel(measure="lv_esv").values / 2)
