"""What leaves a site, and what does not."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from myocohort.analyses.sharing.columns import revealing_cells, shared_columns
from myocohort.analyses.sharing.rows import shared_rows
from myocohort.analyses.sharing.withdrawal import withdraw_departed
from myocohort.errors import InputError
from myocohort.inputs.share.key import ShareKey, key_file, read_key, write_key
from myocohort.inputs.subject import Subject
from myocohort.store.groups import open_group
from myocohort_services import run
from tests.analyses.rv.studies import stored
from tests.analyses.sharing.sites import NAME, command, holds, manifest_of, shared, study_of
from tests.analyses.tables import inspected


def test_no_share_holds_a_name_a_path_or_a_date(sites):
    for file in sites.files:
        for text in (NAME, sites.folder.name, ".vtp", "2031-", "2034-", "_lost"):
            assert not holds(file, text), text
        with zipfile.ZipFile(file) as archive:
            assert {each.date_time for each in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    rows = [row for file in sites.files for row in manifest_of(file)["subjects"]]
    assert {name for row in rows for name in row["covariates"]} == {"died", "days", "origin"}
    assert [row["set_aside"] for row in rows if "set_aside" in row] == [{"motion": "missing files"}]


def test_no_share_holds_a_coordinate(sites):
    content, store = sites.files[0].read_bytes(), str(sites.folder / "site-1/results.zarr")
    rv, motion = open_group(store, "rv"), open_group(store, "motion")
    assert rv["strain_es"][0].values.tobytes() in content
    for own in (
        rv["points"],
        rv["aligned_points"],
        rv["longitudinal_direction"],
        motion["origin"],
        motion["axes"],
    ):
        assert own.values.ravel()[:2].tobytes() not in content


def test_a_link_to_a_lost_key_is_not_taken_for_a_first_share(tmp_path):
    (link := tmp_path / "study.share-key.json").symlink_to(tmp_path / "unmounted")
    with pytest.raises(InputError, match="There is no file"):
        read_key(str(link))


def test_sharing_again_gives_the_same_file_and_replaces_none(sites, first_site):
    again = first_site.with_name("again.share")
    said = json.loads(command("share", first_site, again, "--json"))
    assert again.read_bytes() == sites.files[0].read_bytes()
    assert said["withheld_columns"] == ["patient"]
    assert "personal data" in said["description"]
    own = sites.table[sites.table["site"] == "site-1"]
    rows, people = len(own), own["participant"].nunique()
    assert said["subjects"] == rows > people == said["participants"]
    assert f"{people} participants, in {rows} rows" in said["description"]
    command("share", first_site, first_site.with_name("subjects.csv"), status=2)
    assert first_site.with_name("subjects.csv").read_text().startswith("subject,")


def test_a_listed_column_needs_no_new_run(first_site):
    first_site.write_text(first_site.read_text() + '[share]\ncolumns = "Patient"')
    command("share", first_site, first_site.with_name("named.share"), "--keep-names")
    rows = manifest_of(first_site.with_name("named.share"))["subjects"]
    assert (rows[0]["name"], rows[0]["covariates"]["patient"]) == (f"{NAME}-0001", f"Mrs {NAME}")
    assert not holds(first_site.with_name("named.share"), "2031-")


def test_four_people_give_no_shape_however_often_they_are_seen(sites, tmp_path):
    table = sites.table.assign(lv_endo="")
    table = table[table["participant"].isin(table["participant"].unique()[:4])]
    file = shared(study_of(tmp_path, table), tmp_path / "small.share")
    manifest = manifest_of(file)
    assert len(manifest["subjects"]) > 5
    assert manifest["mean_shape"] is manifest["template"]["shape"] is None
    said = command(
        "check", study_of(tmp_path / "b", table, f'[strain]\ntemplate = "{file}"'), "--json", status=2
    )
    assert {each["cause"] for each in json.loads(said)["refused"]} == {"no template"}

    pool = study_of(tmp_path / "pool", pool=[file])
    assert run(pool, backend="serial")["report"]
    assert not stored(pool)["has_maps"].any()
    for name in ("rv_ef", "rv_free_wall_strain"):
        assert sorted(stored(pool, "measures")[name].values) == sorted(
            stored(tmp_path, "measures")[name].values
        )


def rows_of(folder, settings="", **columns):
    study, faults = inspected(folder, settings, **columns)
    assert not faults
    key = ShareKey().extended([each.name for each in study.subjects], columns.get("participant", ()))
    return shared_rows(study, shared_columns(study), key, keep_names=False)


def test_only_the_columns_in_use_are_shared(tmp_path):
    columns = {name: [1, 0] for name in ("smoker", "nyha", "lvedp", "trained", "bnp", "record", "origin")}
    settings = (
        'groups.covariates = "Smoker"\nage.responses = "lvedp"\nuncertainty.training = "trained"\n'
        'outcomes.x.column = "bnp"\nshare.columns = "nyha"'
    )
    rows = rows_of(tmp_path, settings, height=[170, 180], **columns)
    assert rows[0].covariates.keys() == {"smoker", "nyha", "lvedp", "trained", "bnp", "height"}
    with pytest.raises(InputError, match="nyah"):
        rows_of(tmp_path, 'share.columns = "nyah"', **columns)


@pytest.mark.parametrize(
    "visits",
    [("2020-03-01", "2019-12-24", "2021-01-01"), (20200301, 20191224, 20210101), (43891, 43823, 44197)],
)
def test_dates_of_visits_are_counted_off_and_an_excluded_row_gives_nothing(tmp_path, visits):
    rows = rows_of(tmp_path, participant=["a", "a", "b"], visit=visits, age=50, exclude=["", "yes", ""])
    assert [rows[at].visit for at in range(3)] == ["date 2", "date 1", "date 1"]
    assert [rows[at].age for at in range(3)] == [50, None, 50]
    assert rows[0].participant == rows[1].participant != rows[2].participant


def test_the_order_of_rows_says_nothing_of_the_table(tmp_path):
    rows = rows_of(tmp_path, age=np.arange(40))
    assert list(rows) != sorted(rows)
    assert (codes := [row.code for row in rows.values()]) == sorted(codes)


@pytest.mark.parametrize(
    "cell",
    [
        *("2019-03-12", "12.3.2019", "3/12/19", "12 Mar 2019", "March 2019", "2019-03", 20190312.0),
        *(
            "2019-03-12 00:00:00",
            "/data/a",
            "C:\\scans",
            "scans/2019/smith",
            "echo.dcm",
            "Mr SMITH",
            "x" * 3000,
        ),
    ],
)
def test_a_revealing_cell_is_refused(cell):
    assert dict(revealing_cells(Subject("Smith"), [("x", cell)], keep_names=False)).keys() == {"x"}


@pytest.mark.parametrize(
    "cell",
    ["NYHA II/III", "120/80", "St. Mary's", "1.5T", "12 months", "grade 1-2", 0.20190312, 1825.0, "Marfan"],
)
def test_an_ordinary_cell_is_not(cell):
    assert not list(revealing_cells(Subject("1825"), [("x", cell)], keep_names=False))
    assert not list(revealing_cells(Subject("Smith"), [("x", cell)], keep_names=False))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("scan", ["Jan-21", "Feb-21"]),
        ("scan", ["07032021", "19112020"]),
        ("scan", [7032021, 9112020]),
        ("scan", [210105, 201231]),
        ("scan", [44275, 44301.5]),
        ("dob", [12000, 15000]),
        ("surgerydate", [2019, 2020]),
    ],
)
def test_dates_are_told_by_their_form_or_their_heading(tmp_path, heading, cells):
    with pytest.raises(InputError) as raised:
        rows_of(tmp_path, f'share.columns = "{heading}"', **{heading: cells})
    assert raised.value.cause == "revealing column"


def test_other_columns_are_no_dates(tmp_path):
    columns = {
        "platelets": [210105, 250000, 187000],
        "days_from_scan_date": [400, 30, 12],
        "candidate": [1, 0, 1],
        "birth_weight": [3100, 2800, 3300],
    }
    rows = rows_of(tmp_path, f"share.columns = {json.dumps(list(columns))}", site="St.Thomas", **columns)
    assert (rows[0].site, rows[0].covariates.keys()) == ("St.Thomas", columns.keys())


@pytest.mark.parametrize("visits", [("Dec-20", "Jan-21"), ("V1 201231", "V2 210105")])
def test_visits_that_hold_a_date_are_counted_off(tmp_path, visits):
    rows = rows_of(tmp_path, f"visits.order = {json.dumps(visits)}", participant=["a", "a"], visit=visits)
    assert [rows[at].visit for at in range(2)] == ["date 1", "date 2"]


def test_those_who_have_left_are_erased_from_the_key_and_their_codes_given(tmp_path):
    study = inspected(tmp_path, participant=["Ames", "Bell"], visit=1)[0]
    key = ShareKey().extended([*(each.name for each in study.subjects), "Gone 1"], ["Ames", "Bell", "Gone"])
    write_key(file := key_file(study.file), key)
    codes = [key.participants["Gone"], key.subjects["Gone 1"]]
    assert (withdraw_departed(study, dry_run=True), read_key(file)) == (codes, key)
    assert withdraw_departed(study) == withdraw_departed(study) == codes
    assert "Gone" not in Path(file).read_text()
    assert read_key(file).participants["Bell"] == key.participants["Bell"]
    assert Path(file).stat().st_mode & 0o077 == 0
