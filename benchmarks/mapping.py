"""Mapping a right ventricle to the template, against reading it and computing its strain."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Ratio, peak_bytes, seconds
from myocohort.analyses.study_file import load_study
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.strain.mapping.carrying import carried_strain
from myocohort.strain.mapping.template import map_wall
from myocohort.strain.wall import open_valves
from tests.strain.hearts import analyse, wall_strain


def measure() -> Iterator[Ratio]:
    with TemporaryDirectory() as folder:
        design = Design(subjects=4, sites=2, second_vendor=True, lv=False, frames=30)
        subjects = load_study(str(write_cohort(Path(folder), design))).subjects
        for source, target in ((0, 1), (1, 0)):
            yield _one_mapping(subjects[source].rv, subjects[target + 2].rv)


def _one_mapping(files: str, template_files: str) -> Ratio:
    """A subject with a mesh of its own. Those who share a mesh share this cost, too."""
    found, other = (
        analyse(each.points, each.triangles)
        for each in map(read_sequence, map(find_frames, (files, template_files)))
    )
    template, wall, shape = other.placed.template, found.placed.template.wall, found.rest.points

    def read_and_compute():
        wall_strain(wall, read_sequence(find_frames(files)).points, found.ends[0])

    def mapping():
        mapped = map_wall(template, open_valves(wall.triangles), shape, wall.triangles)
        mapped.on_template(found.points)
        carried_strain(template, mapped, shape, found.strain)

    return Ratio(
        f"Mapping {len(shape)} points to a template of {len(template.shape)}, with all maps of 30 frames",
        "reading the files and computing the strain",
        seconds(read_and_compute, 10),
        seconds(mapping, 10),
        peak_bytes(mapping),
        within=5,
    )
