"""What a subject's values are adjusted for: age, body size, sex and site, wherever the reference can tell."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.arrays import BoolArray, FloatArray
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import spelling_key

NUMBERS = ("age", "bsa")
COVARIATES = (*NUMBERS, "sex")
_FEWEST_AT_A_LEVEL = 2
_MOST_LEVELS = 100


@dataclass(frozen=True)
class Person:
    """`numbers` are NaN and `sex` is empty where unknown. `mesh` is the right ventricle's source."""

    numbers: tuple[float, ...]
    sex: str
    site: str
    mesh: str

    @property
    def levels(self) -> tuple[str, str, str]:
        return f"sex={self.sex}", f"lv_site={self.site}", f"rv_site={self.mesh} @{self.site}"


def people_of(
    subjects: Sequence[Subject], sources: Mapping[str, xr.Dataset], known_meshes: Collection[str] = ()
) -> list[Person]:
    """A mesh that only one of these subjects has is still a source of its own if it is among the known."""
    meshes = [""] * len(subjects)
    if "rv" in sources:
        named = zip(
            *(sources["rv"][name].values.tolist() for name in ("mesh_name", "mesh_source")), strict=True
        )
        meshes = [name if name in known_meshes else source for name, source in named]
    return [
        Person(
            tuple(np.nan if value is None else value for value in (each.age, each.bsa)),
            spelling_key("sex", each.sex or ""),
            spelling_key("site", each.site or ""),
            mesh,
        )
        for each, mesh in zip(subjects, meshes, strict=True)
    ]


@dataclass(frozen=True)
class Terms:
    """The columns of the regression. `ranges` (number, 2) are the reference's least and greatest values.

    They are a constant, the whole ventricle's value, each number, whether each is known, then the `levels`.
    """

    levels: tuple[str, ...]
    ranges: FloatArray

    @classmethod
    def of(cls, reference: Sequence[Person]) -> "Terms":
        counts = [Counter(column) for column in zip(*(each.levels for each in reference), strict=True)]
        levels = [
            level for each in counts for level in sorted(each, key=lambda k: (-each[k], k))[:_MOST_LEVELS]
        ]
        numbers = np.array([each.numbers for each in reference])
        return cls(tuple(levels), np.array([np.fmin.reduce(numbers), np.fmax.reduce(numbers)]).T)

    @property
    def labels(self) -> list[str]:
        return ["constant", "whole", *NUMBERS, *(f"{name} known" for name in NUMBERS), *self.levels]

    @property
    def meshes(self) -> set[str]:
        return {
            each.removeprefix("rv_site=").partition(" @")[0]
            for each in self.levels
            if each.startswith("rv_site=")
        }

    def matrix(self, people: Sequence[Person]) -> FloatArray:
        """(subject, term), with nothing for the whole ventricle's value."""
        numbers = np.array([each.numbers for each in people]) - self.ranges.mean(axis=1)
        levels = [[level in own for level in self.levels] for own in (each.levels for each in people)]
        return np.c_[
            np.ones(len(people)), np.zeros(len(people)), np.nan_to_num(numbers), np.isfinite(numbers), levels
        ]

    def usable(
        self, matrix: FloatArray, counts: FloatArray, inside: BoolArray, ventricle: str
    ) -> dict[str, BoolArray]:
        """For each covariate, who can be adjusted for it: enough others of the reference must be alike.

        `counts` are the sums of the terms over the reference, which holds the subjects that are `inside`.
        """
        labels, others = np.array(self.labels), matrix * (counts - inside[:, None])
        found = {name: others[:, self.labels.index(f"{name} known")] > 0 for name in NUMBERS}
        for name in ("sex", f"{ventricle}_site"):
            levels = np.char.startswith(labels, f"{name}=") & (labels != "sex=")
            found[name] = others[:, levels].sum(axis=1) >= _FEWEST_AT_A_LEVEL
        return found

    def sites(self, counts: FloatArray, ventricle: str) -> BoolArray:
        """(term,): the indicators of the sites that have subjects in the reference."""
        return np.asarray(np.char.startswith(self.labels, f"{ventricle}_site=") & (counts > 0))

    def used(self, usable: Mapping[str, BoolArray]) -> BoolArray:
        """(subject, term)."""
        everyone = np.ones(len(usable["sex"]), bool)
        chosen = {"constant": everyone, "whole": everyone, **usable}
        names = [label.partition("=")[0].removesuffix(" known") for label in self.labels]
        return np.column_stack([chosen.get(name, ~everyone) for name in names])
