import xml.etree.ElementTree as ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from myocohort.analyses.catalogue import ANALYSES
from myocohort.analyses.study_file import load_study
from myocohort.errors import InputError
from myocohort.library.stores import tables
from myocohort.outputs.export.folder import export, in_turn
from myocohort.outputs.export.spreadsheets import write_csv, write_workbook
from tests.findings import effects
from tests.outputs import studies


@pytest.fixture(scope="module")
def exported(awkward, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "out"
    export(
        load_study(str(awkward)),
        ANALYSES,
        str(folder),
        only=["tables", "paraview"],
        subjects=["../x", "Case", "case"],
    )
    return folder


def stored(folder, group):
    return xr.open_zarr(folder / "results.zarr", group=group, chunks=None, decode_timedelta=False)


def read_frame(index, frame):
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(
        str(index.with_name(ElementTree.parse(index).findall(".//DataSet")[frame].get("file")))
    )
    reader.Update()
    fields = reader.GetOutput().GetPointData()
    arrays = [fields.GetArray(at) for at in range(fields.GetNumberOfArrays())]
    points = vtk_to_numpy(reader.GetOutput().GetPoints().GetData())
    return points, {array.GetName(): vtk_to_numpy(array) for array in arrays}


def one(folder, table, **keys):
    [row] = [
        row for row in studies.read_csv(folder / "tables" / f"{table}.csv") if keys.items() <= row.items()
    ]
    return row


def test_cells_are_the_stored_values_in_per_cent(awkward, exported):
    rv, motion = (stored(awkward, name).sel(subject="007") for name in ("rv", "motion"))
    uncertainty = stored(awkward, "uncertainty").sel(
        subject="case", comparison="long_axis_vs_both", region="septum"
    )
    where = {"topic": "groups", "feature": "lv_regional_circumferential_strain", "place": "basal inferior"}
    asked = " and ".join(f"{name} == {value!r}" for name, value in where.items())
    difference = effects(awkward / "results.zarr", asked).iloc[0]
    subject = one(exported, "subjects", subject="007")
    zone = one(exported, "rv_zones", subject="007", definition="geodesic", zone="lateral_wall")
    segment = one(exported, "lv_segments", subject="007", segment="9")
    spread = one(exported, "uncertainty_zones", subject="case", comparison="long_axis_vs_both", zone="septum")
    contrast = one(exported, "effects", **where)
    site = one(exported, "sites", site="site-1", route="rv", measure="ejection_fraction")
    regional = rv["regional_strain_es"].sel(definition="geodesic", region="lateral_wall")
    for cell, expected in [
        (subject["rv_end_diastolic_volume"], rv["end_diastolic_volume"]),
        (subject["rv_ejection_fraction_percent"], 100 * rv["ejection_fraction"]),
        (subject["rv_global_longitudinal_strain_heat_percent"], 100 * rv["global_longitudinal_strain"][1]),
        (subject["predicted_age"], stored(awkward, "age")["predicted_age"].sel(subject="007")),
        (zone["longitudinal_strain_es_percent"], 100 * regional.sel(measure="longitudinal")),
        (
            zone["longitudinal_engineering_strain_es_percent"],
            100 * regional.sel(measure="longitudinal_engineering"),
        ),
        (
            segment["circumferential_strain_es_percent"],
            100 * motion["circumferential_strain_es"].sel(region=9),
        ),
        (spread["direct_sd_percent"], 100 * uncertainty["regional_direct_sd"]),
        *(
            (contrast[name], difference[name])
            for name in ("estimate", "high", "effect_size_low", "corrected_p")
        ),
        (site["site_mean"], 100 * stored(awkward, "quality")["site_mean"].sel(site="site-1", route="rv")[2]),
    ]:
        assert float(cell) == pytest.approx(float(expected), rel=1e-9)
    assert (segment["segment_name"], segment["group"], site["measure_units"]) == (
        "mid inferoseptal",
        "control",
        "%",
    )
    assert one(exported, "subjects", subject="sim-0025")["rv_ejection_fraction_percent"] == ""
    assert one(exported, "set_aside")["subject"] == "sim-0025"


def test_the_dictionary_describes_every_column(awkward):
    found = tables(awkward / "results.zarr")
    dictionary = found.pop("dictionary")
    assert dictionary["meaning"].str.len().min() > 0
    for name, table in found.items():
        assert dictionary["column"][dictionary["table"] == name].tolist() == ["", *table.columns]
    others = dictionary[dictionary["table"] != "measures"]
    assert ((others["units"] == "%") == others["column"].str.endswith("_percent")).all()


def test_names_stay_text(exported):
    rows = studies.read_csv(exported / "tables" / "subjects.csv")
    assert [row["subject"] for row in rows[:10]] == ["007", "'=1+1", *studies.NAMES[2:]]
    assert "'+1 reader" in rows[0].values()
    book = openpyxl.load_workbook(exported / "results.xlsx", read_only=True)
    cells = [row[0] for row in book["subjects"].iter_rows(min_row=2, max_row=11)]
    assert [(unescape(cell.value), cell.data_type) for cell in cells] == [
        (name, "s") for name in studies.NAMES
    ]
    assert sorted(book.sheetnames) == sorted(path.stem for path in (exported / "tables").iterdir())
    book.close()
    assert sorted(path.name for path in (exported / "paraview").iterdir()) == [
        "03_%2E%2E%2Fx",
        "04_Case",
        "05_case",
        "mean",
    ]
    assert [path.name for path in exported.parent.iterdir()] == ["out"]


@given(st.text("=+-@'\" ,;\t\r\n\x01_x0A#7é", min_size=1))
def test_any_text_comes_back_and_none_is_a_formula(tmp_path_factory, text):
    folder, table = tmp_path_factory.mktemp("text"), pd.DataFrame({text: [text], "number": [-1.5]})
    write_csv(table, folder / "a.csv")
    [row] = studies.read_csv(folder / "a.csv")
    for cell in next(iter(row.items())):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip().startswith(tuple("=+-@"))
    assert row["number"] == "-1.5"
    write_workbook({"a": table}, folder / "a.xlsx")
    for cell in openpyxl.load_workbook(folder / "a.xlsx")["a"]["A"]:
        assert (unescape(cell.value), cell.data_type) == (text, "s")


def test_a_table_past_the_row_limit_goes_on_in_further_sheets(tmp_path):
    write_workbook({"zones": pd.DataFrame({"n": range(7)})}, tmp_path / "a.xlsx", most_rows=4)
    sheets = {
        sheet.title: [cell.value for cell in sheet["A"]]
        for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")
    }
    assert sheets == {"zones": ["n", 0, 1, 2], "zones_2": ["n", 3, 4, 5], "zones_3": ["n", 6]}


def test_a_subjects_series_has_every_field(awkward, exported):
    rv, motion = (stored(awkward, name).sel(subject="Case") for name in ("rv", "motion"))
    frame = int(rv["es_frame"])
    points, fields = read_frame(exported / "paraview" / "04_Case" / "rv.pvd", frame)
    np.testing.assert_array_equal(points, rv["points"][frame])
    for measure in rv["measure"].values:
        name = (
            f"{measure}_strain_heat_percent"
            if "definition" in rv[f"{measure}_strain"].dims
            else f"{measure}_strain_percent"
        )
        np.testing.assert_allclose(
            fields[name], 100 * rv["strain_es"].sel(measure=measure, definition="heat"), atol=1e-4
        )
    assert {"zone", "longitudinal_direction_geodesic", "direct_sd_long_axis_vs_heat_percent"} <= set(fields)

    frame = int(motion["es_frame"])
    _, fields = read_frame(exported / "paraview" / "04_Case" / "lv.pvd", frame)
    expected = 100 * motion["circumferential_strain_es"].values[fields["segment"] - 1]
    np.testing.assert_allclose(fields["circumferential_strain_percent"], expected, atol=1e-4)
    assert np.linalg.norm(fields["displacement"], axis=1).mean() > 3


def test_the_mean_series_passes_through_the_stored_means(awkward, exported):
    rv, index = stored(awkward, "rv"), exported / "paraview" / "mean" / "rv.pvd"
    points, fields = read_frame(index, int(np.abs(rv["phase"].values - 0.4).argmin()))
    np.testing.assert_allclose(points, rv["mean_aligned_es_points"], atol=1e-3)
    expected = 100 * rv["mean_strain_es"].sel(measure="circumferential", definition="geodesic")
    np.testing.assert_allclose(fields["circumferential_strain_geodesic_percent"], expected, atol=1e-3)
    np.testing.assert_allclose(read_frame(index, 0)[0], rv["mean_shape"], atol=1e-2)


def test_an_export_replaces_nothing_and_leaves_nothing_half_done(tiny, tmp_path):
    study, folder = load_study(str(tiny)), tmp_path / "out"
    folder.mkdir()
    (folder / "results.xlsx").write_text("mine")

    def interrupt(steps):
        in_turn(steps)
        raise KeyboardInterrupt

    with pytest.raises(InputError, match=r"results\.xlsx exists already"):
        export(study, ANALYSES, str(folder))
    with pytest.raises(InputError, match="no meshes of a subject called 'nobody'"):
        export(study, ANALYSES, str(folder), only=["paraview"], subjects=["nobody"])
    with pytest.raises(KeyboardInterrupt):
        export(study, ANALYSES, str(folder), only=["paraview"], carry_out=interrupt)
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("results.xlsx", "mine")]


def test_an_unedited_export_is_replaced_and_an_edited_one_is_not(tiny, tmp_path):
    def again():
        export(load_study(str(tiny)), ANALYSES, str(tmp_path), only=["tables"])
        return (tmp_path / "tables").stat().st_ino

    (tmp_path / "notes.txt").write_text("mine")
    assert again() != again()
    assert (tmp_path / "notes.txt").read_text() == "mine"
    for file in (tmp_path / "tables/mine.csv", tmp_path / "tables/subjects.csv"):
        with file.open("a") as edited:
            edited.write("my row")
        with pytest.raises(InputError, match="tables exists already"):
            again()
        assert file.read_text().endswith("my row")
        (tmp_path / "tables/mine.csv").unlink(missing_ok=True)


def test_each_figure_is_written_as_svg_and_png(tiny, tmp_path):
    export(load_study(str(tiny)), ANALYSES, str(tmp_path), only=["figures"])
    pictures = sorted((tmp_path / "figures").glob("*.png"))
    assert [path.stem for path in pictures] == [
        "measures-by-subject",
        "rv-curves",
        "rv-directions",
        "rv-strain-maps",
        "rv-zones",
    ]
    for path in pictures:
        assert path.read_bytes().startswith(b"\x89PNG")
        assert "(simulated data)" in "".join(ElementTree.parse(path.with_suffix(".svg")).getroot().itertext())
