"""Assembly, whatever the number of subjects to a chunk, and whichever side writes a variable."""

from dataclasses import replace

import numpy as np
import pytest

from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.scratch import THROWAWAY, scratch_folder
from myocohort.stages import assembly
from myocohort.stages.in_process import InProcess
from myocohort.store import root
from myocohort.store.declaration import SUBJECT, Group, Variable
from myocohort.store.groups import inventory, open_unchecked
from myocohort.store.writing import GroupWriter
from myocohort_services.backends.interface import Choice
from myocohort_services.engine import LazyEngine

GROUP = Group(
    "test",
    "Two small variables and a large one",
    (
        Variable("name", ("subject",), "1", "Text", "text"),
        Variable("curve", ("subject", "frame"), "1", "Shorter in some"),
        Variable("field", ("subject", "point", "frame"), "1", "The same at many points"),
    ),
)


def row(number):
    curve = np.full(1 + number % 3, number)
    return {"name": f"0{number}", "curve": curve, "field": np.tile(curve, (200, 1))}


@pytest.mark.parametrize(("subjects", "chunks"), [(1, 1), (4, 1), (5, 2), (14, 4)])
def test_every_subject_is_in_its_row_and_a_small_variable_is_one_file(
    tmp_path, monkeypatch, subjects, chunks
):
    monkeypatch.setattr(assembly, "_MOST_SUBJECTS", 4)
    store = str(tmp_path / "results.zarr")
    root.create(store)
    rows = [None if number % 4 == 2 else (number,) for number in range(subjects)]
    with LazyEngine(Choice("serial"), TasksSettings(), lambda *_: None) as engine:
        names, sizes = [each.name for each in GROUP.variables], {"frame": 3, "point": 200}
        assembly.assemble(engine, GroupWriter.begin(store, GROUP), row, rows, names, sizes)

    found, number = open_unchecked(store, "test", chunks={}), np.arange(subjects)[:, None]
    expected = np.where((number % 4 != 2) & (np.arange(3) <= number % 3), number, np.nan)
    np.testing.assert_array_equal(found["curve"], expected)
    np.testing.assert_array_equal(found["field"], expected[:, None].repeat(200, axis=1))
    assert found["name"].values.tolist() == [f"0{given[0]}" if given else "" for given in rows]
    assert [len(found[name].chunks[0]) for name in names] == [1, 1, chunks]


@pytest.mark.parametrize(
    ("now", "made"),
    [
        (range(14), range(8, 14)),
        ([*range(5), 50, *range(6, 10)], [4, 50, 6, 7]),
        (range(6), [4, 5]),
        ([7], [7]),
    ],
    ids=["added", "changed", "removed", "one left"],
)
def test_only_chunks_with_a_changed_subject_are_made_again(tmp_path, monkeypatch, now, made):
    monkeypatch.setattr(assembly, "_MOST_SUBJECTS", 4)
    names, sizes, asked = [each.name for each in GROUP.variables], {"frame": 3, "point": 200}, []

    def make(store, numbers):
        root.create(store := str(tmp_path / store))
        asked.clear()
        writer, rows = GroupWriter.begin(store, GROUP, intact=True), [(each,) for each in numbers]
        assembly.assemble(
            InProcess(), writer, lambda n: asked.append(n) or row(n), rows, names, sizes, keys=rows
        )
        return open_unchecked(store, "test").load(), inventory(store, "test")

    make("resumed", range(10))
    resumed, files = make("resumed", now)
    assert asked == list(made)
    fresh, fresh_files = make("fresh", now)
    assert resumed.equals(fresh)
    assert files == fresh_files


def test_a_lasting_variable_is_not_written_again_when_the_others_change(tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "_MOST_SUBJECTS", 4)
    names, sizes = [each.name for each in GROUP.variables], {"frame": 3, "point": 200}

    def make(store, numbers, offset):
        root.create(store := str(tmp_path / store))
        writer, rows = GroupWriter.begin(store, GROUP, intact=True), [(each, offset) for each in numbers]
        lasting = ["field"], list(numbers)
        assembly.assemble(InProcess(), writer, shifted, rows, names, sizes, keys=rows, lasting=lasting)
        return open_unchecked(store, "test").load()

    def shifted(number, offset):
        return row(number) | {"curve": row(number)["curve"] + offset}

    def files():
        return [(tmp_path / f"resumed/test/field/c/{at}/0/0").stat().st_ino for at in range(3)]

    make("resumed", range(10), 0)
    before = files()
    assert make("resumed", range(11), 7).equals(make("fresh", range(11), 7))
    assert [now == was for now, was in zip(files(), before, strict=True)] == [True, True, False]


def test_a_throwaway_store_gives_what_zarr_does(tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "_MOST_SUBJECTS", 64)
    names, sizes = [each.name for each in GROUP.variables], {"frame": 3, "point": 200}
    rows, found = [None if number % 4 == 2 else (number,) for number in range(200)], []
    with scratch_folder(tmp_path) as folder:
        for store in (f"{folder}/{THROWAWAY}", f"{folder}/results.zarr"):
            root.create(store)
            writer = GroupWriter.begin(store, replace(GROUP, variables=(SUBJECT, *GROUP.variables)))
            assembly.assemble(InProcess(), writer, row, rows, names, sizes)
            writer.write({"subject": [f"Zoë {number}" for number in range(200)]})
            found.append(open_unchecked(store, "test").load())
        assert (folder / THROWAWAY / "test/field.npy").exists()
    plain, in_zarr = (each.drop_attrs(deep=False) for each in found)
    assert plain.identical(in_zarr)
    assert (plain.dtypes, plain["subject"].dtype) == (in_zarr.dtypes, in_zarr["subject"].dtype)
