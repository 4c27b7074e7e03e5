"""xarray imports `dask.array` to ask whether an array is one of Dask's, which costs every process 0.1 s.

None can be before that import, so the question is answered without it. Another xarray may ignore this.
"""

import sys
from typing import Any

from xarray.namedarray import pycompat

_known: dict[str, object] = getattr(pycompat, "_cached_duck_array_modules", {})


class _WhenImported:
    def __getattr__(self, name: str) -> Any:
        if name == "type" and "dask.array" not in sys.modules:
            return ()
        _known["dask"] = real = pycompat.DuckArrayModule("dask")
        return getattr(real, name)


def defer_dask() -> None:
    _known.setdefault("dask", _WhenImported())
