"""Measures between the wall's faces in cine MRI: in real hearts by diagnosis, and in rendered ones."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.validation.cine_rendered import SCANNERS, Patient, tracked_rendering
from benchmarks.validation.public_data import DATA
from myocohort import lv_motion, move_points, track_cine
from myocohort.motion.model import Anatomy
from myocohort.simulate import truth
from myocohort.simulate.anatomy import Tissue
from myocohort.simulate.cine.render import render
from myocohort.simulate.cine.subjects import render_heart
from myocohort.simulate.cohort import simulate_cohort
from myocohort.simulate.design import Design

ROUTES = {"ED labels": ("ED",), "ED and ES labels": ("ED", "ES"), "no labels": ()}
_NAMES = ("lv_gcs_midwall", "lv_gcs", "lv_max_wall_thickness", "lv_wall_thickness")
_FRAMES = 20


@cache
def _acdc():
    folder, rows = DATA / "acdc-ed-es", []
    for row in pd.read_csv(folder / "subjects.csv").itertuples():
        for route, phases in ROUTES.items():
            labels = (folder / f"{row.subject}_{phase}_seg.nii.gz" for phase in phases)
            given = dict(zip(("labels", "es_labels"), labels, strict=False))
            heart = track_cine(folder / f"{row.subject}_4d.nii.gz", **given, accept_tracking=True)
            rows.append({"group": row.group, "route": route} | {name: float(heart[name]) for name in _NAMES})
    return pd.DataFrame(rows)


def _by_diagnosis():
    for group, rows in _acdc().groupby("group", sort=False):
        yield group, {route: rows[rows["route"] == route] for route in ROUTES}


def _mean_sd(values):
    return f"{values.mean():.1f} ± {values.std():.1f}" + (
        f" (n = {values.count()})" if values.hasnans else ""
    )


def strain():
    yield "hearts", *(f"mid-wall, {route}" for route in ROUTES), "endocardial, ED and ES labels"
    for group, by_route in _by_diagnosis():
        midwall = (_mean_sd(each["lv_gcs_midwall"]) for each in by_route.values())
        yield group, *midwall, _mean_sd(by_route["ED and ES labels"]["lv_gcs"])


def thickness():
    def cells(values):
        return f"{_mean_sd(values)}; {(values >= 15).sum()}"

    yield "hearts", "greatest, ED labels", "greatest, no labels", "thickest segment's mean, ED labels"
    for group, by_route in _by_diagnosis():
        greatest = (cells(by_route[route]["lv_max_wall_thickness"]) for route in ("ED labels", "no labels"))
        yield group, *greatest, cells(by_route["ED labels"]["lv_wall_thickness"])


def errors_of_a_simulated_heart(heart, scanner, random):
    """In points, and for `move_points` RMS in mm. End-systole is put on a frame."""
    es_frame = round(heart.cycle.end_systole * _FRAMES)
    heart = replace(heart, cycle=replace(heart.cycle, end_systole=es_frame / _FRAMES))
    found = tracked_rendering(render_heart(heart, np.arange(_FRAMES) / _FRAMES, scanner, random))
    midwall, radial = truth.midwall_strain(heart), truth.lv_strain(heart, wall=True)["radial"]
    points = random.uniform(-60, 60, (5000, 3)) + heart.origin
    points = points[heart.tissue(points) == Tissue.LV_WALL]
    missed = move_points(found, points)[es_frame] - heart.move(points, heart.cycle.end_systole)
    return [
        float(found["lv_gcs_midwall"]) - 100 * midwall["circumferential"],
        100 * np.abs(found["radial_engineering_strain_es"].values + 1 - np.sqrt(1 + 2 * radial)).mean(),
        np.sqrt(3 * np.mean(missed**2)),
    ]


def _second_patient():
    """It has only end-diastole and end-systole, between which its points are moved in straight lines."""
    arrays = np.load(DATA / "bivme-patient2/patient2.npz")
    share = np.sin(np.pi * np.arange(_FRAMES) / _FRAMES)[:, None, None] ** 2
    return [
        ((1 - share) * arrays[name][0] + share * arrays[name][1], arrays[f"{name}_cells"])
        for name in ("lv", "epi", "rv")
    ]


def _errors_of_a_patient(surfaces, scanner, random):
    meshes = lv_motion(*surfaces[:2], rv=surfaces[2], ed_frame=0)
    found = tracked_rendering(render(*surfaces, Anatomy.of(meshes).frame, 0, scanner, random))
    points = meshes["wall_points"].values[:, ::7]
    missed = (move_points(found, points[0]) - points)[int(meshes["es_frame"])]
    return [
        float(found["lv_gcs_midwall"] - meshes["lv_gcs_midwall"]),
        100
        * float(abs(found["radial_engineering_strain_es"] - meshes["radial_engineering_strain_es"]).mean()),
        np.sqrt(3 * np.mean(missed**2)),
    ]


def rendered():
    def row(case, errors):
        return case, *(
            f"{each.mean():+.1f} ({np.abs(each).max():.1f})" for each in np.transpose(list(errors))
        )

    patients = {"first": Patient(DATA / "bivme-patient").surfaces, "second": _second_patient()}
    seeded = np.random.default_rng
    yield "case", "`lv_gcs_midwall`", "thickening of a segment", "`move_points` (mm)"
    for views, scanner in SCANNERS.items():
        for which, surfaces in patients.items():
            errors = (_errors_of_a_patient(surfaces, scanner, seeded(seed)) for seed in (100, 101))
            yield row(f"{views} long axes, biv-me's {which} patient", errors)
        for strength in (0.4, 1.0, 1.3):
            subjects = simulate_cohort(Design(subjects=3, seed=77, contraction=strength, patient_overload=1))
            errors = (
                errors_of_a_simulated_heart(s.heart, scanner, seeded(n)) for n, s in enumerate(subjects)
            )
            yield row(f"{views} long axes, contraction {strength}", errors)
