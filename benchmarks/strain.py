"""One subject's strain against its exact geodesic solve, and the way from files to the store against both."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from pygeodesic.geodesic import PyGeodesicAlgorithmExact

from benchmarks.timing import Ratio, peak_bytes, seconds
from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.inputs.subject import Subject
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.strain.wall import RightWall
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.strain.hearts import analyse, wall_strain

DESIGN = Design(subjects=1000, lv=False, frames=30)


def measure() -> Iterator[Ratio]:
    subject = simulate_subject(DESIGN, 0)
    points = subject.tracked("rv")
    wall = analyse(points, subject.surface("rv").triangles).placed.template.wall

    def geodesic():
        PyGeodesicAlgorithmExact(points[subject.ed_frame], wall.triangles).geodesicDistances([wall.apex])

    def strain():
        wall_strain(wall, points, subject.ed_frame)

    yield Ratio(
        f"One subject's strain: {points.shape[1]} points, {len(points)} frames, three definitions",
        "its exact geodesic solve alone",
        seconds(geodesic, 30),
        seconds(strain, 30),
        peak_bytes(strain),
        within=3,
    )

    for as_text in (False, True):
        with TemporaryDirectory() as folder:
            yield _files_to_store(Path(folder), wall, as_text)


def _files_to_store(folder: Path, wall: RightWall, as_text: bool) -> Ratio:
    design = replace(DESIGN, subjects=100) if as_text else DESIGN
    study, stages = load_study(str(write_cohort(folder / "cohort", design))), leading_to(["rv"])
    if as_text:
        study = replace(study, subjects=tuple(_as_obj(each, folder / each.name) for each in study.subjects))

    def read_and_compute():
        for each in study.subjects:
            wall_strain(wall, read_sequence(find_frames(each.rv)).points, 0)

    def to_store(subjects=study.subjects):
        store = f"{mkdtemp(dir=folder)}/results.zarr"
        run_stages(replace(study, store=store, subjects=subjects), stages, Choice("serial"))

    to_store(study.subjects[:2])
    return Ratio(
        f"One subject from {'OBJ' if as_text else 'binary .vtp'} files to the store (n = {design.subjects})",
        "reading the files and computing the strain",
        seconds(read_and_compute, 2) / design.subjects,
        seconds(to_store, 2) / design.subjects,
        peak_bytes(lambda: to_store(study.subjects[:10])),
        within=1.5,
    )


def _as_obj(subject: Subject, folder: Path) -> Subject:
    """The same subject in the text format that TomTec exports."""
    sequence = read_sequence(find_frames(subject.rv))
    faces = "".join(f"f {a} {b} {c}\n" for a, b, c in (sequence.triangles + 1).tolist())
    folder.mkdir()
    for frame, points in enumerate(sequence.points.tolist()):
        vertices = "".join(f"v {x:.6f} {y:.6f} {z:.6f}\n" for x, y, z in points)
        (folder / f"rv_{frame}.obj").write_text(vertices + faces)
    return replace(subject, rv=str(folder))
