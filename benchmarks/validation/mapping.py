"""How well right ventricles are mapped to a template, and whether a vendor passes for a disease.

`python -m benchmarks.validation.mapping` draws the real hearts' zones on each other, in mapping.png.
"""

from functools import cache
from itertools import permutations

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from benchmarks.validation.groups import COMPARED, REGIONS, compare
from benchmarks.validation.public_data import SHARED
from myocohort.geometry.procrustes import mean_shape
from myocohort.simulate.cohort import simulate_cohort, simulate_subject
from myocohort.simulate.design import Design
from myocohort.simulate.truth import rv_patch
from myocohort.strain.mapping.carrying import carried_strain, strain_by_region
from myocohort.strain.mapping.correspondence import correspond
from myocohort.strain.mapping.form import Form
from myocohort.strain.mapping.template import Template, carrier, map_wall
from myocohort.strain.measures import field_numbers
from myocohort.strain.wall import open_valves
from tests.strain import hearts
from tests.strain.hearts import mesh_of, on_template, remeshed, template_of, wall_strain


def _form(template: Template) -> Form:
    return Form.of(template.wall, template.shape)


def _real_pairs():
    readers = {"patient 1": hearts.patient, "patient 2": hearts.second_patient, "TomTec": hearts.tomtec}
    walls = {name: template_of(*read(SHARED)) for name, read in readers.items()}
    for name, other in permutations(walls, 2):
        template, wall = walls[name], walls[other]
        yield f"{name} on {other}", template, wall, correspond(_form(wall), _form(template))


def real():
    yield "mapping", "folded (%)", "from biv-me's own correspondence (mm)"
    for title, _, wall, found in _real_pairs():
        laid, miss = found.places.carry(wall.shape), ""
        if len(laid) == len(wall.shape):
            miss = f"{_form(wall).shares @ np.linalg.norm(laid - wall.shape, axis=1):.1f}"
        yield title, f"{100 * found.folded:.2f}", miss


def draw() -> None:
    figure = Figure(figsize=(24, 10), layout="tight")
    for column, (title, template, wall, found) in zip(figure.subplots(2, 6).T, _real_pairs(), strict=True):
        laid = found.places.carry(wall.shape)
        colours = colormaps["tab10"](template.zones.point_zone[template.wall.triangles[:, 0]])
        for axes, side in zip(column, (1, -1), strict=True):
            corners = (laid @ wall.wall.axes(wall.shape).T * [side, side, 1])[template.wall.triangles]
            order = np.argsort(-corners[..., 1].mean(axis=1))
            axes.add_collection(PolyCollection(corners[order, :, ::2], fc=colours[order], ec="k", lw=0.3))
            axes.autoscale()
            axes.set(aspect=1, title=title)
    figure.savefig("mapping.png", dpi=80)


def planted(pairs: int = 20):
    """A control is the template, and a patient on another mesh is mapped to it."""
    cases = {
        "usual shapes": {},
        "twice the variation": {"patient_spread": 2},
        "half overloaded": {"patient_overload": 0.5},
        "overloaded, with a flat septum": {"patient_overload": 1},
    }
    yield "hearts", "mean error (mm)", "in the worst heart"
    for case, design in cases.items():
        misses = []
        for pair in range(pairs):
            count, other = list(permutations((260, 380, 822, 1300), 2))[pair % 12]
            template, wall = (
                template_of(*remeshed(n, 2 * pair + i, **design)) for i, n in enumerate((count, other))
            )
            heart = simulate_subject(Design(lv=False, sites=1, **design), 2 * pair + 1).heart
            missed = carrier(wall, template) @ wall.shape - heart.place(mesh_of(count).points)
            misses.append(_form(template).shares @ np.linalg.norm(missed, axis=1))
        yield case, f"{np.mean(misses):.1f}", f"{max(misses):.1f}"


def triangulations(count: int = 10):
    template, found = template_of(*remeshed(822, 100)), []
    zones = np.eye(len(template.zones.names))[template.zones.point_zone]
    for index in range(count):
        both = [remeshed(points, index) for points in (900, 380)]
        maps = [on_template(*each, template).strain_es[COMPARED] for each in both]
        pairs = zip(*(each.values.reshape(-1, len(template.shape)) for each in maps), strict=True)
        fine, coarse = (template_of(*each) for each in both)
        ours, theirs = (correspond(_form(each), _form(template)).back.carry(zones) for each in (fine, coarse))
        same = ours.argmax(axis=1) == hearts.nearest_places(coarse, fine.shape).carry(theirs).argmax(axis=1)
        found.append((min(np.corrcoef(pair)[0, 1] for pair in pairs), _form(fine).shares @ same))
    correlation, area = np.min(found, axis=0)
    yield "least correlation of the maps", "least area in the same zone (%)"
    yield f"{correlation:.3f}", f"{100 * area:.1f}"


@cache
def _pool(effect: float, bias: float) -> tuple[np.ndarray, ...]:
    """Strain as in `groups.Pool`, vendor, age and group. Each mesh is mapped once, as in a study."""
    design = Design(
        subjects=600,
        sites=2,
        second_vendor=True,
        lv=False,
        coarse=True,
        frames=5,
        group_effect=effect,
        site_bias=bias,
    )
    subjects = list(simulate_cohort(design))
    ends = [each.tracked("rv")[[each.ed_frame, each.es_frame]] for each in subjects]
    shapes = [mean_shape(np.array([each[0] for each in ends[vendor::2]])) for vendor in (0, 1)]
    meshes = [each.surface("rv").triangles for each in subjects[:2]]
    template = template_of(np.array([shapes[0], 0.8 * shapes[0]]), meshes[0])
    walls = [
        map_wall(template, open_valves(mesh), shape, mesh) for mesh, shape in zip(meshes, shapes, strict=True)
    ]
    rows = []
    for number, (subject, points) in enumerate(zip(subjects, ends, strict=True)):
        mapped = walls[number % 2]
        strain = wall_strain(mapped.wall, points, 0)
        fields = carried_strain(template, mapped, points[0], strain).fields
        levels = (
            strain_by_region(template, mapped, strain)[COMPARED],
            fields[field_numbers(len(fields))[COMPARED]],
        )
        rows.append(
            (np.concatenate(levels, axis=2)[..., 1], number % 2, subject.age, subject.group == "patient")
        )
    return tuple(map(np.array, zip(*rows, strict=True)))


def vendors():
    """Of 30 controls 24 have the first vendor, and of 30 patients 24 have the second."""
    yield "case", "cohorts", "any finding (%)", "in the patch (%)"
    for case, effect, bias, stratified, cohorts in (
        ("no effect, meshes alone differ", 0, 0, True, 500),
        ("no effect, tracking differs too", 0, 1, True, 500),
        ("no effect, meshes alone differ, vendor ignored", 0, 0, False, 100),
        ("planted patch, tracking differs too", 1, 1, True, 100),
    ):
        (strain, vendor, age, patient), found = _pool(effect, bias), []
        for seed in range(cohorts):
            random = np.random.default_rng(seed)
            cells = [
                (np.flatnonzero((vendor == v) & (patient == p)), 24 if v == p else 6)
                for v in (0, 1)
                for p in (0, 1)
            ]
            rows = np.concatenate([random.choice(cell, count, False) for cell, count in cells])
            p = compare(strain[rows], patient[rows], vendor[rows] * stratified, age[rows], seed)[1]
            in_patch = (p <= 0.05).all(axis=1).any(axis=0)[REGIONS:][rv_patch(coarse=True) > 0]
            found.append((p.min() <= 0.05, in_patch.any()))
        yield case, cohorts, *(f"{100 * share:.1f}" for share in np.mean(found, axis=0))


if __name__ == "__main__":
    draw()
