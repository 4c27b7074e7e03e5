"""A whole cycle tracked, against SimpleITK's dense demons on the same frames."""

from collections.abc import Iterator

import numpy as np
import SimpleITK as sitk

from benchmarks.timing import Ratio, peak_bytes, seconds
from myocohort.analyses.cine.route import CineRoute
from myocohort.geometry.cycle import Stated
from myocohort.inputs.images.cine import combine
from myocohort.inputs.images.image import Image
from myocohort.inputs.subject import CineChoices
from myocohort.simulate.cine.render import Scanner
from myocohort.simulate.cine.subjects import render_heart
from myocohort.simulate.heart import Heart

FRAMES = 20
SMOOTHING_MM = 2.7
"""The best of the four settings that were tried for the dense demons on the Sunnybrook cines."""


def as_itk(values, spacing):
    image = sitk.GetImageFromArray(values.astype(np.float32))
    image.SetSpacing(spacing[::-1].tolist())
    return image


def dense_demons(fixed, moving):
    """Diffeomorphic demons on one thread: 3 levels within the slices, of 40 iterations each."""
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    demons = sitk.DiffeomorphicDemonsRegistrationFilter()
    demons.SetNumberOfIterations(40)
    demons.SetStandardDeviations([SMOOTHING_MM / step for step in fixed.GetSpacing()])
    field = None
    for shrink in (4, 2, 1):
        pair = [sitk.BinShrink(image, [shrink, shrink, 1]) for image in (fixed, moving)]
        start = [] if field is None else [sitk.Resample(field, pair[0], useNearestNeighborExtrapolator=True)]
        field = demons.Execute(*pair, *start)
    return sitk.DisplacementFieldTransform(field)


def measure() -> Iterator[Ratio]:
    scan = render_heart(Heart(), np.arange(FRAMES) / FRAMES, Scanner(), np.random.default_rng(0))
    cine = combine(Image(scan.cine, scan.grid), Image(scan.labels[None], scan.grid), CineChoices(), 0)
    first, *others = (as_itk(frame, cine.stack.grid.spacing) for frame in cine.stack.cine)

    def ours():
        return CineRoute.of(cine, Stated()).tracked

    yield Ratio(
        f"Tracking a simulated cine of {' x '.join(map(str, cine.stack.cine.shape[::-1]))} voxels, "
        "ours with its checks and picture",
        "SimpleITK's dense demons",
        seconds(lambda: [dense_demons(frame, first) for frame in others]),
        seconds(ours, 3),
        peak_bytes(ours),
        at_least=5,
    )
