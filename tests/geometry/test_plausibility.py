"""Input that no heart could have given is refused, for both ventricles, and possible hearts are not."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import myocohort
from myocohort.errors import InputError
from myocohort.geometry.cleaning import clean_surface
from myocohort.geometry.cycle import Stated, starts_in_ejection
from myocohort.geometry.plausibility import require_possible
from myocohort.motion.meshes.ventricle import Tracked, prepare
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort_services.cli.app import build
from tests.motion.hearts import patient
from tests.strain.hearts import tomtec


def cause(side, points, triangles, **stated):
    surface, given = clean_surface(points, triangles), Stated(**stated)
    try:
        require_possible(side, points[:, surface.file_point], surface, given)
    except InputError as error:
        return error.cause
    return None


@pytest.fixture(params=["rv", "lv"])
def real(request, shared):
    """What is wrong with the real patient's ventricle in those frames, at that scale."""
    heart = patient(shared)[2 if request.param == "rv" else 0]
    return lambda frames=slice(None), scale=1, **stated: cause(
        request.param, scale * heart.points[frames], heart.triangles, **stated
    )


def test_sizes(real):
    assert real(scale=10) == real(scale=0.001) == real(scale=0.1, is_postnatal=True) == "impossible size"
    assert real(scale=0.1) is real(scale=1.7) is real(scale=10, accept=True) is None


def test_the_rr_interval_is_no_frame_duration(real):
    assert real(frame_ms=900) == real(frame_ms=1) == "impossible frame duration"
    assert real(frame_ms=80) is real(frame_ms=14) is real([0, 9], frame_ms=900) is None


def test_stated_frames_must_be_near_the_extremes(real):
    assert real(ed_frame=3) == real(ed_frame=9) == "not end-diastole"
    assert real(es_frame=4) == "not end-systole"
    assert real(ed_frame=1) is real(es_frame=11) is real(ed_frame=3, accept=True) is None
    assert real([0, 0]) == "no contraction"


def test_a_sequence_must_show_that_it_has_passed_end_systole(real):
    assert {real(slice(count)) for count in range(3, 11)} == {"end-systole not shown"}
    assert {real(slice(count)) for count in range(13, 26)} == {None}
    assert {real(slice(first, None)) for first in range(9, 23)} == {"end-systole not shown"}
    assert {real(np.roll(np.arange(25), start)) for start in range(25)} == {None}
    assert real(slice(10), es_frame=9) is real([0, 9]) is real([9, 0]) is real([0, 9, 17]) is None


def test_a_sequence_must_show_end_diastole_too(real):
    assert real(slice(3, 13)) == real(slice(6, 22)) == "end-diastole not shown"
    assert real(slice(4, 25), ed_frame=20) is None


def test_frames_from_mid_beat_are_refused_or_in_doubt_but_coarse_cycles_run(real, shared):
    volumes = [clean_surface(each.points, each.triangles).volume for each in patient(shared)[::2]]
    for frames in (slice(4, 16), slice(2, 16), slice(3, 15), slice(5, 15)):
        assert real(frames) or all(starts_in_ejection(each[frames]) for each in volumes), frames
    assert real(slice(3, 15)) == "end-diastole not shown"
    coarse = [slice(first, last, step) for step in (2, 3) for first in range(step) for last in (22, 25)]
    assert {real(frames) for frames in coarse} == {None}
    assert not any(starts_in_ejection(np.roll(each, start)) for each in volumes for start in range(25))


def test_arrays_from_mid_beat_are_refused_or_come_with_a_caution(shared):
    left, _, right = patient(shared)
    assert "too low" in myocohort.rv_strain(right.points[4:16], right.triangles).rv_ef.caution
    with pytest.raises(InputError, match="do not show end-diastole"):
        myocohort.lv_motion((left.points[4:16], left.triangles))


def test_a_sequence_must_hold_one_beat(real):
    assert real(np.arange(50) % 25) == real(np.arange(38) % 25) == "several beats"
    assert real(np.arange(50) % 25, accept=True) is real(np.arange(26) % 25) is None


@pytest.mark.parametrize("which", [1, 2])
@pytest.mark.parametrize(
    "frames",
    [*(np.roll(np.arange(25), by) for by in (-2, -1, 1, 8)), sorted(range(25), key=str)],
    ids=["two early", "early", "late", "far off", "as text"],
)
def test_the_outer_face_must_beat_with_the_endocardium(shared, which, frames):
    inner, outer, right = (
        (each.points[frames] if at == which else each.points, each.triangles)
        for at, each in enumerate(patient(shared))
    )
    with pytest.raises(InputError) as refusal:
        myocohort.lv_motion(inner, outer, rv=right)
    assert refusal.value.cause in ("frames out of step", "epicardium elsewhere")


def test_an_epicardium_that_stands_still_is_refused(shared):
    inner, outer, _ = patient(shared)
    with pytest.raises(InputError) as refusal:
        myocohort.lv_motion((inner.points, inner.triangles), (outer.points[[24] * 25], outer.triangles))
    assert refusal.value.cause == "frames out of step"


@pytest.mark.parametrize("number", range(6))
def test_the_faces_of_a_weak_and_noisy_heart_are_in_step(number):
    heart = simulate_subject(Design(frames=50, coarse=True, noise_mm=1, contraction=0.25), number)
    inner, outer, right = (
        Tracked(heart.tracked(name).astype(float), heart.surface(name).triangles)
        for name in ("lv_endo", "lv_epi", "rv")
    )
    assert prepare(inner, outer, right)["route"] == "wall"


def test_real_chambers_are_told_apart(shared):
    second = np.load(shared / "data/bivme-patient2/patient2.npz")
    meshes = [(name, second[name], second[f"{name}_cells"]) for name in ("lv", "epi", "rv")]
    meshes += [
        (name, each.points, each.triangles)
        for name, each in zip(("lv", "epi", "rv"), patient(shared), strict=True)
    ]
    for name, *mesh in [*meshes, ("rv", *tomtec(shared))]:
        for side in ("lv", "rv")[: 1 if name == "epi" else 2]:
            assert cause(side, *mesh) == (None if side == name else "another chamber"), (name, side)


@pytest.mark.parametrize("frames", [3, 4, 5, 6, 8, None])
def test_simulated_hearts_are_possible_however_few_their_frames(frames):
    design = Design(frames=frames, coarse=True, patient_overload=1)
    for subject in (simulate_subject(design, number) for number in range(24)):
        for side, name in (("rv", "rv"), ("lv", "lv_endo")):
            mesh = subject.tracked(name).astype(float), subject.surface(name).triangles
            assert cause(side, *mesh, frame_ms=subject.frame_ms, is_postnatal=True) is None, (
                subject.name,
                side,
            )


def test_check_finds_them_and_a_run_keeps_them_out_unless_they_are_accepted(tmp_path):
    folder = write_cohort(tmp_path / "cohort", Design(subjects=8, sites=1, coarse=True, frames=8)).parent
    table = pd.read_csv(folder / "subjects.csv").assign(units="", accept="", lv_epi="")
    table.loc[0, "units"] = "cm"
    table.loc[[1, 2], "lv_frame_ms"] = 900
    table.loc[2, "accept"] = "yes"
    table.loc[3, ["rv", "lv_endo"]] = table.loc[3, ["lv_endo", "rv"]].values
    table.loc[4, "lv_endo"] = table.loc[4, "lv_endo"].replace("endo", "epi")
    table.loc[5, ["rv", "accept"]] = table.loc[5, "lv_endo"], "yes"
    table.to_csv(folder / "subjects.csv", index=False)
    expected = {(0, side, "impossible size") for side in ("rv", "motion")}
    expected |= {(row, side, "another chamber") for row in (3, 5) for side in ("rv", "motion")}
    expected |= {(1, "motion", "impossible frame duration"), (4, "motion", "another chamber")}
    for command in (["check"], ["run", "--backend", "serial"]):
        ended = CliRunner().invoke(build(), [*command, str(folder), "--json"], catch_exceptions=False)
        aside = json.loads(ended.stdout)["set_aside"]
        assert {(int(each["subject"][-1]) - 1, each["analysis"], each["cause"]) for each in aside} == expected
        assert ended.exit_code == 3
    volumes = myocohort.open_results(folder / "results.zarr")["measures"]["lv_edv"].values
    assert np.flatnonzero(np.isfinite(volumes)).tolist() == [2, 6, 7]


def test_the_commands_for_one_subject_refuse_them(shared):
    def status(*arguments):
        return CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False).exit_code

    right, left, outer = (shared / f"data/bivme-patient/*_{name}*.vtk" for name in ("RV", "LV", "EPI"))
    assert status("strain", right, "--ed-frame", 9) == status("strain", left) == 2
    assert status("motion", "--endo", right) == status("motion", "--endo", outer) == 2
    assert status("strain", right, "--ed-frame", 3, "--accept") == 0
