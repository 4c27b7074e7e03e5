"""xarray imports Dask to ask whether an array is one of Dask's, which costs every process 0.15 s.

None can be before that import, so the question is answered without it. Another xarray may ignore this.
A stage's thread must not import Dask in any case, since an engine's may be halfway through the same import.
"""

import sys
from typing import Any

from xarray.namedarray import pycompat, utils

_known: dict[str, object] = getattr(pycompat, "_cached_duck_array_modules", {})
_is_collection = utils.is_dask_collection


class _WhenImported:
    def __getattr__(self, name: str) -> Any:
        if name == "type" and "dask.array" not in sys.modules:
            return ()
        _known["dask"] = real = pycompat.DuckArrayModule("dask")
        return getattr(real, name)


def defer_dask() -> None:
    _known.setdefault("dask", _WhenImported())
    vars(utils)["is_dask_collection"] = lambda x: hasattr(x, "__dask_graph__") and _is_collection(x)
