"""A simulated cohort, with one fault planted in each of a few more subjects."""

import csv

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.inputs.meshes.writing import vtp_bytes
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.statistics.agreement import intraclass_correlation
from myocohort.store.groups import open_group
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.findings import said

DESIGN = Design(subjects=16, coarse=True, frames=16, epicardium=False, vendor_volumes=True, repeats=4)
SIDES = {"rv": "rv", "lv": "lv_endo"}
PHASES = np.arange(16)[:, None, None] / 16


def flipped(frames, heart, triangles):
    a, b, c = triangles[len(triangles) // 2]
    frames[5, a] += 1.3 * ((frames[5, b] + frames[5, c]) / 2 - frames[5, a])
    return frames


def stretched(frames, heart, _):
    centred = frames - frames[heart.ed_frame].mean(axis=0)
    axis = np.linalg.svd(centred[heart.ed_frame], full_matrices=False)[2][0]
    return 0.8 * (centred + 1.2 * (centred @ axis)[..., None] * axis)


def half_still(frames, heart, _):
    rest = frames[heart.ed_frame]
    side = (rest - rest.mean(axis=0)) @ np.linalg.svd(rest - rest.mean(axis=0), full_matrices=False)[2][0]
    return rest + (frames - rest) * (0.8 + 0.7 * np.tanh(side / 20))[:, None]


PLANTED = {
    "volume": lambda frames, *_: 1.8 * frames,
    "ejection_fraction": lambda frames, heart, _: 0.1 * frames + 0.9 * frames[heart.ed_frame],
    "drift": lambda frames, *_: frames + PHASES * [0, 9, 0],
    "jump": lambda frames, *_: frames + (PHASES == 0.5) * [6, 0, 0],
    "flipped_triangles": flipped,
    "outlying_shape": stretched,
    "outlying_motion": half_still,
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quality") / "cohort"
    study = write_cohort(folder, DESIGN)
    rows = list(csv.DictReader((folder / "subjects.csv").read_text().splitlines()))

    def add(name, index, change, **cells):
        heart = simulate_subject(DESIGN, index)
        row = {"subject": name, "site": "planted", "septum": " ".join(map(str, heart.heart.septum))}
        for column in SIDES.values():
            triangles = heart.surface(column).triangles
            (folder / name / column).mkdir(parents=True)
            for frame, points in enumerate(change(heart.tracked(column).astype(float), heart, triangles)):
                (folder / name / column / f"{frame}.vtp").write_bytes(vtp_bytes(points, triangles))
            row[column] = f"{name}/{column}"
        rows.append(row | cells)

    for index, (check, change) in enumerate(PLANTED.items(), 100):
        add(check, index, change)
    turn = Rotation.from_rotvec([0.2, 0, 0.1]).as_matrix()
    add("same_data", 0, lambda frames, *_: np.roll(frames @ turn, 3, axis=0) / 1000)
    add("vendor_ef", 200, lambda frames, *_: frames, vendor_rv_ef="20", vendor_lv_ef="20")
    rows += [
        {"subject": "excluded", "site": "planted", "rv": rows[1]["rv"], "exclude": "yes"},
        {"subject": "lost", "site": "planted", "rv": "nowhere"},
    ]
    with (folder / "subjects.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0], "exclude"])
        writer.writeheader()
        writer.writerows(rows)
    store = run_stages(
        load_study(str(study)), leading_to(["subjects", "quality"]), Choice("serial")
    ).run.study.store
    return open_group(store, "quality").load(), open_group(store, "rv"), rows, said(store, "quality")


def flags(quality, subject, side):
    raised = quality["flagged"].sel(subject=subject, ventricle=side)
    return set(raised["check"].values[raised.values])


@pytest.mark.parametrize("side", SIDES)
def test_clean_subjects_raise_no_flag(outcome, side):
    quality, _, rows, _ = outcome
    names = [row["subject"] for row in rows if row["site"] != "planted"]
    raised = {name: found for name in names if (found := flags(quality, name, side))}
    assert raised == {names[0]: {"same_data"}}


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("check", [*PLANTED, "same_data", "vendor_ef"])
def test_each_planted_fault_raises_its_own_flag(outcome, check, side):
    assert flags(outcome[0], check, side) - {"outlying_motion"} == {check} - {"outlying_motion"}
    assert check in flags(outcome[0], check, side)


def test_a_flag_has_its_value_and_reason_and_excludes_no_one(outcome):
    quality, rv, _, figures = outcome
    listed = quality[[f"flag_{part}" for part in ("subject", "ventricle", "check", "value", "reason")]]
    listed = listed.to_dataframe().set_index(["flag_subject", "flag_ventricle", "flag_check"])
    assert listed.loc["jump", "rv", "jump"]["flag_value"] == pytest.approx(1.5 * 6, abs=1.5)
    assert "8" in listed.loc["jump", "rv", "jump"]["flag_reason"].split("between frames")[1]
    assert "subject sim-0001" in listed.loc["same_data", "lv", "same_data"]["flag_reason"]
    assert rv["in_mean"].sel(subject=list(PLANTED)).all()
    assert figures[-1].startswith("10 subjects raised a quality flag (sim-0001, ")


def test_the_vendors_volumes_are_compared_with_ours(outcome):
    quality, rv, rows, _ = outcome
    theirs = {row["subject"]: float(row["vendor_rv_edv"]) for row in rows[: DESIGN.subjects]}
    differences = rv["end_diastolic_volume"].sel(subject=list(theirs)).values - list(theirs.values())
    found = quality.sel(comparison="vendor", route="rv", measure="end_diastolic_volume")
    assert found["pairs"] == DESIGN.subjects
    assert found["bias"].item() == pytest.approx(differences.mean())
    assert found["upper_limit"].item() == pytest.approx(differences.mean() + 1.96 * differences.std(ddof=1))


def test_repeat_readings_give_an_icc_and_stay_out_of_the_means(outcome):
    quality, rv, rows, _ = outcome
    pairs = [(row["subject"], row["repeat_of"]) for row in rows if row.get("repeat_of")]
    readings = np.array([rv["ejection_fraction"].sel(subject=list(pair)).values for pair in pairs])
    found = quality.sel(comparison="repeat_1", route="rv", measure="ejection_fraction")
    assert found["pairs"] == DESIGN.repeats
    assert found["bias"].item() == pytest.approx((readings[:, 0] - readings[:, 1]).mean())
    assert found["icc"].item() == pytest.approx(intraclass_correlation(readings)[0])
    assert not rv["in_mean"].sel(subject=[name for name, _ in pairs]).any()


def test_sites_are_summarised_without_the_repeats(outcome):
    quality, rv, rows, _ = outcome
    names = [row["subject"] for row in rows[: DESIGN.subjects] if row["site"] == "site-2"]
    volumes = rv["end_systolic_volume"].sel(subject=names).values
    found = quality.sel(site="site-2", route="rv", measure="end_systolic_volume")
    assert (found["site_count"], found["site_subjects"]) == (len(names), len(names))
    assert [found["site_mean"], found["site_sd"]] == pytest.approx([volumes.mean(), volumes.std(ddof=1)])
    counts = [
        quality[f"site_{what}"].sel(site="planted")
        for what in ("subjects", "excluded", "set_aside", "flagged")
    ]
    assert counts == [11, 1, 1, 9]
