"""How the mesh fit depends on its penalties, on a real heart and on simulated ones."""

import numpy as np
import pandas as pd

from benchmarks.validation.public_data import DATA
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.motion.meshes.ventricle import Tracked, fit_ventricle, prepare
from myocohort.motion.model import Anatomy, from_tensor
from myocohort.motion.strain import DIRECTIONS
from myocohort.simulate import truth
from myocohort.simulate.anatomy import Tissue
from myocohort.simulate.cohort import simulate_cohort
from myocohort.simulate.design import Design

DESIGN = Design(subjects=20, rv=False, site_bias=0, noise_mm=0)
NOISE_MM = 0.2
DEFAULT = MotionSettings()
GRID = [
    *((False, 0, beta) for beta in (0.003, DEFAULT.beta, 0.3)),
    *((True, alpha, DEFAULT.beta) for alpha in (0, DEFAULT.alpha, 0.03, 0.1)),
]
FITS = [f"wall, alpha {alpha:g}" if wall else f"endocardium, beta {beta:g}" for wall, alpha, beta in GRID]


def prepared(subject, wall, noise):
    random = np.random.default_rng(list(subject.name.encode()))
    faces = []
    for name in ("lv_endo", "lv_epi")[: 1 + wall]:
        points = subject.tracked(name)[[subject.ed_frame, subject.es_frame]]
        faces.append(Tracked(points + random.normal(0, noise, points.shape), subject.surface(name).triangles))
    return prepare(*faces, septum=tuple(subject.heart.septum))


def _errors(wall, alpha, beta):
    """Errors against the truth with noise, and how far that noise moves the parameters."""
    rows, pairs = [], []
    for subject in simulate_cohort(DESIGN):
        exact, fit = (fit_ventricle(prepared(subject, wall, noise), alpha, beta) for noise in (0, NOISE_MM))
        pairs.append((exact, fit))
        true = truth.lv_strain(subject.heart, wall=wall)
        row = {}
        for name in DIRECTIONS[:2]:
            row[f"{name} strain"] = 100 * np.abs(fit[f"{name}_strain_es"] - true[name]).mean()
        if wall:
            points = np.random.default_rng(0).uniform(-60, 60, (20_000, 3)) + subject.heart.origin
            points = points[subject.heart.tissue(points) == Tissue.LV_WALL]
            moved = subject.heart.move(points, subject.heart.cycle.end_systole)
            carried = Anatomy.of(fit).carry(from_tensor(fit["frame_polyaffine"])[1], points)
            row["inside the wall (mm)"] = np.sqrt(np.mean(np.sum((carried - moved) ** 2, axis=1)))
        rows.append(row)
    return {
        **pd.DataFrame(rows).mean(),
        "noise in strain": noise_against_spread(pairs, "circumferential_strain"),
        "noise in an entry": noise_against_spread(pairs, "frame_polyaffine"),
    }


def noise_against_spread(pairs, name):
    """The RMS shift that noise causes over the SD between subjects: the median of a variable's entries."""
    clean, noisy = (np.array([fit[name][..., 1] for fit in fits]) for fits in zip(*pairs, strict=True))
    return np.median(np.sqrt(np.mean((noisy - clean) ** 2, axis=0)) / np.std(clean, axis=0, ddof=1))


def patient():
    names = ("LV_ENDOCARDIAL", "EPICARDIAL", "RV_ENDOCARDIAL")
    read = (read_sequence(find_frames(f"{DATA}/bivme-patient/*_{name}_*.vtk")) for name in names)
    endocardium, *others = (Tracked(each.points[[0, 9]], each.triangles) for each in read)
    fits = [fit_ventricle(prepare(endocardium, *others[: 2 * wall]), *weights) for wall, *weights in GRID]
    yield "", *FITS
    for title, name in (("fit error (mm)", "fit_error"), ("least Jacobian", "least_jacobian")):
        yield title, *(f"{each[name]:.2f}" for each in fits)


def simulated():
    yield "", *FITS
    for title, values in pd.DataFrame(_errors(*each) for each in GRID).items():
        digits = 2 if title.startswith(("noise", "inside")) else 1
        yield title, *("" if np.isnan(each) else f"{each:.{digits}f}" for each in values)
