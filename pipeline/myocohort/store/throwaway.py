"""The variables of a store that lasts for one command, such as `compare`, as numpy's own files.

For one subject, zarr would take longer than all the measuring.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from myocohort.store.objects import npy_array

_READ_WHOLE = 100_000


@dataclass(frozen=True)
class PlainArray:
    """What a `GroupWriter` needs of a zarr array. Several processes may each write their own rows."""

    file: str
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    attributes: Mapping[str, str]

    @classmethod
    def at(cls, file: str) -> Self:
        return cls(**json.loads(Path(f"{file}.json").read_bytes()))

    def create(self, values: NDArray[Any]) -> None:
        Path(f"{self.file}.json").write_text(json.dumps(vars(self)))
        np.save(f"{self.file}.npy", np.array(values.tolist(), str) if values.dtype.kind == "T" else values)

    def __getitem__(self, part: Any) -> NDArray[Any]:
        file, large = f"{self.file}.npy", math.prod(self.shape) > _READ_WHOLE
        values = (np.load(file, "c") if large else npy_array(np.fromfile(file, np.uint8)))[part]
        return np.asarray(values, np.dtypes.StringDType() if values.dtype.kind == "U" else None)

    def __setitem__(self, part: Any, values: NDArray[Any]) -> None:
        np.load(f"{self.file}.npy", "r+")[part] = values


def plain_group(folder: str, attributes: Mapping[str, Any]) -> xr.Dataset:
    """Large variables stay on the disk until they are needed."""
    variables = {}
    for file in sorted(Path(folder).glob("*.npy"), key=lambda each: each.stem):
        array = PlainArray.at(str(file.with_suffix("")))
        chunks = {
            "chunks": array.chunks,
            "preferred_chunks": dict(zip(array.dims, array.chunks, strict=True)),
        }
        variables[file.stem] = xr.Variable(array.dims, array[...], array.attributes, chunks)
    return xr.Dataset(variables, attrs=attributes)
