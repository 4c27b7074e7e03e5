"""The cine of a simulated heart."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from myocohort import seeds
from myocohort.arrays import FloatArray
from myocohort.inputs.images.formats import write_volume
from myocohort.inputs.images.image import Image
from myocohort.motion.frame import anatomical_frame
from myocohort.simulate.anatomy import APEX, BASE
from myocohort.simulate.cine.render import Rendering, Scanner, render
from myocohort.simulate.cohort import SimulatedSubject
from myocohort.simulate.heart import Heart
from myocohort.simulate.surfaces import reference_surface

_SLICE_SHIFT_MM = 1.0


def render_heart(
    heart: Heart,
    phases: FloatArray,
    scanner: Scanner,
    random: np.random.Generator,
    labelled: Sequence[int] = (),
) -> Rendering:
    """The labels are those of the frame at phase 0."""
    inner, outer, right = (
        (heart.place(surface.points, phases), surface.triangles)
        for surface in map(reference_surface, ("lv_endo", "lv_epi", "rv"))
    )
    apex, base = heart.place(np.array([[0, 0, APEX], [0, 0, BASE]]))
    frame = anatomical_frame(apex, base, heart.septum)
    return render(inner, outer, right, frame, int(phases.argmin()), scanner, random, labelled)


def write_images(folder: Path, subject: SimulatedSubject) -> dict[str, object]:
    """Write the subject's cine and labels, as its site sees the heart, and give their cells of the table."""
    random = seeds.generator(subject.design.seed, "simulated cine", subject.name)
    scan = render_heart(subject.measured, subject.phases, Scanner(slice_shift_mm=_SLICE_SHIFT_MM), random)
    home = Path("images", subject.site.name, subject.name)
    (folder / home).mkdir(parents=True, exist_ok=True)
    write_volume(Image(scan.cine, scan.grid, subject.frame_ms), folder / home / "cine.nii.gz")
    write_volume(Image(scan.labels[None], scan.grid), folder / home / "labels.nii.gz")
    return {name: f"{home}/{name}.nii.gz" for name in ("cine", "labels")}
