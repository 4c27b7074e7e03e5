"""How stored variables are declared. Creation, validation and the reference page all follow from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import xarray as xr

from myocohort.arrays import Values
from myocohort.store.lazy_dask import defer_dask

defer_dask()


@dataclass(frozen=True)
class Variable:
    """A data variable or a coordinate. A last dimension "..." stands for those that the study chooses.

    `units` is "1" for a pure number and for text. What is missing is NaN, or "" in text; a number that
    can be missing is therefore a float. A table shows it as `exported`: a fraction in per cent, a
    count as a whole number, or 1 and 0 as true and false.
    """

    name: str
    dims: tuple[str, ...]
    units: str
    meaning: str
    dtype: Literal["float64", "float32", "int64", "int8", "bool", "text"] = "float64"
    exported: Literal["percent", "whole", "boolean"] | None = None

    @property
    def attributes(self) -> dict[str, str]:
        return {"units": self.units, "long_name": self.meaning}

    def admits(self, dims: tuple[str, ...]) -> bool:
        if self.dims[-1:] == ("...",):
            return dims[: len(self.dims) - 1] == self.dims[:-1]
        return dims == self.dims


SUBJECT = Variable("subject", ("subject",), "1", "The subject's name, in the order of the table", "text")


@dataclass(frozen=True)
class Group:
    """One group of the store. Variables that do not apply to a study are left out of it."""

    name: str
    meaning: str
    variables: tuple[Variable, ...]

    def __getitem__(self, name: str) -> Variable:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Variable]:
        return {variable.name: variable for variable in self.variables}

    def of_one(self, values: Values) -> xr.Dataset:
        """One subject's values, labelled as they are declared. A name that is not is a KeyError."""
        return xr.Dataset(
            {
                name: (
                    [dim for dim in self[name].dims if dim != "subject"],
                    np.asarray(value),
                    self[name].attributes,
                )
                for name, value in values.items()
            }
        )
