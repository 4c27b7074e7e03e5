"""The `[sweep]` table of the study file."""

from collections.abc import Iterable
from typing import TypeAlias

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from myocohort.analyses.age.settings import Components, Variant
from myocohort.analyses.lv.settings import Alpha, Beta
from myocohort.inputs.settings.section import SettingsTable, Several

Grid: TypeAlias = dict[str, tuple[float | str, ...]]


class SweepSettings(SettingsTable):
    """The `[sweep]` table. Each key lists values to try; what is not listed stays as the study has it."""

    variant: Several[Variant] = Field((), description="Variants of the age model.")
    components: Several[Components] = Field((), description="Numbers of components of the age model.")
    scale: Several[bool] = Field((), description="The age model with scaling (true) and without (false).")
    alpha: Several[Alpha] = Field(
        (), description="Weights of the motion fit's incompressibility penalty, for the age model."
    )
    beta: Several[Beta] = Field(
        (), description="Weights of the motion fit's penalty on neighbouring segments, for the age model."
    )
    mu: Several[PositiveFloat] = Field((), description="Values of the uncertainty's `mu`.")
    neighbours: Several[PositiveInt] = Field((), description="Values of the uncertainty's `neighbours`.")
    correspondences: Several[NonNegativeInt] = Field(
        (), description="Values of the uncertainty's `correspondences`; 0 means dense."
    )
    dims: Several[PositiveInt] = Field((), description="Values of the uncertainty's `dims`.")

    def grid(self, names: Iterable[str]) -> Grid:
        """The values of those parameters that are swept."""
        return {name: values for name in names if (values := getattr(self, name))}

    @field_validator("*")
    @classmethod
    def _each_once(cls, values: tuple[object, ...]) -> tuple[object, ...]:
        return tuple(dict.fromkeys(values))
