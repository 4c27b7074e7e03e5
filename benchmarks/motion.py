"""The polyaffine fit of one left ventricle, against the same mathematics in plain numpy."""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from benchmarks.timing import Ratio, peak_bytes, seconds
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.motion.flow import flow, plain_flow, plain_flow_with_jacobian
from myocohort.motion.meshes.ventricle import Tracked, fit_ventricle, prepare, wall_of
from myocohort.motion.model import from_tensor
from myocohort.simulate.heart import Heart
from myocohort.simulate.surfaces import reference_surface

FRAMES = 30


def measure() -> list[Ratio]:
    heart, settings = Heart(), MotionSettings()
    endocardium, epicardium = (
        Tracked(heart.place(surface.points, np.arange(FRAMES) / FRAMES), surface.triangles)
        for surface in map(reference_surface, ("lv_endo", "lv_epi"))
    )

    def subject():
        prepared = prepare(endocardium, epicardium, (1, 0, 0))
        return prepared, fit_ventricle(prepared, settings.alpha, settings.beta)

    def in_numpy():
        users = ("flow", "fit", "summary")
        with ExitStack() as swapped:
            for module in users:
                swapped.enter_context(patch(f"myocohort.motion.{module}.flow", plain_flow))
            swapped.enter_context(
                patch("myocohort.motion.summary.flow_with_jacobian", plain_flow_with_jacobian)
            )
            return subject()

    prepared, fitted = subject()
    np.testing.assert_allclose(in_numpy()[1]["frame_polyaffine"], fitted["frame_polyaffine"], atol=1e-7)
    wall = wall_of(prepared)
    motion = (wall.weights, from_tensor(fitted["frame_polyaffine"]), wall.points)
    points = endocardium.points.shape[1] + epicardium.points.shape[1]
    return [
        Ratio(
            f"One left ventricle, from arrays to strain: a wall of {points} points in {FRAMES} frames",
            "the same steps with a vectorised numpy flow",
            seconds(in_numpy, 3),
            seconds(subject, 5),
            peak_bytes(subject),
        ),
        Ratio(
            f"The flow alone: {len(wall.points)} points in {FRAMES} frames",
            "vectorised numpy",
            seconds(lambda: plain_flow(*motion), 3),
            seconds(lambda: flow(*motion), 5),
            peak_bytes(lambda: flow(*motion)),
        ),
    ]
