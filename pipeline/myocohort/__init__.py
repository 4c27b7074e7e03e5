"""Cardiac strain with its uncertainty, and motion against age, for cohorts of tracked hearts."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

__version__ = version("myocohort")

# Imported on first use: the command line and the workers should not pay for what they do not call.
_HOMES = {
    "read_meshes": "myocohort.library.meshes",
    "rv_strain": "myocohort.library.right_ventricle",
    "lv_motion": "myocohort.library.left_ventricle",
    "track_cine": "myocohort.library.cine",
    "move_points": "myocohort.library.tissue",
    "open_results": "myocohort.library.stores",
    "figures": "myocohort.library.stores",
    "tables": "myocohort.library.stores",
    "estimate_uncertainty": "myocohort.uncertainty.estimate",
    "NPLS": "myocohort.regression.estimator",
    "leave_one_out": "myocohort.regression.resampling",
    "bootstrap": "myocohort.regression.resampling",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'myocohort' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
