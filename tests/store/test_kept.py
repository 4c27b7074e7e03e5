"""What a release stored opens, whole, in every later one.

Each archive in `kept/` is a small simulated study, without its meshes and images, as the release of its name
ran it. That of 0.1.0 has both ventricles as meshes, that of 0.2.0 a cine, and that of 0.3.0 a cine and a
pool. That of 0.4.0, the first of format 2, has both ventricles of one subject, and their planted truth.
They are never written again: a change that fails here needs a migration.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

from myocohort import location, open_results, tables
from myocohort.analyses.catalogue import declared_groups
from myocohort.analyses.migrating import migrate_store
from myocohort.analyses.study_file import StudyFile, open_study, study_of_store
from myocohort.errors import InputError
from myocohort.inputs.study import read_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.stages.in_process import InProcess
from myocohort.store import groups
from myocohort.store.layout import BOOKKEEPING, FORMAT_VERSION
from myocohort.store.migration import records
from myocohort.store.migration.subject_groups import CARRIED
from myocohort.store.ownership import changes_since
from myocohort.store.runs import latest_record
from myocohort_services import run
from myocohort_services.cli.app import build
from tests.outputs.studies import edit_table

KEPT = Path(__file__).with_name("kept")
RELEASES = ("0.1.0", "0.2.0", "0.3.0")


def unpack(release, folder):
    with tarfile.open(KEPT / f"{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """The folder of each release. Tests leave them as they are."""
    return {release: unpack(release, tmp_path_factory.mktemp("kept")) for release in RELEASES}


@pytest.fixture(scope="module")
def migrated(kept, tmp_path_factory):
    """The share is an input too, so it is taken away meanwhile."""
    folders = {}
    for release, folder in kept.items():
        copy = shutil.copytree(
            folder, tmp_path_factory.mktemp("migrated") / "study", ignore=shutil.ignore_patterns("*.share")
        )
        assert command("migrate", copy)["migrated"]
        for share in folder.glob("*.share"):
            shutil.copy(share, copy)
        folders[release] = copy
    return folders


def command(name, folder, *arguments, status=0):
    ended = CliRunner().invoke(build(), [name, str(folder / "study.toml"), *map(str, arguments), "--json"])
    assert ended.exit_code == status, (ended.output, ended.exception)
    return json.loads(ended.stdout)


def files_of(folder, but=()):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths if not set(but) & set(path.parts)}


def group_of(folder, name):
    return groups.open_group(str(folder / "results.zarr"), name, chunks=None)


def assert_nothing_is_lost(folder, original):
    old, now = original / "results.zarr", folder / "results.zarr"
    assert files_of(now / "format_1", [BOOKKEEPING]) == files_of(old, [BOOKKEEPING])
    objects = f"{BOOKKEEPING}/files/objects"
    assert files_of(now / objects).keys() >= files_of(old / objects).keys()


@pytest.mark.parametrize("release", RELEASES)
def test_the_old_results_stay_as_they_were(kept, migrated, release):
    assert_nothing_is_lost(migrated[release], kept[release])
    assert xr.open_zarr(migrated[release] / "results.zarr").attrs["format_version"] == FORMAT_VERSION
    old = open_results(migrated[release] / "results.zarr")["format_1/quality"]
    np.testing.assert_array_equal(old["measured"], group_of(kept[release], "quality")["measured"])
    before = files_of(migrated[release] / "results.zarr")
    assert not command("migrate", migrated[release])["migrated"]
    assert files_of(migrated[release] / "results.zarr") == before


@pytest.mark.parametrize("release", RELEASES)
def test_every_value_of_a_subject_is_kept_or_superseded(kept, migrated, release):
    declared, superseded = (
        {each.name: each for each in declared_groups()},
        group_of(migrated[release], "superseded"),
    )
    for name in (name for name in CARRIED if (kept[release] / "results.zarr" / name).exists()):
        then, now = group_of(kept[release], name), group_of(migrated[release], name)
        for key, old in then.variables.items():
            assert declared[name][key].admits(old.dims), (name, key)
            assert declared[name][key].units == old.attrs["units"], (name, key)
            if name == "motion" and key in superseded.data_vars:
                assert not (now[key].notnull() & superseded[key].notnull()).any()
                np.testing.assert_array_equal(now[key].fillna(superseded[key].variable), old)
            elif key != "stratum":
                np.testing.assert_array_equal(now[key], old, f"{name}/{key}")


def test_the_cohorts_results_are_computed_again(migrated):
    results = open_results(migrated["0.1.0"] / "results.zarr")
    assert {
        "age",
        "uncertainty",
        "effects",
        "quality",
        "sweep_age",
        "rv_harmonised",
    } <= results.children.keys()
    assert results["age"].attrs["fingerprint"] != results["format_1/age"].attrs["fingerprint"]
    truth = pd.read_csv(migrated["0.1.0"] / "truth.csv", index_col="subject")
    measures = results["measures"].to_dataset().to_dataframe()
    assert len(measures) == 13
    np.testing.assert_allclose(
        measures.loc[truth.index, ["rv_ef", "lv_ef"]] / 100, truth[["rv_ef", "lv_ef"]], atol=0.02
    )
    agreement = {"comparison": "vendor", "route": "rv", "measure": "end_diastolic_volume"}
    then, now = (float(results[path]["bias"].sel(agreement)) for path in ("format_1/quality", "quality"))
    assert now == pytest.approx(then)


def test_a_table_has_each_person_counted_once(migrated):
    store = migrated["0.1.0"] / "results.zarr"
    for table in (tables(store)["measures"], tables(store)["subjects"]):
        assert table["repeat_of"].isna().tolist() == table["counted"].tolist() == [True] * 12 + [False]
    assert open_results(store)["subjects"]["repeat_of"].to_pandas().isna().sum() == 12


def test_an_assumed_strain_enters_no_result_and_can_still_be_read(kept, migrated):
    results, name = open_results(migrated["0.2.0"] / "results.zarr"), "global_longitudinal_engineering_strain"
    assert results["motion"][name].isnull().all()
    np.testing.assert_array_equal(results["superseded"][name], group_of(kept["0.2.0"], "motion")[name])
    assert "assumed" in results["measure_details"]["missing"].sel(measure="lv_gls").values[0]
    assert results["measures"]["lv_ef"].notnull().all()


def test_the_commands_work_on_a_migrated_store(migrated, tmp_path):
    folder = migrated["0.1.0"]
    assert command("status", folder)["changed"] == []
    assert "sim-0012" in Path(command("report", folder, "--out", tmp_path / "r.html")["report"]).read_text(
        "utf-8"
    )
    command("export", folder, tmp_path / "out", "--only", "paraview", "--subject", "sim-0012")
    assert list(tmp_path.glob("out/paraview/*sim-0012/*.pvd"))
    command("generate", folder, tmp_path / "hearts", "--age", 50)
    assert list(tmp_path.glob("hearts/**/lv.pvd"))
    assert "another release" in command("share", folder, tmp_path / "a.share", status=2)["error"]


@pytest.mark.parametrize("release", RELEASES[1:])
def test_an_unmigrated_store_is_read_and_left_as_it_is(kept, migrated, release, tmp_path):
    folder = kept[release]
    before = files_of(folder)
    assert command("status", folder)["changed"] == []
    command("report", folder, "--out", tmp_path / "report.html")
    command("export", folder, tmp_path / "out", "--only", "tables", "paraview", "--subject", "cine-0001")
    exported = pd.read_csv(tmp_path / "out/tables/measures.csv")
    for each in (folder, migrated[release]):
        np.testing.assert_allclose(
            open_results(each / "results.zarr")["measures"]["lv_ef"], exported["lv_ef"]
        )
    assert files_of(folder) == before


class Killed(BaseException):
    pass


def test_a_migration_that_is_killed_loses_nothing(kept, migrated, tmp_path, monkeypatch):
    """It dies before every seventh write of a record, again and again in one store, until it gets through."""
    study, write = study_of_store(str(unpack("0.3.0", tmp_path) / "study.toml"))[0], location.write_bytes
    for allowed in range(1, 1000, 7):
        left = iter(range(allowed))

        def dying(file, content, left=left):
            if next(left, None) is None:
                raise Killed
            write(file, content)

        monkeypatch.setattr(location, "write_bytes", dying)
        try:
            migrate_store(study, InProcess())
            break
        except Killed:
            pass
    assert allowed > 20
    assert_nothing_is_lost(tmp_path, kept["0.3.0"])
    for name in ("motion", "measures", "superseded"):
        xr.testing.assert_equal(group_of(tmp_path, name), group_of(migrated["0.3.0"], name))


def test_a_run_without_the_inputs_migrates_and_is_then_refused(kept, tmp_path):
    with pytest.raises(InputError, match="can be read"):
        run(unpack("0.2.0", tmp_path) / "study.toml", backend="serial")
    assert group_of(tmp_path, "measures")["lv_ef"].notnull().all()
    assert_nothing_is_lost(tmp_path, kept["0.2.0"])


def test_a_run_with_the_inputs_measures_anew_and_prune_removes_the_old_results(kept, tmp_path):
    design = Design(**json.loads((kept["0.1.0"] / "truth.json").read_bytes())["design"])
    study = write_cohort(tmp_path / "cohort", design)
    unpack("0.1.0", folder := study.parent)
    study.write_text(study.read_text().partition("[sweep]")[0])
    edit_table(study, lambda rows: [row.update(exclude="yes") for row in rows[3:]])
    assert run(study, backend="serial")["set_aside"] == []
    old = files_of(folder / "results.zarr/format_1", [BOOKKEEPING])
    assert old == files_of(kept["0.1.0"] / "results.zarr", [BOOKKEEPING])
    for name in ("rv", "motion"):
        then, now = (group_of(each, name).ejection_fraction[:3] for each in (kept["0.1.0"], folder))
        np.testing.assert_allclose(now, then, atol=1e-5)
    assert group_of(folder, "measures")["lv_gls"][:3].notnull().all()
    assert not run(study, backend="serial", prune=True)["engine_started"]
    assert not {"format_1", "superseded"} & {path.name for path in (folder / "results.zarr").iterdir()}


def test_a_store_of_format_2_is_read_without_its_inputs(tmp_path):
    folder = unpack("0.4.0", tmp_path / "study")
    before, truth = files_of(folder), pd.read_csv(folder / "truth.csv")
    results = open_results(folder / "results.zarr")
    for name in ("lv_edv", "lv_esv", "rv_edv", "rv_esv"):
        np.testing.assert_allclose(results["measures"][name], truth[name], rtol=0.03)
    assert np.isfinite(results["rv"]["strain_es"]).all()
    assert np.isfinite(results["motion"]["frame_polyaffine"]).all()
    assert command("status", folder)["changed"] == []
    command("report", folder, "--out", tmp_path / "report.html")
    command("export", folder, tmp_path / "out", "--only", "tables", "paraview")
    exported = pd.read_csv(tmp_path / "out/tables/measures.csv")
    np.testing.assert_allclose(exported["rv_ef"], results["measures"]["rv_ef"])
    assert files_of(folder) == before


def test_a_group_that_0_3_0_finished_and_that_is_still_current_is_kept(tmp_path):
    study = write_cohort(tmp_path, Design(subjects=2, sites=2, coarse=True, frames=4, lv=False))
    store = run(study, backend="serial")["store"]
    groups.annotate(store, "sites", findings={"set_aside": [], "left_out": []})
    assert run(study, backend="serial")["stages"]["sites"]["state"] == "up to date"


def test_a_damaged_store_is_not_migrated_without_its_inputs(tmp_path):
    next(unpack("0.2.0", tmp_path).glob("results.zarr/motion/volume/c/*/*")).unlink()
    before = files_of(tmp_path)
    assert "damaged" in command("migrate", tmp_path, status=2)["error"]
    assert files_of(tmp_path) == before


def test_a_share_of_0_3_0_pools_without_its_corrected_values(tmp_path):
    (tmp_path / "study.toml").write_text(f'pool = "{KEPT / "0.3.0.share"}"')
    assert run(tmp_path / "study.toml", backend="serial")["set_aside"] == []
    results = open_results(tmp_path / "results.zarr")
    assert results["measures"]["lv_ef"].notnull().all()
    assert results["measures"]["rv_gls"].count() == 1
    assert results["motion"]["radial_strain_es"].isnull().all()
    assert results["superseded"]["radial_strain_es"].notnull().all()
    assert all(
        "0.4.0" in each for each in results["measure_details"]["missing"].sel(measure="lv_gcs_midwall").values
    )
    assert set(results["motion"]["stratum"].values) == {"wall", "cine, ED only, tracked by 0.3.0"}


@pytest.fixture(params=["kept", "migrated"])
def study(request, tmp_path):
    """A table and a study file that can be edited, beside the store of 0.1.0."""
    folder = request.getfixturevalue(request.param)["0.1.0"]
    (tmp_path / "results.zarr").symlink_to(folder / "results.zarr")
    shutil.copy(folder / "subjects.csv", tmp_path)
    return Path(shutil.copy(folder / "study.toml", tmp_path))


@pytest.mark.parametrize(
    "cells", [{"exclude": "yes"}, {"age": "30"}, {"accept": "y"}, {"rv_ed_frame": "1"}, {"units": "mm"}]
)
def test_a_changed_table_is_told_from_the_stored_one(study, cells):
    edit_table(study, lambda rows: rows[3].update(cells))
    with pytest.raises(InputError, match=next(iter(cells))):
        open_study(str(study))


@pytest.mark.parametrize(
    ("old", "new", "key"), [("draws = 20", "", "uncertainty.draws"), ("seed = 0", "seed = 1", "seed")]
)
def test_changed_settings_are_told_from_the_stored_ones(study, old, new, key):
    study.write_text(study.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"the setting `{key}`\\."):
        open_study(str(study))


def test_a_default_that_changes_later_is_no_change_of_the_study(migrated):
    class Later(StudyFile):
        seed: int = 7

    folder = migrated["0.3.0"]
    study = read_study(str(folder / "study.toml"), Later)[0]
    assert study.settings.seed == 7
    assert changes_since(study, latest_record(str(folder / "results.zarr"))) == []


def test_a_setting_that_is_gone_is_named_and_the_others_hold(kept):
    record = latest_record(str(kept["0.3.0"] / "results.zarr"))
    record["settings"]["uncertainty"]["gone"] = 3
    record["settings"]["sweep"]["beta"] = [0.1]
    settings, dropped = records.stored_settings(records.with_origin(record, None), StudyFile)
    assert (sorted(dropped), settings.uncertainty.draws) == (["sweep.beta", "uncertainty.gone"], 20)
    assert changes_since(study_of_store(str(kept["0.3.0"]))[0], record) == ["the setting `sweep.beta`"]
