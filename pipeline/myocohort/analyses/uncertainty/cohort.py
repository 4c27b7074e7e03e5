"""Whose strain is compared, under which settings, and the name of each result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.uncertainty.settings import UncertaintySettings
from myocohort.analyses.uncertainty.stored_maps import StoredMaps, blocks_of
from myocohort.analyses.uncertainty.training import Candidate, Training, choose_training
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.fingerprint import fingerprint
from myocohort.geometry.measures import point_areas
from myocohort.inputs.study import Study
from myocohort.stages.arguments import Derived, Seed
from myocohort.store.objects import ObjectCache, Result

ANALYSIS = "uncertainty"
METHOD_VERSION = 3
_FLOOR_SUBJECTS = 64


@dataclass(frozen=True)
class Method:
    """The settings that a comparison's result depends on."""

    neighbours: int
    correspondences: int
    mu: float
    dims: int
    draws: int
    seed: int

    @property
    def of_alignment(self) -> tuple[int, int | None, float, int]:
        """As `embed` takes them."""
        return self.neighbours, self.correspondences or None, self.mu, self.dims


@dataclass(frozen=True)
class StrainCohort:
    """The table's subjects as the group `rv` has them.

    `digests` name each subject's maps, and are empty without maps; `surfaces` names all else that is read.
    `counted` says who enters the means. `rows` are the training subjects, in the order of the results.
    """

    rv: xr.Dataset
    maps: StoredMaps
    digests: list[str]
    surfaces: str
    counted: BoolArray
    training: Training

    def __fingerprint__(self) -> str:
        """Not that of the group `rv`, which also changes with what the maps do not depend on."""
        names = self.rv["subject"].values
        return fingerprint(
            names, self.counted, self.rows, self.training.record.key, self.digests, self.surfaces
        )

    @cached_property
    def rows(self) -> IntArray:
        return np.array([each.row for each in self.training.members], np.int64)

    @cached_property
    def blocks(self) -> list[slice]:
        return blocks_of(len(self.digests), self.rv.sizes["point"])

    @cached_property
    def others(self) -> list[IntArray]:
        """For each block, the rows of the subjects who have maps and are not aligned."""
        rows = np.setdiff1d(np.flatnonzero([bool(each) for each in self.digests]), self.rows)
        return np.split(rows, np.searchsorted(rows, [block.start for block in self.blocks[1:]]))

    @cached_property
    def template_areas(self) -> FloatArray:
        """The points' weights for a subject whose own are not known."""
        return point_areas(self.rv["mean_shape"].values, self.rv["triangles"].values)

    def key(self, maps: Sequence[str], method: Method) -> str:
        return fingerprint(METHOD_VERSION, [each.digest for each in self.training.members], maps, method)

    def in_table_order(self, values: FloatArray) -> FloatArray:
        """Values of the training subjects, spread over the whole table with NaN for the others."""
        spread = np.full((len(self.digests), *values.shape[1:]), np.nan)
        spread[self.rows] = values
        return spread


def _cohort(study: Study, rv: xr.Dataset, rv_digests: xr.Dataset) -> StrainCohort:
    digests = rv_digests["digest"].values.tolist()
    counted = rv["in_mean"].values & (rv_digests["digest"].values != "")
    candidates = [Candidate(int(row), study.subjects[row], digests[row]) for row in np.flatnonzero(counted)]
    maps = StoredMaps(study.store, tuple(rv["measure"].values), tuple(rv["definition"].values))
    return StrainCohort(
        rv, maps, digests, rv_digests.attrs["surfaces"], counted, choose_training(study, candidates)
    )


def _method(settings: UncertaintySettings, seed: Seed) -> Method:
    return Method(
        settings.neighbours, settings.correspondences, settings.mu, settings.dims, settings.draws, seed
    )


def _comparisons(settings: UncertaintySettings) -> dict[str, tuple[str, ...]] | None:
    return settings.all_comparisons() or None


# As the arguments of a stage.
CohortArgument = Annotated[StrainCohort, Derived(_cohort)]
MethodArgument = Annotated[Method, Derived(_method)]
Comparisons = Annotated[dict[str, tuple[str, ...]], Derived(_comparisons)]


@dataclass(frozen=True)
class ComparedMaps:
    """A comparison's strain maps and its `result` for the training subjects.

    `floor` is the result for as many copies of the reference, which disagree in nothing. It is decoded for
    a `floor_sample` only. `placed` holds the results of the other subjects, by the number of their block.
    """

    maps: Sequence[str]
    result: Result
    floor: Result
    placed: dict[int, Result]

    @classmethod
    def of(
        cls, cohort: StrainCohort, maps: Sequence[str], method: Method, cache: ObjectCache
    ) -> "ComparedMaps":
        key = cohort.key(maps, method)
        floor = fingerprint(cohort.key([maps[0]] * len(maps), method), _FLOOR_SUBJECTS)
        placed = {
            block: Result(cache, fingerprint(key, [cohort.digests[row] for row in rows]))
            for block, rows in enumerate(cohort.others)
            if len(rows) and not method.correspondences
        }
        return cls(maps, Result(cache, key), Result(cache, floor), placed)

    @property
    def keys(self) -> set[str]:
        return {each.key for each in (self.result, self.floor, *self.placed.values())}


def floor_sample(reference: FloatArray) -> IntArray:
    """Some rows of (subject, point), chosen by the fifth and later decimals of their mean strain. That is as
    good as at random, and does not depend on the subjects' names, their order or where their files lie."""
    return np.argsort(1e4 * reference.mean(axis=1) % 1)[:_FLOOR_SUBJECTS]
