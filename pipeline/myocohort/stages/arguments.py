"""What a stage may read, and how each of its arguments is found from its annotation.

| annotation | the argument is |
| --- | --- |
| `xr.Dataset` | the finished group that has its name, opened lazily |
| `Objects` | by subject, the results of the subject stage that has its name |
| `Result` | the same for one subject, in a subject stage |
| a `SettingsTable` | that table of the study file |
| `Subjects`, `Shares`, `Seed` | the rows of the table, the pooled shares, the study's seed |
| `Sequence[SetAside]` | who was set aside by the stages that lead to this one |
| `ObjectCache` | the stage's own cache of partial results |
| `Engine`, `GroupWriter` | what runs a cohort stage's tasks, and what writes its group |
| `Annotated[T, Derived(function)]` | what `function` gives, whose own arguments are found in the same way |

A stage does not apply if an argument is absent that may not be None, or if all of those that name stages are.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NewType, TypeAlias, Union, get_args, get_origin

import xarray as xr

from myocohort.inputs.settings.section import SettingsTable
from myocohort.inputs.share.file import Share
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import PATHS
from myocohort.stages.engine import Engine
from myocohort.stages.stage import Run, SetAside
from myocohort.store.groups import open_unchecked
from myocohort.store.objects import ObjectCache, Result
from myocohort.store.writing import GroupWriter

Objects: TypeAlias = Mapping[str, Result]
Subjects: TypeAlias = Sequence[Subject]
Shares: TypeAlias = Sequence[Share]
Seed = NewType("Seed", int)

_OF_A_STAGE = (xr.Dataset, Objects, Result)
_TOOLS = (Engine, GroupWriter)


@dataclass(frozen=True)
class Derived:
    """Narrows what a stage depends on to the value of `function`, which every run calls and must be quick.

    It may also take the `Study`, and in a subject stage the `Subject`. It gives None where the stage does not
    apply. In a cohort stage it may raise CannotCompute; in a subject stage, InputError.
    """

    function: Callable[..., Any]


@dataclass(frozen=True)
class Parameter:
    """`kind` is the annotation without None, or a `Derived`."""

    name: str
    kind: Any
    optional: bool


@cache
def parameters(function: Callable[..., Any]) -> tuple[Parameter, ...]:
    found = []
    for name, each in inspect.signature(function).parameters.items():
        kind, *marks = get_args(hint) if get_origin(hint := each.annotation) is Annotated else (hint,)
        choices = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
        found.append(Parameter(name, marks[0] if marks else choices[0], NoneType in choices))
    return tuple(found)


def _all_parameters(function: Callable[..., Any]) -> Iterator[Parameter]:
    for each in parameters(function):
        yield from _all_parameters(each.kind.function) if isinstance(each.kind, Derived) else [each]


def stages_read(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.name for each in _all_parameters(function) if each.kind in _OF_A_STAGE))


@cache
def _is_per_subject(function: Callable[..., Any]) -> bool:
    return any(each.kind in (Subject, Result) for each in _all_parameters(function))


@dataclass(frozen=True)
class FinishedGroup:
    """Stands for an `xr.Dataset` until it is needed: most runs only compare its fingerprint."""

    store: str
    name: str
    fingerprint: str

    def __fingerprint__(self) -> str:
        return self.fingerprint


class Arguments:
    """Finds the arguments of one stage's functions in one run."""

    def __init__(self, run: Run, stage: str) -> None:
        self._run, self._stage = run, stage
        self._derived: dict[tuple[Callable[..., Any], str | None], Any] = {}

    def of(
        self, function: Callable[..., Any], subject: Subject | None = None, **given: object
    ) -> dict[str, Any] | None:
        """By name, without the engine and the writer. None if the function does not apply."""
        found = {}
        for each in parameters(function):
            if each.kind not in _TOOLS:
                found[each.name] = given[each.name] if each.name in given else self._value(each, subject)
                if found[each.name] is None and not each.optional:
                    return None
        read = [found[each.name] for each in parameters(function) if each.kind in _OF_A_STAGE]
        return None if read and all(each is None for each in read) else found

    def _value(self, parameter: Parameter, subject: Subject | None) -> Any:
        run, study, name, kind = self._run, self._run.study, parameter.name, parameter.kind
        if isinstance(kind, Derived):
            return self._derive(kind.function, subject)
        if kind is xr.Dataset:
            made = run.fingerprints.get(name)
            return FinishedGroup(study.store, name, made) if made else None
        if kind is Result and subject:
            return run.results.get(name, {}).get(subject.name)
        if kind == Objects:
            return run.results.get(name)
        if kind == Subjects:
            return tuple(map(_without_locations, study.subjects))
        if inspect.isclass(kind) and get_origin(kind) is None and issubclass(kind, SettingsTable):
            return study.settings.of(kind)
        return {
            Study: study,
            Subject: subject,
            Shares: study.pool,
            Seed: study.settings.seed,
            Sequence[SetAside]: run.set_aside,
            ObjectCache: ObjectCache(study.store, self._stage),
        }[kind]

    def _derive(self, function: Callable[..., Any], subject: Subject | None) -> Any:
        key = function, subject.name if subject and _is_per_subject(function) else None
        if key not in self._derived:
            found = self.of(function, subject)
            self._derived[key] = None if found is None else function(**opened(found))
        return self._derived[key]


def opened(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: open_unchecked(each.store, each.name, chunks=None) if isinstance(each, FinishedGroup) else each
        for name, each in arguments.items()
    }


def _without_locations(subject: Subject) -> Subject:
    """A study may be moved, so a cohort stage is told only that a subject has such files."""
    given: dict[str, Any] = {name: "given" for name in PATHS if isinstance(getattr(subject, name), str)}
    return replace(subject, **given)


def counted_among(subjects: Subjects, *results: Objects | None) -> list[Subject]:
    """Who enters a model of the cohort: those with one of these results, each person once."""
    return [each for each in subjects if each.counted and any(each.name in some for some in results if some)]
