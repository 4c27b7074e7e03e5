"""What is drawn and exported over the cycle, against the input meshes."""

import numpy as np
import pandas as pd
import pytest

import myocohort
from myocohort.geometry.measures import capped_volume


@pytest.fixture(scope="module")
def tables(small_study):
    return myocohort.tables(small_study / "results.zarr")


@pytest.mark.parametrize(("side", "column"), [("lv", "lv_endo"), ("rv", "rv")])
def test_the_table_of_curves_has_the_meshes_own_volumes_from_end_diastole(small_study, tables, side, column):
    row = pd.read_csv(small_study / "subjects.csv").iloc[4]
    volumes = np.abs(capped_volume(*myocohort.read_meshes(small_study / row[column]))) / 1000
    own = tables["curves"].query("subject == @row.subject").set_index("curve")
    assert list(tables["curves"]) == ["subject", "curve", "phase", "value"]
    assert own.value[f"{side}_volume"].values == pytest.approx(np.roll(volumes, -volumes.argmax()), rel=1e-4)
    assert own.phase[f"{side}_volume"].values == pytest.approx(np.arange(6) / 6)
    at_systole = own.value[f"{side}_gls"].values[volumes.argmin() - volumes.argmax()]
    assert at_systole == pytest.approx(tables["measures"][f"{side}_gls"][4], abs=1e-3)
    assert "lv_gcs_midwall" not in own.index


def test_each_groups_curve_passes_through_its_mean_volumes_and_strain(small_study, tables):
    volume, along, around = myocohort.figures(small_study / "results.zarr")["lv-curves"].panels
    means = tables["measures"].groupby("group")[["lv_edv", "lv_esv", "lv_gls", "lv_gcs"]].mean()
    assert "ndocardial" in along.title
    for size, long, round_ in zip(volume.series, along.series, around.series, strict=True):
        found = [size.y[0], min(size.y), min(long.y), min(round_.y)]
        assert found == pytest.approx(means.loc[size.label].values, abs=0.2)


def test_the_table_of_measures_has_the_users_own_columns(small_study, tables):
    given = pd.read_csv(small_study / "subjects.csv")
    assert tables["measures"]["origin"].tolist() == given["origin"].tolist()
