"""Each cine's labels on its own voxels, for a reader to correct in 3D Slicer or ITK-SNAP and give back."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from myocohort.analyses.cine.review import stored_trackings
from myocohort.arrays import IntArray
from myocohort.outputs.results import Job, Results
from myocohort.store.objects import Result


def labels_jobs(results: Results, folder: Path, chosen: IntArray | None) -> Iterator[Job]:
    """A folder for each subject, which `labels` may name as it is. The files' numbers keep their frames."""
    for row, (images, tracking) in stored_trackings(results, chosen).items():
        yield partial(_write_labels, images, tracking, folder / results.file_name(row))


def _write_labels(images: Result, tracking: Result, own: Path) -> None:
    """A frame that has labels keeps them. End-systole without any has the tracked contours."""
    from myocohort.analyses.cine.route import CineRoute
    from myocohort.inputs.images.formats import write_volume
    from myocohort.inputs.images.image import Image
    from myocohort.motion.cine.surroundings import Surroundings

    route = CineRoute(images.load(), tracking.load())
    stack, wide, systole = route.stack, Surroundings.of(route.prepared), int(route.tracked["es_frame"])
    masks = {each.frame: (each.cavity, each.wall) for each in stack.contours}
    if systole not in masks:
        masks[systole] = route.tracking.masks(systole)
    numbers = [int(route.prepared["cavity_label"]), int(route.prepared["wall_label"]), route.rv_label]
    (own / "images").mkdir(parents=True)
    for frame, left in masks.items():
        regions = [*(wide.placed(mask, stack.grid) for mask in left), wide.right.get(frame, False)]
        labels = np.select(regions, numbers).astype(np.min_scalar_type(max(numbers)))
        phase = {systole: "_ES", stack.ed_frame: "_ED"}.get(frame, "")
        name = f"frame_{frame:03d}{phase}.nii.gz"
        for values, path in ((labels, own / name), (wide.pixels[frame], own / "images" / name)):
            whole = Image(values[None], wide.grid).spread_over(wide.whole)
            assert whole is not None
            write_volume(whole.stored_as(wide.whole), path)
