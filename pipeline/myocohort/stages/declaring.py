"""Declaring a stage as a function. Its arguments are all that it reads, and they are its fingerprint.

`arguments.py` lists what they can be.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import partial
from typing import Any, TypeVar

import xarray as xr

from myocohort.arrays import Values
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.stages.arguments import Arguments, opened, parameters, stages_read
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CohortStage, Job, Run, StageNotes, SubjectStage, Work
from myocohort.store.declaration import Group
from myocohort.store.writing import GroupWriter

Declared = TypeVar("Declared", CohortStage, SubjectStage)


def stage(
    *, writes: Group, analysis: str, version: object, screening: bool = False
) -> Callable[[Callable[..., xr.Dataset | Values | StageNotes | None]], CohortStage]:
    """A function that makes one group of the store, and is called only when an argument has changed.

    It returns the group's variables; or it takes a `GroupWriter`, writes them, and may return `StageNotes`.
    Raise `version` whenever its numbers change. `myocohort check` runs the stages that are `screening`.
    """

    def declare(function: Callable[..., Any]) -> CohortStage:
        plan = _CohortPlan(writes.name, _checked(function), version)
        return CohortStage(writes, analysis, stages_read(function), plan, screening)

    return declare


def subject_stage(
    *,
    analysis: str,
    version: object,
    label: str,
    name: str | None = None,
    memory: int | Callable[[Any], int] = Task.memory,
    after: Sequence[str] = (),
    screening: bool = False,
) -> Callable[[Callable[..., Values]], SubjectStage]:
    """A function that gives one subject's arrays on a worker, or raises InputError to set the subject aside.

    The stage has the function's `name`. `memory` is in bytes, or a function of the first argument. It waits
    for the stages `after` too, which it does not read, but which may set subjects aside.
    """

    def declare(function: Callable[..., Values]) -> SubjectStage:
        called, needs = name or function.__name__, (*stages_read(function), *after)
        plan = _SubjectPlan(called, _checked(function), version, memory=memory)
        return SubjectStage(called, analysis, needs, plan, screening, label)

    return declare


def with_arguments(declared: Declared, **given: object) -> Declared:
    """The same stage, with these values in place of those that it would find."""
    plan: Any = declared.plan
    return replace(declared, plan=replace(plan, given=given))


def _checked(function: Callable[..., Any]) -> Callable[..., Any]:
    if broad := [each.name for each in parameters(function) if each.kind in (Study, Subject)]:
        raise TypeError(f"{function.__name__} takes `{broad[0]}` whole; derive from it what the stage needs")
    # The function's name will be the stage's. This is where pickle finds the function itself.
    function.__qualname__ += ".plan.function"
    return function


@dataclass(frozen=True)
class _Plan:
    name: str
    function: Callable[..., Any]
    version: object
    given: Mapping[str, object] = field(default_factory=dict)


class _CohortPlan(_Plan):
    def __call__(self, run: Run) -> Work | None:
        found = Arguments(run, self.name).of(self.function, None, **self.given)
        if found is None:
            return None
        # A stage may follow the order of a mapping, which JSON's digest would ignore.
        ordered = {name: list(each.items()) for name, each in found.items() if isinstance(each, dict)}
        return Work({"method": self.version, **found, **ordered}, partial(self._call, found))

    def _call(self, found: Mapping[str, Any], engine: Engine, writer: GroupWriter) -> StageNotes | None:
        tools: dict[object, object] = {Engine: engine, GroupWriter: writer}
        taken = {each.name: tools[each.kind] for each in parameters(self.function) if each.name not in found}
        made = self.function(**opened(found), **taken)
        if made is None or isinstance(made, StageNotes):
            return made
        writer.write(made)
        return None


@dataclass(frozen=True)
class _SubjectPlan(_Plan):
    memory: int | Callable[[Any], int] = Task.memory

    def __call__(self, run: Run) -> Callable[[Subject], Job | None]:
        return partial(self._job, Arguments(run, self.name))

    def _job(self, arguments: Arguments, subject: Subject) -> Job | None:
        if (found := arguments.of(self.function, subject, **self.given)) is None:
            return None
        values = tuple(found.values())
        memory = self.memory(values[0]) if callable(self.memory) else self.memory
        files = tuple(_files_in(values))
        return Job({"method": self.version, **found}, Task(self.function, values, memory), files)


def _files_in(value: object) -> Iterator[InputFile]:
    if isinstance(value, InputFile):
        yield value
    elif isinstance(value, tuple | list):
        for each in value:
            yield from _files_in(each)
    elif is_dataclass(value):
        yield from _files_in([getattr(value, each.name) for each in fields(value)])
