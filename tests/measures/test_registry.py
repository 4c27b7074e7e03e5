"""A measure is declared once, and a name that is not declared is an error."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import myocohort
from myocohort.analyses.rv.variables import RV
from myocohort.errors import InputError
from myocohort.measures.declaration import Measure
from myocohort.measures.evaluation import Source, evaluate
from myocohort.measures.registry import MEASURES, measure_named
from tests.outputs.pages import Page

WITH_ONE_MORE = """
from myocohort.measures import rv
from myocohort.measures.declaration import Measure

rv.DECLARED += (
    Measure(
        "rv_area",
        "RV wall area",
        "cm²",
        lambda hearts: hearts["point_area"].sum("point") / 100,
        meaning="At end-diastole",
        plausible=(0, 1),
    ),
)
"""
MAIN = "from myocohort_services.cli.app import main; main()"


def test_a_measure_that_is_declared_in_one_file_is_everywhere(finished_study, tmp_path):
    # Every Python that starts declares it, the export's workers too.
    (tmp_path / "sitecustomize.py").write_text(WITH_ONE_MORE)
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}

    def command(*arguments):
        words = [sys.executable, "-c", MAIN, *map(str, arguments), "--json"]
        return json.loads(subprocess.run(words, check=True, capture_output=True, cwd=folder, env=env).stdout)

    folder = finished_study.parent
    assert command("run", "study.toml", "--backend", "serial")["stages"]["rv"]["state"] == "up to date"
    command("export", "study.toml", "out", "--only", "tables")
    alone = command("strain", pd.read_csv(folder / "subjects.csv")["rv"][0])
    stored = xr.open_zarr(folder / "results.zarr", group="measures")["rv_area"]
    areas = xr.open_zarr(folder / "results.zarr", group="rv")["point_area"].values.sum(axis=1) / 100

    def table(name):
        return pd.read_csv(folder / f"out/tables/{name}.csv")

    np.testing.assert_allclose([stored, table("measures")["rv_area"]], [areas] * 2, rtol=1e-5)
    assert alone["measures"]["rv_area"] == pytest.approx(areas[0], rel=1e-5)
    described = table("dictionary").query("table == 'measures' and column == 'rv_area'")
    assert stored.units == alone["measure_details"]["rv_area"]["unit"] == described["units"].item() == "cm²"
    assert "RV wall area (cm²)" in [row[0] for row in Page(folder / "report.html").table("measures-by-group")]
    assert table("flags").query("check == 'rv_area'")["reason"].str.contains("cm²").sum() == len(areas)
    assert table("measures")["flags"].str.contains("rv_area").all()
    assert table("comparisons").query("measure == 'rv_area'")[["unit", "verdict"]].values.tolist() == [
        ["cm²", "tested"]
    ]

    # This process does not declare it.
    for present in (myocohort.tables, myocohort.figures):
        with pytest.raises(InputError, match="rv_area"):
            present(folder / "results.zarr")
    assert myocohort.open_results(folder / "results.zarr")["measures"]["rv_area"].units == "cm²"


def test_a_mesh_in_the_place_of_an_array_is_named():
    mesh = np.zeros((2, 4, 3)), np.array([[0, 1, 2]])
    with pytest.raises(InputError, match="`septum`"):
        myocohort.lv_motion(mesh, septum=mesh)
    with pytest.raises(InputError, match="`points`"):
        myocohort.rv_strain(mesh, mesh[1])


def test_a_misspelt_name_is_an_error(monkeypatch):
    with pytest.raises(InputError, match="Did you mean `rv_gls`"):
        measure_named("rv_glss")
    with pytest.raises(KeyError, match="ejection_fracton"):
        RV.of_one({"ejection_fracton": 0.5})
    misspelt = Measure("rv_x", "X", "ml", lambda hearts: hearts["volum"], meaning="X", plausible=(0, 1))
    monkeypatch.setattr("myocohort.measures.evaluation.MEASURES", {"rv_x": misspelt})
    source = Source("rv", "meshes", xr.Dataset(), np.array([True]))
    with pytest.raises(KeyError, match="volum"):
        evaluate([source], xr.DataArray([2.0], {"subject": ["a"]}))


def test_the_library_and_a_study_give_the_same_measures(small_study):
    row = pd.read_csv(small_study / "subjects.csv").iloc[4]
    results = myocohort.open_results(small_study / "results.zarr")
    stored, details = (results[name].sel(subject=row["subject"]) for name in ("measures", "measure_details"))
    meshes = myocohort.read_meshes(small_study / row["lv_endo"])
    heart = myocohort.lv_motion(meshes, septum=row["septum"].split(), bsa=row["bsa"])
    for name in (name for name in MEASURES if name.startswith("lv_")):
        assert float(stored[name]) == pytest.approx(float(heart[name]), rel=1e-5, nan_ok=True), name
        assert details["missing"].sel(measure=name).values == heart[name].attrs.get("missing", "")


@pytest.mark.parametrize(
    ("points", "triangles"),
    [
        (np.zeros((4, 3)), [[0, 1, 2]]),
        (np.full((2, 4, 3), np.nan), [[0, 1, 2]]),
        (np.ones((2, 4, 3)), [[1, 2, 4]]),
    ],
)
def test_arrays_that_are_no_tracked_surface_are_refused(points, triangles):
    with pytest.raises(InputError, match="shape"):
        myocohort.rv_strain(points, triangles)
