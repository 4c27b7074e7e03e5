"""The measures of a finished store."""

from collections.abc import Mapping

import xarray as xr

from myocohort.analyses.measures.sources import doubts, sources
from myocohort.analyses.measures.variables import MEASURED
from myocohort.errors import InputError
from myocohort.measures.evaluation import evaluate
from myocohort.measures.intervals import with_intervals
from myocohort.measures.registry import MEASURES
from myocohort.outputs.results import Results

_SUBJECTS_AT_ONCE = 1024


def compute_measures(groups: Mapping[str, xr.Dataset], bsa: xr.DataArray) -> xr.Dataset:
    """From groups that are opened lazily. The curves of a large cohort are read a part at a time."""
    parts = []
    for start in range(0, len(bsa), _SUBJECTS_AT_ONCE):
        rows = slice(start, start + _SUBJECTS_AT_ONCE)
        hearts = {name: group.isel(subject=rows) for name, group in groups.items()}
        for group in hearts.values():
            if "regional_strain" in group:
                group["regional_strain"].load()
        parts.append(with_intervals(evaluate(list(sources(hearts)), bsa[rows]), doubts(hearts)))
    return xr.concat(parts, "subject", data_vars="all", join="outer")


def measures_of(results: Results) -> xr.Dataset:
    stored = results[MEASURED.name]
    if unknown := [name for name in stored.labels("measure") if name not in MEASURES]:
        raise InputError(
            f"{results.store} holds the measure `{unknown[0]}`, which is not declared here.",
            "Use the installation that ran the study, or run it again with this one.",
            "unknown measure",
        )
    return stored.dataset.load()
