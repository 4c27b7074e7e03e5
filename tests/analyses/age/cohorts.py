"""Studies whose answer is known from their input files, and plain measurements of those and of `generate`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.geometry.cleaning import clean_surface
from myocohort.geometry.measures import triangle_areas
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.images.formats import write_volume
from myocohort.inputs.images.image import Image
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.motion.meshes.ventricle import Tracked
from myocohort.simulate.cine.render import Scanner
from myocohort.simulate.cine.subjects import render_heart
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from myocohort_services.backends.interface import Choice
from myocohort_services.cli.app import build
from myocohort_services.coordinator.run_stages import run_stages
from tests.motion.hearts import HEART, patient, write_frames

QUICK = """[age]
permutations = 99
bootstraps = 20
restarts = 0
most_components = 3
folds = 5
comparisons = false
"""


def run_study(folder, rows, settings=QUICK):
    pd.DataFrame(rows).to_csv(folder / "subjects.csv", index=False)
    (folder / "study.toml").write_text(f'subjects = "subjects.csv"\n{settings}')
    stages = leading_to(["subjects", "sweep_age", "effects"])
    return run_stages(load_study(str(folder / "study.toml")), stages, Choice("serial")).run


def growing(folder, route, count=24, *, alike=True, seed=0, frames=10):
    """The rows of children from 2 to 18 whose hearts grow from 0.6 to 1 of an adult's length.

    Their strain does not depend on age. If they are `alike`, it is the very same in all, and their meshes
    have no noise, so that not even chance can give a finding.
    """
    design = Design(sites=1, age_effect=0, site_bias=0, coarse=True, frames=frames, seed=seed)
    design = replace(design, noise_mm=0) if alike else design
    for number, age in enumerate(np.linspace(2, 18, count)):
        child = simulate_subject(design, number)
        heart = replace(HEART, rotation=child.heart.rotation) if alike else child.heart
        heart = replace(heart, scale=tuple(np.multiply(heart.scale, 0.55 + age / 40)))
        child, home = replace(child, measured=heart), folder / str(number)
        row = {"subject": number, "age": age}
        if route == "cine":
            scan = render_heart(heart, child.phases, Scanner(), np.random.default_rng([seed, number]))
            home.mkdir(parents=True)
            write_volume(Image(scan.cine, scan.grid), home / "cine.nii.gz")
            write_volume(Image(scan.labels[None], scan.grid), home / "labels.nii.gz")
            yield row | {name: f"{number}/{name}.nii.gz" for name in ("cine", "labels")}
            continue
        for name in ("lv_endo", "lv_epi")[: 2 if route == "wall" else 1]:
            write_frames(home / name, Tracked(child.tracked(name), child.surface(name).triangles))
            row[name] = f"{number}/{name}"
        yield row | {"septum": " ".join(map(str, heart.septum))}


def real_curves(shared):
    """Each real patient's age, and their volumes (patient, frame) in ml."""
    table = pd.read_csv(next((shared / "data" / "volume-curves").glob("*.csv")))
    table = table[table.iloc[:, 1:].min(axis=1) > 0]  # One curve is all zeros.
    return table.pop("age").to_numpy(), table.to_numpy()


def on_a_borrowed_shape(folder, shared, ages, curves):
    """The rows of one real ventricle, given each patient's size and moved so that it follows their curve."""
    lender = patient(shared)[0]
    rest, shift = lender.points[24], lender.points[9] - lender.points[24]
    steps = np.linspace(1.6, 0, 33)
    sizes = volumes(Tracked(rest + steps[:, None, None] * shift, lender.triangles))
    for number, (age, curve) in enumerate(zip(ages, curves, strict=True)):
        along = np.interp(curve / curve.max(), sizes / sizes[-1], steps)
        points = np.cbrt(curve.max() / sizes[-1]) * (rest + along[:, None, None] * shift)
        write_frames(folder / str(number), Tracked(points, lender.triangles))
        yield {"subject": number, "age": age, "lv_endo": str(number)}


def read(pattern):
    found = read_sequence(find_frames(str(pattern)))
    return Tracked(found.points, found.triangles)


def generated(study, folder, *options):
    """What `generate` says, and the meshes of each heart that it writes."""
    ended = CliRunner().invoke(build(), ["generate", *map(str, (study, folder, *options)), "--json"])
    said = json.loads(ended.stdout)
    return said, [read(Path(each["files"][0]).with_name("lv_*.vtp")) for each in said["generated"]]


def volumes(surface):
    return clean_surface(surface.points, surface.triangles).volume / 1000


def area_strain(surface):
    """In %, of the whole surface, from its largest volume to its smallest."""
    curve = volumes(surface)
    full, empty = triangle_areas(surface.points[[curve.argmax(), curve.argmin()]], surface.triangles).sum(-1)
    return 100 * (empty / full - 1)


def area_strain_changes(study, table, folder):
    """For each group, from its youngest age to its oldest: that of the generated endocardia, and that of a
    straight line, within sites, through the input meshes'."""
    for group, own in table.groupby("group"):
        inputs, ends = [read(study.parent / each) for each in own.lv_endo], own.age.agg(["min", "max"])
        terms = np.c_[own.age, pd.get_dummies(own.site)].astype(float)
        slope = np.linalg.lstsq(terms, list(map(area_strain, inputs)))[0][0]
        hearts = generated(study, folder, "--group", group, "--age", ends["min"], "--age", ends["max"])[1]
        # The endocardium's points and triangles come first.
        points, triangles = inputs[0].points.shape[1], len(inputs[0].triangles)
        young, old = (
            area_strain(Tracked(each.points[:, :points], each.triangles[:triangles])) for each in hearts
        )
        yield group, old - young, slope * np.ptp(ends)


def early_filling(curve):
    """In % of the stroke volume: what is back halfway from the smallest volume to the next largest."""
    curve = np.roll(curve, -curve.argmax())
    halfway = np.interp((curve.argmin() + len(curve)) / 2, np.arange(len(curve)), curve)
    return 100 * (halfway - curve.min()) / np.ptp(curve)
