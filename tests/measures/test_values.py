"""Each measure against geometry or planted truth, at two frame rates, and on the real patient."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import myocohort
from myocohort.analyses.measures.sources import with_measures
from myocohort.geometry.measures import point_normals
from myocohort.measures.registry import MEASURES
from myocohort.simulate import truth
from myocohort.simulate.anatomy import APEX, BASE, is_septal
from myocohort.simulate.cycle import Heartbeat
from myocohort.simulate.surfaces import reference_surface
from tests.motion import hearts

BEAT, CYCLE_MS, SHORTENING, BSA = Heartbeat(end_systole=0.4), 800, 0.2, 1.6
RIGHT, INNER = reference_surface("rv", True), reference_surface("lv_endo")
RATES = pytest.mark.parametrize("frames", [20, 50])


def level(frames):
    """(frame, 1, 1), from 0 at end-diastole, which is frame 3, to 1 at end-systole."""
    return BEAT.activation((np.arange(frames) - 3) / frames)[:, None, None]


def posed(points, surface):
    return points @ hearts.TURN.T + hearts.SHIFT, surface.triangles


def right(points, **options):
    return myocohort.rv_strain(*posed(points, RIGHT), frame_ms=CYCLE_MS / len(points), bsa=BSA, **options)


def left(points, outer=None):
    epi = None if outer is None else posed(outer, INNER)
    timing = {"frame_ms": CYCLE_MS / len(points), "bsa": BSA}
    return myocohort.lv_motion(posed(points, INNER), epi, septum=hearts.TURN[:, 0], **timing)


def shrinking(side, frames):
    surface, measure = (RIGHT, right) if side == "rv" else (INNER, left)
    return measure(surface.points * (1 - SHORTENING * level(frames)))


@RATES
@pytest.mark.parametrize("side", ["rv", "lv"])
def test_a_heart_that_shrinks_evenly(side, frames):
    heart, left_over = shrinking(side, frames), (1 - SHORTENING) ** 3
    full = truth.volume(hearts.HEART, RIGHT if side == "rv" else INNER, 0)
    exact = {"edv": full, "esv": full * left_over, "sv": full * (1 - left_over), "ef": 100 * (1 - left_over)}
    exact |= {"edvi": full / BSA, "esvi": full * left_over / BSA, "gls": -20, "gcs": -20}
    if side == "rv":
        exact |= {"free_wall_strain": -20, "septal_strain": -20, "area_strain": -36}
    else:
        exact |= {"mapse": SHORTENING * (BASE - APEX), "twist": 0}
    for name, value in (exact | {"dispersion": 0}).items():
        assert heart[f"{side}_{name}"] == pytest.approx(value, rel=2e-3, abs=0.01), name

    # Each part of the beat is a squared sine, whose steepest slope is pi / 2 times its mean slope.
    steepest = SHORTENING * np.pi / 2 / (CYCLE_MS / 1000)
    assert heart[f"{side}_systolic_strain_rate"] == pytest.approx(-steepest / 0.4, rel=0.02)
    early = steepest * (1 - 1.15 * BEAT.atrial_share) / (0.6 * 0.45)
    assert heart[f"{side}_diastolic_strain_rate"] == pytest.approx(early, rel=0.03)
    assert heart[f"{side}_time_to_peak"] == pytest.approx(0.4 * CYCLE_MS, abs=CYCLE_MS / frames / 5)


@RATES
def test_filling_and_circumferential_rates_are_those_of_the_planted_curve(frames):
    heart, phases = shrinking("lv", frames), np.arange(1000) / 1000
    sizes = 1 - SHORTENING * BEAT.activation(phases)
    volumes = truth.volume(hearts.HEART, INNER, 0) * sizes**3
    assert heart.lv_early_filling == pytest.approx(
        100 * (volumes[700] - volumes[400]) / np.ptp(volumes), abs=0.1
    )
    steepest = np.diff(volumes)[400:700].max() * 1000 / (CYCLE_MS / 1000)
    assert heart.lv_peak_filling_rate == pytest.approx(steepest, rel=0.03)
    for phase in ("systolic", "diastolic"):
        rate = f"{phase}_strain_rate"
        assert heart[f"lv_circumferential_{rate}"] == pytest.approx(float(heart[f"lv_{rate}"]), rel=1e-4)
    untimed = with_measures(heart.assign(frame_ms=np.nan), "motion", None)
    assert untimed.lv_early_filling == heart.lv_early_filling
    assert "duration of a frame" in untimed.lv_peak_filling_rate.missing


@pytest.mark.parametrize(("surface", "measure"), [(RIGHT, myocohort.rv_strain), (INNER, myocohort.lv_motion)])
@pytest.mark.parametrize("start", [0, 3, 6])
def test_a_copy_of_the_first_frame_at_the_end_is_dropped(surface, measure, start):
    def of(points, **stated):
        if surface is RIGHT:
            return measure(points, surface.triangles, frame_ms=40, **stated)
        faces = (points, surface.triangles), (1.3 * points, surface.triangles)
        return measure(*faces, septum=hearts.SEPTUM, frame_ms=40, **stated)

    points = np.roll(surface.points * (1 - SHORTENING * level(20)), -start, axis=0)
    closed = of(points[[*range(20), 0]], ed_frame=20 if start == 3 else None)
    assert closed.equals(of(points))


@RATES
@pytest.mark.parametrize("side", ["rv", "lv"])
def test_dispersion_is_the_sd_of_planted_delays(side, frames):
    heart = shrinking(side, frames)
    name, counted = (
        ("regional_strain", slice(3, None))
        if side == "rv"
        else ("endocardial_longitudinal_strain", slice(16))
    )
    peaks = np.random.default_rng(0).uniform(0.3, 0.5, heart.sizes["region"])
    heart[name].values[...] = -0.1 * np.cos(2 * np.pi * ((np.arange(frames) - 3) / frames - peaks[:, None]))
    found = with_measures(heart, "rv" if side == "rv" else "motion", None)[f"{side}_dispersion"]
    assert found == pytest.approx(CYCLE_MS * peaks[counted].std(ddof=1), rel=0.01)


@RATES
def test_a_region_that_hardly_shortens_adds_no_dispersion(frames):
    heart = shrinking("rv", frames)
    strain = heart["regional_strain"].values
    strain[..., -1, :] = np.random.default_rng(0).normal(0, 0.005, frames)
    assert with_measures(heart, "rv", None).rv_dispersion < 1
    strain[..., 3:, :] = strain[..., -1:, :]
    flat = with_measures(heart, "rv", None).rv_dispersion
    assert flat.isnull()
    assert flat.missing


@RATES
def test_tapse_is_the_lateral_rims_and_not_the_septal_ones(frames):
    apex = RIGHT.points[int(shrinking("rv", 20).apex)]
    away = np.linalg.norm(RIGHT.points[:, None] - RIGHT.points[is_septal(RIGHT.points)], axis=-1).min(axis=1)
    reach = np.linalg.norm(RIGHT.points - apex, axis=1)
    pulled = 20 * np.minimum(2 * away / away[RIGHT.rims[0]].max(), 1) * np.minimum(reach / 40, 1)
    inward = (apex - RIGHT.points) * (pulled / np.maximum(reach, 1))[:, None]
    assert right(RIGHT.points + level(frames) * inward).rv_tapse == pytest.approx(20, abs=0.3)


@RATES
def test_twist_is_positive_when_the_apex_turns_anticlockwise_as_seen_from_there(frames):
    x, y, z = INNER.points.T
    # Seen from the apex, z points away, so anticlockwise is from y toward x.
    degrees = np.interp((z - APEX) / (BASE - APEX), [0.37, 0.63], [-7, 4])
    turned = (x + 1j * y) * np.exp(1j * np.radians(degrees) * level(frames)[..., 0])
    points = np.stack(np.broadcast_arrays(turned.real, turned.imag, z), axis=-1)
    assert left(points * (1 - SHORTENING * level(frames))).lv_twist == pytest.approx(11, abs=0.05)


@RATES
def test_the_wall_between_two_parallel_faces(frames):
    inner = INNER.points * (1 - SHORTENING * level(frames))
    normals = point_normals(INNER.points, INNER.triangles)
    normals[INNER.rims[0], 2] = 0
    outer = inner + (9 + 4.5 * level(frames)) * normals
    heart, alone = left(inner, outer), left(inner)
    assert heart.lv_wall_thickness == pytest.approx(9, abs=0.1)
    assert heart.lv_grs == pytest.approx(50, abs=0.5)
    mass = 1.05 * (ConvexHull(outer[3]).volume - ConvexHull(inner[3]).volume) / 1000
    assert [heart.lv_mass, heart.lv_mass_index] == pytest.approx([mass, mass / BSA], rel=0.015)
    assert (heart.lv_gls, heart.lv_gcs) == (alone.lv_gls, alone.lv_gcs)
    assert heart.radial_engineering_strain_es.values == pytest.approx(0.5, abs=0.02)
    assert heart.global_radial_engineering_strain == pytest.approx(float(heart.lv_grs) / 100)
    assert np.isnan(alone.radial_strain).all()
    for name in ("lv_mass", "lv_wall_thickness", "lv_max_wall_thickness", "lv_grs", "lv_gcs_midwall"):
        assert np.isnan(alone[name])
        assert "outer face" in alone[name].missing


def test_the_simulated_hearts_strain_is_the_planted_one():
    heart = myocohort.lv_motion(
        *((each.points, each.triangles) for each in map(hearts.tracked, ("lv_endo", "lv_epi"))),
        septum=hearts.SEPTUM,
    )
    inner, wall = (truth.lv_strain(hearts.HEART, wall=wall) for wall in (False, True))
    for name, planted, along, within in (
        ("gls", inner, "longitudinal", 0.3),
        ("gcs", inner, "circumferential", 0.3),
        ("grs", wall, "radial", 4),
    ):
        expected = 100 * planted["weight"] @ (np.sqrt(1 + 2 * planted[along]) - 1)
        assert heart[f"lv_{name}"] == pytest.approx(expected, abs=within)
    for name in ("systolic_strain_rate", "time_to_peak", "dispersion"):
        assert "frames or more" in heart[f"lv_{name}"].missing


def test_what_the_data_cannot_give_is_missing_with_its_reason():
    points = RIGHT.points * (1 - SHORTENING * level(30))
    untimed, cut = myocohort.rv_strain(points, RIGHT.triangles), right(points[3:22])
    assert "duration of a frame" in untimed.rv_time_to_peak.missing
    assert "body surface area" in untimed.rv_edvi.missing
    assert "part of a cycle" in cut.rv_diastolic_strain_rate.missing
    for heart in (untimed, cut):
        for name in (name for name in MEASURES if name.startswith("rv_")):
            assert np.isnan(heart[name]) == ("missing" in heart[name].attrs) != ("route" in heart[name].attrs)


def test_the_real_patient(shared):
    inner, outer, other = ((each.points, each.triangles) for each in hearts.patient(shared))
    whole, without_septum = myocohort.lv_motion(inner, outer, rv=other), myocohort.lv_motion(inner, outer)
    for name, value in {"edv": 179.0, "ef": 59.8, "mapse": 17.7, "gls": -23.2, "gcs": -26.1}.items():
        assert [whole[f"lv_{name}"], without_septum[f"lv_{name}"]] == pytest.approx([value] * 2, abs=0.05)
    assert np.isfinite([whole.lv_mass, whole.lv_wall_thickness]).all()
    assert np.isnan([without_septum.lv_mass, without_septum.lv_wall_thickness]).all()
    heart = myocohort.rv_strain(*other)
    assert [heart.rv_gls, heart.rv_gcs, heart.rv_area_strain] == pytest.approx(
        [-22.0, -18.7, -38.6], abs=0.05
    )
    assert heart.rv_gls.by_definition["geodesic"] < heart.rv_gls.by_definition["long_axis"] == heart.rv_gls


def test_frames_may_be_given_as_the_store_holds_them():
    points = RIGHT.points * (1 - SHORTENING * level(20))
    found = right(points)
    again = right(points, ed_frame=float(found.ed_frame), es_frame=float(found.es_frame))
    assert float(again.rv_ef) == float(found.rv_ef)
    for frame in (0.5, np.nan):
        with pytest.raises(ValueError, match="ed_frame"):
            right(points, ed_frame=frame)


def test_a_slip_in_a_call_names_its_argument():
    points = INNER.points * (1 - SHORTENING * level(20))
    for name, call in (
        ("paths", lambda: myocohort.read_meshes([])),
        ("units", lambda: myocohort.read_meshes("rv_*.vtk", units="inch")),
        ("endo", lambda: myocohort.lv_motion(points, INNER.triangles)),
        ("points", lambda: myocohort.lv_motion((np.ma.masked_greater(points, 40), INNER.triangles))),
        ("frame_ms", lambda: myocohort.lv_motion((points, INNER.triangles), frame_ms="33.2")),
        ("frame_ms", lambda: myocohort.lv_motion((points, INNER.triangles), frame_ms=[0, 33.2])),
        ("rv", lambda: myocohort.lv_motion((points, INNER.triangles), rv="rv_*.vtk")),
    ):
        with pytest.raises(ValueError, match=f"`{name}`"):
            call()
