"""The stored models of motion against age, one to a group."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from myocohort.arrays import FloatArray
from myocohort.errors import InputError
from myocohort.inputs.table.columns import known_spelling
from myocohort.outputs import words
from myocohort.outputs.figures.colours import series_colour
from myocohort.outputs.results import Members, Results
from myocohort.outputs.stored import Stored
from myocohort.regression.analysis.trajectory import motion_at

_EVERYONE = "all subjects"


@dataclass(frozen=True)
class Model:
    """One group's model of one response. Calling it reads a variable at that model and response."""

    group: Stored
    position: int
    response: str
    members: Members

    def __call__(self, name: str) -> NDArray[Any]:
        at = {"model": self.position, "response": self.response}
        return self.group(
            name, **{dim: at[dim] for dim in at if dim in self.group.dataset.variables[name].dims}
        )

    @property
    def colour(self) -> str:
        return series_colour(self.members.colour)

    @property
    def who(self) -> str:
        return _EVERYONE if self.members.name == _EVERYONE else f"the {self.members.name} group"

    @property
    def what(self) -> str:
        return words.response(self.response)

    @property
    def yes(self) -> str:
        """The value that is predicted, for a response of two values."""
        return str(self("predicted_value")) if "predicted_value" in self.group else ""

    @property
    def unit(self) -> str:
        return words.response_unit(self.response)

    @property
    def digits(self) -> int:
        return 1 if self.response == "age" else words.digits_for(self("baseline_error"))

    @property
    def has_sites(self) -> bool:
        return bool((self("site_subjects") > 0).sum() > 1)

    @property
    def baseline(self) -> str:
        """What is predicted without looking at the heart."""
        adjusted = [words.response(name) for name in self.group.attrs["covariate_columns"]]
        text = "each site's mean" if self.has_sites else "the mean"
        return f"{text}, adjusted for {words.listed(adjusted)}" if adjusted else text

    @property
    def peak(self) -> int:
        """The place of end-systole among the phases."""
        return int(np.abs(self("time") - self("peak_phase")).argmin())

    def motion(self, values: FloatArray, volume: float) -> FloatArray:
        """(value, affine, region, time): what is expected of a ventricle of `volume` ml at those values."""
        return motion_at(self.group.dataset.isel(model=self.position), values, volume, self.response)

    @property
    def assumption(self) -> str:
        """What must be said beside a generated heart, if anything."""
        if not (count := int(self("assumed_shortening"))):
            return ""
        return f"In {self.who}, {assumed_shortening(count, int(self('subjects')))}"


def assumed_shortening(count: int, subjects: int) -> str:
    if count == subjects:
        return "no cine has long axes, so the shortening along the axis is assumed, and kept the same."
    return (
        f"{count:,} of {subjects:,} subjects have a cine without long axes. They are given the others' mean "
        "shortening along the axis, so its change is understated."
    )


def models_of(results: Results, response: str | None = None) -> list[Model]:
    """By default of age, or of the first response where age is not one."""
    age = results["age"]
    responses = age.labels("response")
    response = response or ("age" if "age" in responses else responses[0])
    colours = {each.name: each.colour for each in results.split("group", np.ones(len(results.table), bool))}
    models = []
    for position, name in enumerate(age.labels("model")):
        shown = name if name in colours else _EVERYONE
        members = Members(shown, np.flatnonzero(age("subject_model") == name), colours.get(name, 0))
        models.append(Model(age, position, response, members))
    return models


def volume_of(motion: xr.Dataset, subject: str) -> float:
    """A subject's end-diastolic volume in ml, from the group `motion`."""
    return float(motion["end_diastolic_volume"].sel(subject=subject))


def model_named(typed: str, names: list[str]) -> str:
    if (name := known_spelling("group", typed, names)) is None:
        remedy = f"Choose from {', '.join(names)}."
        raise InputError(f"There is no age model of a group called {typed!r}.", remedy, "unknown group")
    return name
