from dataclasses import replace

import numpy as np

from benchmarks.validation.quality import real_curves
from myocohort.analyses.quality.flags import readings
from myocohort.analyses.quality.ventricles import CheckedVentricle, measure_tracking
from myocohort.geometry.cleaning import clean_surface
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.inputs.subject import Subject

CINE = CheckedVentricle(
    Subject("a"), "lv", "cine", np.array([150, 60, 0.6, -0.15, -0.2]), np.zeros(34), 0.4, None
)


def raised(*ventricles):
    return {each.check: each.reason for each in readings(ventricles) if each.flagged}


def test_a_cine_is_flagged_if_its_checks_were_overruled():
    assert raised(CINE) == {}
    assert "it drifts" in raised(replace(CINE, failed_checks="it drifts"))["cine_tracking"]


def test_one_cine_under_two_names_is_found():
    other = replace(CINE, subject=Subject("b"))
    assert raised(CINE, other).keys() == {"same_data"}
    assert raised(CINE, replace(other, measures=1.01 * CINE.measures)) == {}


def test_cines_without_longitudinal_strain_are_still_compared():
    random, lacking = np.random.default_rng(0), np.array([1, 1, 1, np.nan, 1])
    cines = [
        replace(
            CINE,
            subject=Subject(f"s{at}"),
            measures=CINE.measures * lacking * random.uniform(0.9, 1.1, 5),
            regional=np.r_[np.full(17, np.nan), random.normal(0, 0.5 if at == 3 else 0.01, 17)],
        )
        for at in range(40)
    ]
    flagged = [
        each for each in readings([*cines, replace(cines[0], subject=Subject("twin"))]) if each.flagged
    ]
    assert {(each.subject, each.check) for each in flagged} == {
        ("s0", "same_data"),
        ("twin", "same_data"),
        ("s3", "outlying_motion"),
    }


def test_a_childs_heart_is_judged_by_body_surface_area():
    small = replace(CINE, measures=np.array([20, 8, 0.6, -0.15, -0.2]))
    assert raised(small).keys() == {"volume"}
    assert raised(replace(small, subject=Subject("a", bsa=0.4))) == {}


def test_the_real_patient_is_clean_until_it_is_cut_short_or_shuffled(shared):
    for name in ("RV", "LV"):
        sequence = read_sequence(find_frames(f"{shared}/data/bivme-patient/*_{name}_*.vtk"))
        surface = clean_surface(sequence.points, sequence.triangles)
        points = sequence.points[:, surface.file_point]
        for frames, checks in [
            (np.arange(25), set()),
            (np.arange(0, 25, 2), set()),
            (np.arange(10), {"drift"}),
            (sorted(range(25), key=str), {"drift", "jump"}),
        ]:
            tracking = measure_tracking(points[frames], surface.triangles, 0, 5)
            assert raised(replace(CINE, tracking=tracking)).keys() == checks, (name, frames)


def test_frames_that_may_start_late_are_flagged():
    assert raised(replace(CINE, starts_late=True)).keys() == {"late_start"}


def test_few_real_volume_curves_are_flagged_or_refused(shared):
    counts = real_curves(shared / "data")
    assert counts["curves"] == 400
    assert counts["refused"] <= 8
    assert counts["jump"] + counts["drift"] + counts["late_start"] <= 24
