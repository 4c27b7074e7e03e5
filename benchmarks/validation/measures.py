"""The clinical measures against the planted truth of simulated hearts."""

import numpy as np
import pandas as pd

import myocohort
from benchmarks.validation import motion
from myocohort.simulate import truth
from myocohort.simulate.cohort import simulate_cohort, simulate_subject
from myocohort.simulate.design import Design

SUBJECTS, NOISE_MM, FRAMES = 20, 0.2, (20, 30, 50)
_FINE = 200


def planted(subject):
    """From the analytic map of the heart as its site measures it, at 200 phases."""
    heart, seconds = subject.measured, subject.frames * subject.frame_ms / 1000

    def strain(along, phase=None, wall=False):
        found = truth.lv_strain(heart, phase, wall=wall)
        return found["weight"] @ (np.sqrt(1 + 2 * found[along]) - 1)

    levels = heart.cycle.activation(np.arange(_FINE + 1) / _FINE)
    # Strain is a smooth function of the level of activation, which a few phases of systole determine.
    phases = np.linspace(0, heart.cycle.end_systole, 6)
    fit = np.polyfit(heart.cycle.activation(phases), [strain("longitudinal", each) for each in phases], 4)
    slopes = np.diff(np.polyval(fit, levels)) * _FINE / seconds
    early = slopes[: int(_FINE * (1 + heart.cycle.end_systole) / 2)]
    inner, outer = (truth.volume(heart, subject.surface(name), 0) for name in ("lv_endo", "lv_epi"))
    midwall = truth.midwall_strain(heart)
    volumes = truth.volume(heart, subject.surface("lv_endo"), np.arange(_FINE + 1) / _FINE)
    halfway = float(truth.volume(heart, subject.surface("lv_endo"), (1 + heart.cycle.end_systole) / 2))
    return {
        "lv_gls_midwall": 100 * midwall["longitudinal"],
        "lv_gcs_midwall": 100 * midwall["circumferential"],
        "lv_gls": 100 * strain("longitudinal"),
        "lv_gcs": 100 * strain("circumferential"),
        "lv_grs": 100 * strain("radial", wall=True),
        "lv_mass": 1.05 * float(outer - inner),
        "lv_systolic_strain_rate": slopes.min(),
        "lv_diastolic_strain_rate": early.max(),
        "lv_early_filling": 100 * (halfway - volumes.min()) / np.ptp(volumes),
        "lv_peak_filling_rate": np.diff(volumes)[: len(early)].max() * _FINE / seconds,
        "lv_time_to_peak": 1000 * seconds * heart.cycle.end_systole,
        "lv_dispersion": 0,
    }


def measured(subject):
    faces = [(subject.tracked(name), subject.surface(name).triangles) for name in ("lv_endo", "lv_epi")]
    return myocohort.lv_motion(*faces, septum=subject.heart.septum, frame_ms=subject.frame_ms)


def _errors(frames):
    rows = []
    for number in range(SUBJECTS):
        subject = simulate_subject(Design(frames=frames, noise_mm=NOISE_MM), number)
        found = measured(subject)
        rows += [(name, value, float(found[name]) - value) for name, value in planted(subject).items()]
    return pd.DataFrame(rows, columns=["measure", "truth", "error"]).groupby("measure", sort=False)


def errors():
    found = {frames: _errors(frames) for frames in FRAMES}
    yield "measure", "truth", *(f"{frames} frames" for frames in FRAMES)
    for name, mean in found[FRAMES[0]]["truth"].mean().items():
        digits = 2 if name.endswith("strain_rate") else 1
        cells = (each["error"].get_group(name) for each in found.values())
        shown = (f"{each.mean():+.{digits}f} ± {each.std():.{digits}f}" for each in cells)
        yield f"`{name}`", f"{mean:.{digits}f}", *shown


def radial():
    """Mean absolute errors by segment, in points, of the hearts on which the model's fit is measured."""
    rows = []
    for subject in simulate_cohort(motion.DESIGN):
        found = motion.prepared(subject, True, NOISE_MM)
        true = truth.lv_strain(subject.heart, wall=True)["radial"]
        engineering = found["radial_engineering_strain_es"] - (np.sqrt(1 + 2 * true) - 1)
        rows.append([engineering, found["radial_strain_es"] - true])
    parts = {"all": slice(17), "basal and mid": slice(12), "apical": slice(12, 17)}
    yield "radial strain", *(f"{name} segments" for name in parts)
    for kind, errors in zip(("thickening", "Green-Lagrange"), np.swapaxes(rows, 0, 1), strict=True):
        yield kind, *(f"{100 * np.abs(errors[:, part]).mean():.1f}" for part in parts.values())
