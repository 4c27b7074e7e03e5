"""Stored variables as tables with one row to an observation, each column described by its declaration."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from myocohort.outputs.stored import Stored

_NULLABLE: dict[str | None, Any] = {"whole": "Int64", "boolean": "boolean"}


@dataclass(frozen=True)
class Column:
    """A row of the data dictionary. `source` is the variable in the store."""

    meaning: str
    units: str = ""
    source: str = ""


def as_cells(values: NDArray[Any]) -> NDArray[Any]:
    """A column of the subjects table, with its empty texts missing to pandas."""
    return (
        values
        if values.dtype.kind not in "OTU"
        else np.where(values == "", np.array(None), values.astype(object))
    )


@dataclass
class Tidy:
    """`keys` name the dimensions whose every combination is a row."""

    meaning: str
    keys: Mapping[str, Sized]
    values: dict[str, pd.Series] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def over(cls, meaning: str, group: Stored, *dims: str, **renamed: str) -> "Tidy":
        """With a column for each dimension, under its own name or that in `renamed`."""
        table = cls(meaning, {dim: group.labels(dim) for dim in dims})
        for dim in dims:
            table.add(group, dim, renamed.get(dim))
        return table

    @classmethod
    def of_rows(cls, meaning: str, columns: Mapping[str, str], rows: Sequence[Sequence[object]]) -> "Tidy":
        """`columns` has the meaning of each, by its name."""
        table = cls(meaning, {})
        for place, (name, text) in enumerate(columns.items()):
            table.put(name, [row[place] for row in rows], Column(text))
        return table

    def put(self, name: str, values: Any, column: Column) -> None:
        self.values[name], self.columns[name] = pd.Series(values), column

    def add(self, group: Stored, variable: str, name: str | None = None, **picked: str) -> None:
        """A variable, where the study has it, repeated along the keys that it does not depend on."""
        if variable not in group:
            return
        declared = group.declared[variable]
        dims = [dim for dim in declared.dims if dim not in picked]
        values = group(variable, **picked).transpose([dims.index(dim) for dim in self.keys if dim in dims])
        sizes = [len(labels) for labels in self.keys.values()]
        shape = [size if dim in dims else 1 for dim, size in zip(self.keys, sizes, strict=True)]
        values = values.astype(object) if declared.dtype == "text" else values
        values = as_cells(values) if group.name == "subjects" else values
        name, values = name or variable, np.broadcast_to(values.reshape(shape), sizes).ravel()
        units = "" if declared.units == "1" else declared.units
        if declared.exported == "percent":
            name, values, units = f"{name}_percent", 100 * values, "%"
        where = "".join(f"; {dim}: {label}" for dim, label in picked.items())
        cells = pd.array(values, _NULLABLE[declared.exported]) if declared.exported in _NULLABLE else values
        self.put(name, cells, Column(declared.meaning + where, units, f"{group.name}/{variable}"))

    def add_each(self, group: Stored, pattern: str, *names: str) -> None:
        """A column of each name, from the variable that `pattern`, such as "pair_{}", makes of it."""
        for name in names:
            self.add(group, pattern.format(name), name)

    def add_all(self, group: Stored, prefix: str = "", but: Iterable[str] = ()) -> None:
        """Every variable whose dimensions are just the keys."""
        for variable in group.declared.variables:
            if set(variable.dims) == set(self.keys) and variable.name not in (*self.keys, *but):
                self.add(group, variable.name, prefix + variable.name.removeprefix(prefix))

    def keep(self, rows: NDArray[np.bool_]) -> "Tidy":
        kept = {name: cells[rows].reset_index(drop=True) for name, cells in self.values.items()}
        return Tidy(self.meaning, {}, kept, self.columns)

    def measured(self, *names: str) -> "Tidy":
        """Without the rows that have no number in these columns; by default, in those in per cent."""
        judged = names or [name for name, column in self.columns.items() if column.units == "%"]
        return self.keep(np.logical_or.reduce([np.isfinite(self.values[name]) for name in judged]))

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values)
