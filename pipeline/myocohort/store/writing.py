"""Writing the declared variables of a group."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from myocohort import location
from myocohort.arrays import Arrays, Values
from myocohort.errors import RunError
from myocohort.scratch import is_throwaway
from myocohort.store import root
from myocohort.store.declaration import Group, Variable
from myocohort.store.groups import annotate, attributes, remove
from myocohort.store.layout import SHARED_STORE, zarr_store
from myocohort.store.throwaway import PlainArray

_CHUNK_BYTES = 8 * 2**20


@dataclass(frozen=True)
class GroupWriter:
    """Writes the declared variables of one unfinished group. It can be passed to tasks.

    `kept` has the key of each chunk of subjects that is still there from the group's last making.
    """

    store: str
    group: Group
    attempt: str
    kept: tuple[str, ...] = ()

    @classmethod
    def begin(cls, store: str, group: Group, *, intact: bool = False) -> "GroupWriter":
        """Replace whatever is there with a group that is marked unfinished.

        Of one that is `intact`, the variables stay whose chunks were recorded by `record_chunks`.
        """
        recorded = attributes(store, group.name).get("chunks") if intact else None
        remove(store, group.name, keep=recorded["variables"] if recorded else ())
        attempt = os.urandom(8).hex()
        annotate(store, group.name, title=group.meaning, complete=False, attempt=attempt)
        return cls(store, group, attempt, tuple(recorded["keys"]) if recorded else ())

    def record_chunks(self, names: Collection[str], keys: Sequence[str]) -> None:
        """Say what each chunk of subjects of these variables was made from."""
        annotate(self.store, self.group.name, chunks={"variables": sorted(names), "keys": keys})

    def read(self, name: str, rows: slice = slice(None)) -> NDArray[Any]:
        """What has been written of a variable, or kept."""
        with location.reaching(self.store):
            return _open(self, name)[rows]

    def resize(self, names: Collection[str], subjects: int) -> None:
        """Let kept variables take so many subjects."""
        self._check_attempt()
        with location.reaching(self.store):
            for array in (_open(self, name) for name in names):
                array.resize((subjects, *array.shape[1:]))

    def write(self, values: xr.Dataset | Values) -> None:
        """Store whole variables and coordinates. Plain arrays are in the declared order of dimensions."""
        self._check_attempt()
        if isinstance(values, xr.Dataset):
            for name, variable in values.variables.items():
                declared = self.group[str(name)]
                dims = tuple(map(str, variable.transpose(*_ellipsis(declared.dims)).dims))
                self._write_whole(declared, dims, variable.transpose(*dims).values)
            if values.attrs:
                annotate(self.store, self.group.name, **values.attrs)
        else:
            for name, value in values.items():
                self._write_whole(self.group[name], self.group[name].dims, np.asarray(value))

    def allocate(self, names: Collection[str], sizes: Mapping[str, int], subjects_per_chunk: int) -> None:
        """Create variables for tasks to fill with `write_rows`. They read as missing until then."""
        self._check_attempt()
        for name in names:
            dims = self.group[name].dims
            shape = tuple(sizes[dim] for dim in dims)
            self._create(self.group[name], dims, shape, subjects_per_chunk)

    def write_rows(self, start: int, values: Arrays) -> None:
        """Store consecutive subjects, from row `start`. Two writers of one chunk would lose each other's
        rows without any error, so only whole chunks are accepted."""
        self._check_attempt()
        with location.reaching(self.store):
            for name, value in values.items():
                array = _allocated(self, name)
                axis = self.group[name].dims.index("subject")
                stop, chunk = start + value.shape[axis], array.chunks[axis]
                if start % chunk or (stop % chunk and stop != array.shape[axis]):
                    raise ValueError(f"rows {start}:{stop} of {name} are not whole chunks of {chunk}")
                array[(*[slice(None)] * axis, slice(start, stop))] = _cast(self.group[name], value)

    def flush(self) -> None:
        """Have everything on the disk before the group is marked complete: zarr does not, and after a power
        cut a lost chunk would read as missing values."""
        self._check_attempt()
        if not (location.is_remote(self.store) or is_throwaway(self.store)):
            for path in Path(self.store, self.group.name).rglob("*"):
                if path.suffix == ".partial":
                    path.unlink(missing_ok=True)
                elif path.is_file():
                    with path.open("rb") as file:
                        os.fsync(file.fileno())

    def _check_attempt(self) -> None:
        if not (found := attributes(self.store, self.group.name)) and not root.exists(self.store):
            raise RunError(f"{self.store} cannot be found. {SHARED_STORE}")
        if found.get("attempt") != self.attempt:
            raise RunError(f"Another run has taken over {self.store}.")

    def _write_whole(self, variable: Variable, dims: tuple[str, ...], value: NDArray[Any]) -> None:
        if not variable.admits(dims) or value.ndim != len(dims):
            raise ValueError(f"{variable.name} is declared as {variable.dims}, not {dims} {value.shape}")
        subjects = value.shape[dims.index("subject")] if "subject" in dims else 1
        per_chunk = math.ceil(subjects * min(1, _CHUNK_BYTES / max(value.nbytes, 1)))
        self._create(variable, dims, value.shape, per_chunk, _cast(variable, value))

    def _create(
        self,
        variable: Variable,
        dims: tuple[str, ...],
        shape: tuple[int, ...],
        rows: int,
        values: NDArray[Any] | None = None,
    ) -> None:
        name, fill = f"{self.group.name}/{variable.name}", missing_value(variable)
        chunks = tuple(
            max(min(rows, size) if dim == "subject" else size, 1)
            for dim, size in zip(dims, shape, strict=True)
        )
        if is_throwaway(self.store):
            missing = np.broadcast_to(np.array(fill, numpy_dtype(variable)), shape)
            plain = PlainArray(f"{self.store}/{name}", dims, shape, chunks, variable.attributes)
            plain.create(missing if values is None else values)
            return
        # The commands for one subject import the stages, and need no zarr.
        import zarr
        from zarr.codecs import BloscCodec, Crc32cCodec

        with location.reaching(self.store):
            array = zarr.create_array(
                zarr_store(self.store),
                name=name,
                shape=shape,
                chunks=chunks,
                dtype=str if variable.dtype == "text" else variable.dtype,
                fill_value=fill,
                compressors=[BloscCodec(cname="lz4", shuffle="shuffle"), Crc32cCodec()],
                dimension_names=dims,
                attributes=dict(variable.attributes),
                overwrite=True,
            )
            if values is not None:
                array[...] = values


def _open(writer: GroupWriter, name: str) -> Any:
    path = f"{writer.group.name}/{name}"
    if is_throwaway(writer.store):
        return PlainArray.at(f"{writer.store}/{path}")
    import zarr

    array = zarr.open_array(zarr_store(writer.store), path=path, mode="r+", zarr_format=3)
    # Looking for chunks that hold nothing costs more than writing the few that there are.
    return array.with_config({"write_empty_chunks": True})


# A worker opens a variable once for each attempt at its group.
_allocated = lru_cache(maxsize=128)(_open)


def missing_value(variable: Variable) -> float | int | bool | str:
    """What a variable holds for a subject without a result."""
    return {"text": "", "bool": False, "int64": -1, "int8": -1}.get(variable.dtype, np.nan)  # type: ignore[return-value]


def all_missing(variable: Variable, sizes: Mapping[Any, int]) -> NDArray[Any]:
    """An array for the variable, given the length of each dimension."""
    return np.full([sizes[dim] for dim in variable.dims], missing_value(variable), numpy_dtype(variable))


def numpy_dtype(variable: Variable) -> np.dtype[Any]:
    return np.dtypes.StringDType() if variable.dtype == "text" else np.dtype(variable.dtype)


def _cast(variable: Variable, value: NDArray[Any]) -> NDArray[Any]:
    return value.astype(numpy_dtype(variable), copy=False)


def _ellipsis(dims: tuple[str, ...]) -> list[Any]:
    return [... if dim == "..." else dim for dim in dims]
