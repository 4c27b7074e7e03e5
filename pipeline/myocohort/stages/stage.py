"""The two kinds of stage as a run sees them, and what they give. `declaring.py` makes them from functions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from myocohort.errors import InputError
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Engine, Task
from myocohort.store.declaration import Group
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter


@dataclass(frozen=True)
class SetAside:
    """A subject that one analysis goes on without. `reason` is the whole message, its remedy included."""

    subject: str
    analysis: str
    reason: str
    cause: str
    remedy: str

    @classmethod
    def of(cls, subject: str, analysis: str, fault: InputError) -> "SetAside":
        return cls(subject, analysis, str(fault), fault.cause, fault.remedy)


@dataclass(frozen=True)
class LeftOut:
    """An analysis, or a part of one, that the study calls for but that cannot be done."""

    analysis: str
    reason: str


@dataclass
class Run:
    """The study, and what the stages so far have given.

    `results[stage][subject]` is a subject stage's object, in the table's order. `fingerprints[stage]` is
    that of a cohort stage's finished group. A stage that did not apply is in neither.
    """

    study: Study
    results: dict[str, dict[str, Result]] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)
    set_aside: list[SetAside] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """One subject's work. Its task returns the arrays to store, or raises InputError.

    The result is named by the fingerprint of `inputs`, whose names are shown as the reason when one changes.
    `files` are those among them, which a fault's message may name.
    """

    inputs: Mapping[str, object]
    task: Task
    files: Sequence[InputFile] = ()


@dataclass(frozen=True)
class SubjectStage:
    """Work that is done for each subject alone.

    `plan(run)` gives a function from a subject to its job, or to None where the stage does not apply to
    it; an InputError from that function sets the subject aside. Subjects that are excluded, or already set
    aside from `analysis`, are not offered. A `screening` stage only reads and checks the inputs:
    `myocohort check` runs those. `label` is shown beside the progress bar.
    """

    name: str
    analysis: str
    needs: tuple[str, ...]
    plan: Callable[[Run], Callable[[Subject], Job | None]]
    screening: bool = False
    label: str = "Subjects"


@dataclass(frozen=True)
class StageNotes:
    """What a cohort stage learnt while it computed. Later runs repeat it from the store.

    `cached` are the keys of the partial results that it keeps in its cache, so that a killed or slightly
    changed run does not repeat them. Any others are removed.
    """

    set_aside: Sequence[SetAside] = ()
    left_out: Sequence[LeftOut] = ()
    cached: Collection[str] = ()


@dataclass(frozen=True)
class Work:
    """What would make a cohort stage's group. `compute` is called only if `inputs` have changed."""

    inputs: Mapping[str, object]
    compute: Callable[[Engine, GroupWriter], StageNotes | None]


@dataclass(frozen=True)
class CohortStage:
    """Work on the cohort as a whole, which writes one group of the store and is named after it.

    `plan(run)` is called on every run and must be quick. It gives None where the study does not call for
    the stage.
    """

    group: Group
    analysis: str
    needs: tuple[str, ...]
    plan: Callable[[Run], Work | None]
    screening: bool = False

    @property
    def name(self) -> str:
        return self.group.name


class CannotCompute(Exception):
    """Why a stage that the study calls for is left out, such as too few subjects or too little memory.

    The next run tries it again.
    """


Stage = SubjectStage | CohortStage
