"""A disagreement that is planted in the files is reported in its hearts and its zone."""

import re

import numpy as np
import pytest
import xarray as xr

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.analyses.uncertainty.readings import pairs_of
from myocohort.inputs.meshes.writing import vtp_bytes
from myocohort.inputs.subject import Subject
from myocohort.outputs.report.summary import headlines
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.findings import exported, results_of, said, shown
from tests.outputs import studies

ONE = """
[uncertainty]
default_comparisons = false
comparisons.three = ["longitudinal/long_axis", "longitudinal/heat", "longitudinal/geodesic"]
"""
MISREAD, SHEARED = ["sim-0002-repeat", "sim-0007-repeat", "sim-0009-repeat"], ["sim-0015", "sim-0016"]


def run(file):
    study = load_study(str(file))
    run_stages(study, leading_to(["subjects", "uncertainty", "readings"]), Choice("serial"))
    return study.store


def distort(folder, rv, name, zone, gradient):
    """Adds a deformation about the middle of a zone, which grows as the ventricle empties.

    `gradient` (2, 2) acts along the surface: toward the apex, and across that direction.
    """
    own = rv.sel(subject=name)
    points, volume = (own[each].values[: int(own["frames"])] for each in ("points", "volume"))
    inside = points[0, rv["point_zone"].values == rv["zone"].values.tolist().index(zone)]
    offsets = points[0] - inside[np.linalg.norm(inside - inside.mean(axis=0), axis=1).argmin()]
    normal = np.linalg.svd(inside - inside.mean(axis=0))[2][2]
    normal *= np.sign(normal @ offsets.mean(axis=0))
    across = np.cross(normal, offsets[int(rv["apex"])])
    axes = np.array([np.cross(across, normal), across]) / np.linalg.norm(across)
    shift = (
        offsets @ axes.T @ np.transpose(gradient) @ axes * np.exp(-np.sum(offsets**2, axis=1) / 500)[:, None]
    )
    files = sorted(folder.glob(f"meshes/*/{name}/rv_*.vtp"))
    for file, frame, share in zip(files, points, (volume[0] - volume) / np.ptp(volume), strict=True):
        file.write_bytes(vtp_bytes(frame + share * shift, rv["triangles"].values))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """What is said of a clean cohort, and the store once some of its files are changed."""

    def name_readers(rows):
        for row in rows:
            row["reader"] = "B" if row["repeat_of"] else "A"

    folder = tmp_path_factory.mktemp("readings")
    file = studies.simulated(folder, ONE, name_readers, subjects=16, repeats=14, sites=1, lv=False, frames=4)
    clean = said(store := run(file), "uncertainty")
    rv = xr.open_zarr(store, group="rv", consolidated=False, decode_timedelta=False).load()
    for name in MISREAD:
        distort(folder, rv, name, "lateral_wall", [[0.35, 0], [0, 0]])
    for name in SHEARED:
        distort(folder, rv, name, "outflow_tract", [[0, 0.6], [0, 0]])
    return clean, run(file)


def test_a_clean_cohort_names_no_heart(planted):
    assert ["sim-" in each for each in planted[0]] == [False, False]


def test_the_hearts_and_the_zone_are_named(planted):
    definitions, readers = said(planted[1], "uncertainty")
    for text, between, names, zone in (
        (definitions, "definitions", SHEARED, "outflow tract"),
        (readers, "readers", MISREAD, "lateral wall"),
    ):
        assert re.search(f"{between} .* most in the {zone}.* than usual, in the {zone}", text)
        assert set(names) <= set(re.findall(r"sim-[\w-]+", text))
        rows = shown(results_of(planted[1]), "uncertainty")[f"{between}-hearts"].rows
        assert sorted(tuple(row[:2]) for row in rows) == [(name, zone) for name in names]


def test_the_export_has_each_second_reading(planted):
    table = exported(results_of(planted[1]), "uncertainty")["readings_zones"]
    lateral = table[table["zone"] == "lateral_wall"]
    assert len(lateral) == 14
    assert sorted(lateral.nlargest(3, "direct_sd_percent")["subject"]) == MISREAD


def test_kinds_of_pair_are_not_mixed_and_a_heart_counts_once():
    firsts = [Subject(f"{n}", reader="A") for n in range(12)]
    repeats = [
        Subject(f"{n}{kind}", repeat_of=f"{n}", reader=reader)
        for kind, reader, count in (("a", "A", 11), ("b", "B", 12), ("c", "C", 12), ("v", "A", 12))
        for n in range(count)
    ]
    names = [each.name for each in firsts + repeats]
    pairs = pairs_of(firsts + repeats, [name.endswith("v") for name in names], names)
    assert {kind: {names[row][-1] for row in rows[:, 1]} for kind, rows in pairs.items()} == {
        "readers": {"b"},
        "vendors": {"v"},
    }


def test_the_readers_are_among_the_first_answers_in_the_terminal(planted):
    first = [each["text"] for each in headlines(results_of(planted[1])) if each["priority"] == 1]
    assert any("The readers of RV" in text for text in first)
