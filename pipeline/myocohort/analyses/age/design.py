"""Who is in which model. It needs no motion to be read, so it is quick."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

import numpy as np
import xarray as xr

from myocohort.analyses.age.settings import AgeSettings
from myocohort.analyses.lv.cohort import Fits
from myocohort.arrays import FloatArray
from myocohort.cohort.columns import cell, column_names, distinct_values, value_for_yes
from myocohort.cohort.reference import compared_groups
from myocohort.fingerprint import fingerprint
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.numbers import number
from myocohort.outputs import words
from myocohort.regression.recipe import FEWEST_SUBJECTS, Recipe
from myocohort.stages.arguments import Derived, Seed, counted_among
from myocohort.stages.stage import CannotCompute, LeftOut

METHOD = 7
ANALYSIS = "age"
EVERYONE, NO_GROUP = "all", "(no group)"
_MOST_NAMED = 5


def recipe_of(settings: AgeSettings, seed: Seed) -> Recipe:
    return Recipe(**settings.model_dump(exclude={"responses", "covariates", "by_group"}), seed=seed)


@dataclass(frozen=True)
class AgeDesign:
    """`groups` has each model's subjects, by name, so that no key follows the table's order.

    `motions` names the fit of everyone who counts towards the mean peak phase, with a response or without.
    `yes` has, for each response of two values, the one that is predicted. With `tells_groups`, a response
    follows from the group, so groups are neither modelled apart, nor adjusted for, nor kept in shuffling.
    """

    responses: list[str]
    covariates: list[str]
    groups: dict[str, list[Subject]]
    motions: dict[str, str]
    left_out: list[LeftOut]
    yes: dict[str, str]
    tells_groups: bool

    @classmethod
    def of(cls, study: Study, fits: Fits, motion: xr.Dataset) -> "AgeDesign | None":
        """None where nobody has both motion and a response, or where no cycle is whole and nobody asks."""
        settings = study.settings.of(AgeSettings)
        responses, covariates = column_names(settings.responses), column_names(settings.covariates)
        subjects = sorted(counted_among(study.subjects, fits), key=lambda each: each.name)
        if not any(cell(each, column) is not None for each in subjects for column in responses):
            return None
        if motion["peak_phase"].isnull().all():
            if settings.model_fields_set:
                raise CannotCompute("It takes whole cycles of the left ventricle, and no subject has one.")
            return None

        left_out, complete = [], subjects
        for column in responses + covariates:
            if lacking := [each.name for each in complete if cell(each, column) is None]:
                left_out.append(without(lacking, f"with no {column}"))
                complete = [each for each in complete if cell(each, column) is not None]
        tells_groups = any(follows_from_group(complete, column) for column in responses if column != "age")
        has_groups = any(each.group for each in complete) and not tells_groups
        if has_groups and not settings.by_group and "group" not in covariates:
            covariates = [*covariates, "group"]
        groups: dict[str, list[Subject]] = {}
        for each in complete:
            group = each.group or NO_GROUP
            name = group if has_groups and settings.by_group else EVERYONE
            groups.setdefault(name, []).append(replace(each, group=group))
        if small := {name: len(own) for name, own in sorted(groups.items()) if len(own) < FEWEST_SUBJECTS}:
            why = f"a model needs {FEWEST_SUBJECTS} subjects, and there are {words.listed(small.values())}"
            left_out.append(no_model(list(small), why))
        large = {name: members for name, members in sorted(groups.items()) if len(members) >= FEWEST_SUBJECTS}
        if not large:
            raise CannotCompute(" ".join(entry.reason for entry in left_out))
        motions = {each.name: fits[each.name].key for each in subjects}
        yes = {column: value for column in responses if (value := predicted_value(study, column))}
        return cls(responses, covariates, large, motions, left_out, yes, tells_groups)

    def response_values(self, subjects: Sequence[Subject]) -> FloatArray:
        """(subject, response), with NaN for an empty cell. Text is 1 for its value in `yes`, and else 0."""
        cells = [[(name, cell(each, name)) for name in self.responses] for each in subjects]
        coded = [[c == self.yes.get(name) if isinstance(c, str) else c for name, c in row] for row in cells]
        return np.array(coded, float).reshape(len(subjects), len(self.responses))

    def keys(self, recipe: Recipe | None) -> dict[str, str]:
        """For each group, a name for all that its model depends on."""
        common = fingerprint(METHOD, recipe, self.motions, self.responses, self.yes, self.covariates)
        columns = ["site", "group", *self.responses, *self.covariates]
        return {
            name: fingerprint(common, [[each.name, *(cell(each, c) for c in columns)] for each in members])
            for name, members in self.groups.items()
        }

    def __fingerprint__(self) -> object:
        return self.keys(None), self.left_out


DesignArgument: TypeAlias = Annotated[AgeDesign, Derived(AgeDesign.of)]
RecipeArgument: TypeAlias = Annotated[Recipe, Derived(recipe_of)]


def follows_from_group(subjects: Sequence[Subject], column: str) -> bool:
    met = {(each.group, cell(each, column)) for each in subjects}
    return len(met) == len({group for group, _ in met}) and len({value for _, value in met}) == 2


def predicted_value(study: Study, column: str) -> str | None:
    """Of a column with two values: yes, or the group that is not the reference, or else the last."""
    if column in ("age", "bsa") or len(values := distinct_values(study.subjects, column)) != 2:
        return None
    if column == "group" and len(groups := compared_groups(study)) == 2:
        return groups[1]
    return value_for_yes(values) or max(values, key=lambda text: (number(text) or 0, text))


def without(names: list[str], why: str) -> LeftOut:
    return LeftOut(ANALYSIS, f"Subjects {why} are not in the model: {words.some_of(names, _MOST_NAMED)}.")


def no_model(groups: list[str], why: str) -> LeftOut:
    whose = f" of {'the groups' if groups[1:] else 'group'} {words.listed(groups)}"
    return LeftOut(ANALYSIS, f"There is no model{'' if groups == [EVERYONE] else whose}: {why}.")
