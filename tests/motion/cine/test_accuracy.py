"""Tracking against manual contours, and against the truth of rendered cines."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.validation.cine import against_contours, dice, exam
from benchmarks.validation.cine_rendered import Patient, simulated, tracked_rendering
from myocohort.inputs.images.exam import ImageInputs
from myocohort.inputs.subject import CineChoices
from myocohort.motion.cine.tracker import track
from myocohort.simulate.cine.render import Scanner
from myocohort.simulate.cine.subjects import render_heart
from myocohort.simulate.heart import Heart
from myocohort.simulate.regions import AGE_SEGMENTS, Pattern
from myocohort.simulate.truth import lv_strain
from tests.inputs.images import scans


def compared(folder, method, rows=slice(None)):
    table = pd.read_csv(folder / "subjects.csv")[rows]
    found = pd.DataFrame(
        each for row in table.itertuples() for each in against_contours(folder, row, [method])
    )
    assert found["lost"].isna().all()
    assert list(found["ed_frame"]) == list(table["ed_frame"])
    return found


def test_whole_sunnybrook_cines(shared):
    found = compared(shared / "data/sunnybrook", "ED alone")
    assert found["dice"].mean() >= 0.93
    assert found["ef_error"].abs().max() <= 4


def test_two_real_hearts_of_each_diagnosis_from_end_diastole_alone(shared):
    found = compared(shared / "data/acdc-ed-es", "ED alone", slice(1, None, 5))
    assert found["dice"].mean() >= 0.86
    assert np.sqrt(np.mean(found["ef_error"] ** 2)) <= 5


def test_one_real_heart_of_each_diagnosis_with_both_contours(shared):
    found = compared(shared / "data/acdc-ed-es", "ED and ES", slice(1, None, 10))
    assert found["dice"].min() >= 0.99
    assert found["volume_error"].max() < 0.1
    assert list(found["lv_wall_thickness"] > 15) == list(found["group"].str.startswith("Hypertrophic"))


@pytest.mark.parametrize("subject", ["patient003", "patient023", "patient043", "patient063", "patient083"])
def test_the_tracked_cavity_follows_its_contours_above_the_apex(shared, subject):
    cine, full, empty = (f"{shared}/data/acdc-ed-es/{subject}_{n}.nii.gz" for n in ("4d", "ED_seg", "ES_seg"))
    stack = ImageInputs.find(cine, full, CineChoices(), es_labels=empty).read().stack
    systole, first = stack.contours[1], stack.ventricle.first_sure_slice
    assert dice(track(stack)[0].masks(systole.frame)[0][first:], systole.cavity[first:]) >= 0.91


@pytest.mark.parametrize("labelled", [False, True])
def test_the_real_exam_shortens_as_its_meshes_do(shared, labelled):
    heart = exam(shared / "data/bivme-exam", long_axis_labels=labelled)
    assert heart["lv_gls"] == pytest.approx(-23.2, abs=4)
    assert heart["lv_mapse"] == pytest.approx(17.7, abs=4)
    # The ventricle has left its basal slice.
    assert [(heart["labels"][frame] == 1).any(["row", "column"]).sum() for frame in (24, 9)] == [5, 4]


def test_a_labelled_cavity_that_is_wider_than_its_valve_ends_where_the_images_show_the_valve(shared):
    seen, drawn = (exam(shared / "data/bivme-exam", "ED", ["2ch"], labelled) for labelled in (False, True))

    def shortening(heart):
        lengths = np.ptp(
            heart["wall_points"].values[:, heart["wall_face"] == 0] @ heart["axes"].values[2], axis=1
        )
        return 100 * (lengths[int(heart["es_frame"])] / lengths[int(heart["ed_frame"])] - 1)

    assert shortening(drawn) == pytest.approx(shortening(seen), abs=2)
    # One view sees two walls of six, so it gives no global strain.
    assert "two long-axis cines" in seen["lv_gls"].missing
    assert seen["stratum"] == "cine, ED only, 1 long axis"


def test_the_real_patient_rendered(shared):
    scanner = Scanner(slice_shift_mm=2, long_axes=3)
    errors = Patient(shared / "data/bivme-patient").tracked(scanner, np.random.default_rng(0))
    assert abs(errors["lv_ef"]) <= 4
    assert abs(errors["lv_mapse"]) <= 3
    assert errors["septum_degrees"] < 10


@pytest.mark.parametrize(
    ("heart", "shift", "views"),
    [
        (Heart(contraction=0.4), 0, 3),
        (Heart(rv_size=1.3, septal_flattening=1), 2, 3),
        (Heart(contraction=1.3), 1, 3),
        (Heart(), 1, 0),
    ],
    ids=["weak", "normal with a large right ventricle", "strong", "short axis alone"],
)
def test_any_strength_of_contraction(heart, shift, views):
    errors = simulated(heart, Scanner(slice_shift_mm=shift, long_axes=views), np.random.default_rng(0), 16)
    assert abs(errors["lv_gcs"]) <= 2
    assert abs(errors["lv_gls"]) <= 2 if views else np.isnan(errors["lv_gls"])
    assert abs(errors["lv_ef"]) <= (3 if views else 7)
    assert abs(errors["wall_circumferential"]) <= 3
    assert errors["wall_circumferential_segments"] <= 5


def test_a_weak_patch_shows_in_its_own_segments():
    """A mirrored or turned frame would put it elsewhere, and too much smoothing would spread it."""
    heart = replace(scans.HEART, lv_regional=Pattern(age_patch=-0.15))
    scan = render_heart(heart, scans.PHASES, Scanner(), np.random.default_rng(0))
    found = tracked_rendering(scan)["circumferential_strain_es"].values[:12]
    true = lv_strain(heart, wall=True)["circumferential"][:12]
    patch = np.isin(np.arange(1, 13), AGE_SEGMENTS)
    assert set(np.argsort(found)[-4:] + 1) == set(AGE_SEGMENTS)
    contrasts = [each[patch].mean() - each[~patch].mean() for each in (found, true)]
    assert contrasts[0] == pytest.approx(contrasts[1], rel=0.3)
