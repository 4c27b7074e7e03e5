"""Each subject's longitudinal directions, which fix its strain, with the landmarks of its mesh.

They take most of the time. The strain at every point and frame follows from them in the stage `rv`, more
quickly than it could be written to an object and read back. This stage's `_METHOD` stands for both steps.
"""

from collections.abc import Callable
from functools import cache, partial

from myocohort.analyses.rv.mapped import MappedSubject, mapped_subjects
from myocohort.arrays import Values
from myocohort.errors import about
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage
from myocohort.store.objects import Result
from myocohort.strain.directions import DEFINITIONS

_METHOD = 1


def plan(run: Run) -> Callable[[Subject], Job | None]:
    prepared = run.results.get("rv_prepare", {})
    walls: dict[Result | None, tuple[str, int]] = {}
    everyone = cache(partial(mapped_subjects, run))

    def job(subject: Subject) -> Job | None:
        if subject.name not in prepared:
            return None
        joined = everyone()[subject.name]
        if joined.mapping not in walls:
            walls[joined.mapping] = joined.wall_digest_and_size()
        digest, points = walls[joined.mapping]
        inputs = {
            "method": _METHOD,
            "surface": joined.surface.prepared.key,
            "apex or valves": digest,
            "definitions": tuple(DEFINITIONS),
        }
        return Job(inputs, Task(find_directions, (joined,), 256 * 2**20 + 20_000 * points))

    return job


def find_directions(joined: MappedSubject) -> Values:
    with about("rv"):
        return {"longitudinal_direction": joined.route("ed_points").directions}


STAGE = SubjectStage(
    "rv_strain", "rv", ("rv_prepare", "rv_template", "rv_mapping"), plan, label="Measuring strain"
)
