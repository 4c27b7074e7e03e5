"""What a release stored opens, whole, in every later one.

Each archive in `kept/` is a small simulated study, without its meshes, as the first release of that format
ran it. They are never written again: a change that fails here needs a migration.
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

from myocohort import open_results, tables
from myocohort.analyses.catalogue import declared_groups
from myocohort.analyses.measures.variables import MEASURED
from myocohort.analyses.study_file import open_study
from myocohort.analyses.subjects.variables import SUBJECTS
from myocohort.errors import InputError
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.store import groups
from myocohort.store.layout import BOOKKEEPING, FORMAT_VERSION
from myocohort.store.writing import GroupWriter
from myocohort_services import run
from myocohort_services.cli.app import build
from tests.outputs.studies import edit_table


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def kept(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    with tarfile.open(Path(__file__).with_name("kept") / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def command(name, kept, *arguments):
    ended = CliRunner().invoke(build(), [name, str(kept / "study.toml"), *map(str, arguments), "--json"])
    assert ended.exit_code == 0, (ended.output, ended.exception)
    return json.loads(ended.stdout)


def test_every_variable_still_means_the_same(kept):
    store, declared = kept / "results.zarr", {group.name: group for group in declared_groups()}
    names = {path.name for path in store.iterdir() if path.is_dir()} - {BOOKKEEPING}
    assert {"rv", "uncertainty", "motion", "age", "groups", "quality"} <= names
    for name in names:
        for key, variable in groups.open_group(str(store), name).load().variables.items():
            assert declared[name][key].admits(variable.dims), (name, key)
            assert declared[name][key].units == variable.attrs["units"], (name, key)


@pytest.mark.parametrize(("group", "planted"), [("rv", "rv_ef"), ("motion", "lv_ef")])
def test_plain_xarray_finds_the_planted_truth(kept, group, planted):
    stored = xr.open_zarr(kept / "results.zarr", group=group).ejection_fraction.to_pandas()
    truth = pd.read_csv(kept / "truth.csv", index_col="subject")[planted]
    np.testing.assert_allclose(stored[truth.index], truth, atol=0.02)


def test_the_commands_that_read_a_store_work(kept):
    assert command("status", kept)["state"] == "finished"
    assert "sim-0012" in Path(command("report", kept)["report"]).read_text("utf-8")
    command("export", kept, kept / "out", "--only", "tables", "paraview", "--subject", "sim-0012")
    assert list(kept.glob("out/*.xlsx"))
    assert list(kept.glob("out/paraview/*sim-0012/*.pvd"))
    command("generate", kept, kept / "hearts", "--age", 50)
    assert list(kept.glob("hearts/**/lv.pvd"))


def test_a_group_that_the_latest_run_did_not_know_is_not_read(kept, tmp_path):
    """As when 0.2.0 runs a changed study into a store of this release."""
    store = str(shutil.copytree(kept / "results.zarr", tmp_path / "results.zarr"))
    measures = open_results(store)["measures"].to_dataset().load()
    GroupWriter.begin(store, MEASURED).write(measures.assign(rv_edv=2 * measures.rv_edv))
    groups.annotate(store, "measures", complete=True)
    np.testing.assert_allclose(open_results(store)["measures"].rv_edv, measures.rv_edv)
    np.testing.assert_allclose(tables(store)["measures"].rv_edv, measures.rv_edv)


def test_the_dictionary_describes_a_column_as_it_was_stored(kept):
    stored = groups.open_group(str(kept / "results.zarr"), "motion")["drift"].attrs["long_name"]
    dictionary = tables(kept / "results.zarr")["dictionary"]
    assert dictionary[dictionary.column == "lv_drift"].meaning.tolist() == [stored]


@pytest.fixture
def study(kept, tmp_path):
    """A table and a study file that can be edited, beside the kept store."""
    (tmp_path / "results.zarr").symlink_to(kept / "results.zarr")
    shutil.copy(kept / "subjects.csv", tmp_path)
    return Path(shutil.copy(kept / "study.toml", tmp_path))


@pytest.mark.parametrize(
    "cells",
    [
        {"exclude": "yes"},
        {"age": "30"},
        {"group": "x"},
        {"accept": "y"},
        {"rv_ed_frame": "1"},
        {"units": "mm"},
    ],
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


def test_a_table_that_older_rules_read_otherwise_is_still_the_stored_one(kept, tmp_path):
    """The group `subjects` is written as 0.2.0 reads these cells. A new run would be refused."""
    shutil.copytree(kept, tmp_path, ignore=shutil.ignore_patterns("objects", "rv", "out"), dirs_exist_ok=True)
    store, study = str(tmp_path / "results.zarr"), tmp_path / "study.toml"
    cells = {
        "bsa": "",
        "record": "001234500",
        "height": "180",
        "weight": "80",
        "accept": "orally",
    }
    edit_table(study, lambda rows: [row.update(cells) for row in rows])
    named = [("NA", "A", "B")[row % 3] for row in range(13)]
    edit_table(study, lambda rows: [row.update(group=name) for row, name in zip(rows, named, strict=True)])
    read = {name: each.values for name, each in groups.open_group(store, "subjects").variables.items()}
    count = len(read["subject"])
    read |= {"group": named, "bsa": [np.nan] * count}
    read |= {"numeric_column": ["record", "height", "weight"], "number": [[1234500.0, 180, 80]] * count}
    read |= {"text_column": ["origin", "accept"], "text": [["simulated", "orally"]] * count}
    GroupWriter.begin(store, SUBJECTS).write(read)
    groups.annotate(store, "subjects", complete=True)
    assert open_study(str(study)).store == store


def test_it_resumes_with_its_inputs(kept, tmp_path):
    design = Design(**json.loads((kept / "truth.json").read_bytes())["design"])
    study = write_cohort(tmp_path / "cohort", design)
    shutil.copytree(kept, study.parent, ignore=shutil.ignore_patterns("out", "hearts"), dirs_exist_ok=True)
    study.write_text(study.read_text().partition("[sweep]")[0])
    summary = run(study, backend="serial")
    assert (summary["set_aside"], summary["report"]) == ([], str(study.with_name("report.html")))
    assert not run(study, backend="serial")["engine_started"]
    for name in ("rv", "motion"):
        then, now = (xr.open_zarr(each / "results.zarr", group=name) for each in (kept, study.parent))
        np.testing.assert_allclose(now.ejection_fraction, then.ejection_fraction, atol=1e-5)
