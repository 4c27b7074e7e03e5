"""A finished store from Python: its groups, the report's figures and the export's tables."""

import os
from contextlib import AbstractContextManager

import pandas as pd
import xarray as xr

from myocohort import location
from myocohort.analyses.catalogue import ANALYSES, declared_groups
from myocohort.analyses.migrating import readable
from myocohort.analyses.study_file import StudyFile
from myocohort.outputs.export.tables import all_tables
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.report.contents import all_figures
from myocohort.outputs.results import Results, reading
from myocohort.outputs.tidy import as_cells
from myocohort.store.groups import open_group
from myocohort.store.migration.old_results import old_groups


def open_results(store: str | os.PathLike[str]) -> xr.DataTree:
    """Open a finished study.

    Parameters
    ----------
    store
        A folder, or `s3://bucket/prefix`.

    Returns
    -------
    xarray.DataTree
        A node for each group of the store. Values are read when they are used. `measures` has
        a row for each scan, and `measure_details` says what gave each value or why there is none. The results
        from before a migration are under `format_1`.

    Examples
    --------
    >>> results = myocohort.open_results("results.zarr")
    >>> ejection_fractions = results["measures"]["rv_ef"].to_pandas()
    >>> every_measure = results["measures"].to_dataset().to_dataframe()
    """
    with _reading(store) as results:
        names = [group.name for group in declared_groups() if results.has(group.name)]
        nodes = {name: open_group(results.store, name, chunks={}) for name in names}
        table = nodes["subjects"].compute()
        table = table.map(lambda each: each.copy(data=as_cells(each.values)), keep_attrs=True)
        nodes["subjects"] = table.assign(counted=("subject", results.counted))
        if "measures" in nodes:
            measures = nodes["measures"]
            nodes["measures"] = measures.drop_dims(measures.sizes.keys() - {"subject"})
            nodes["measure_details"] = measures.drop_vars(nodes["measures"].data_vars)
        return xr.DataTree.from_dict(nodes | old_groups(results.store))


def _reading(store: str | os.PathLike[str]) -> AbstractContextManager[Results]:
    return reading(readable(location.absolute(store), StudyFile), ANALYSES)


def figures(store: str | os.PathLike[str]) -> dict[str, Figure]:
    """Every figure of a finished store's report, by name.

    A notebook shows one as it is. `figure.draw()` gives a matplotlib figure, `figure.save("a.pdf")` writes a
    file, and `figure.caption` is its caption.

    Parameters
    ----------
    store
        A folder, or `s3://bucket/prefix`.

    Examples
    --------
    >>> myocohort.figures("results.zarr")["rv-zones"].save("zones.png")
    """
    with _reading(store) as results:
        return all_figures(results)


def tables(store: str | os.PathLike[str]) -> dict[str, pd.DataFrame]:
    """The tables of `myocohort export`, by name. The one called `dictionary` describes the others.

    Parameters
    ----------
    store
        A folder, or `s3://bucket/prefix`.

    Examples
    --------
    >>> people = myocohort.tables("results.zarr")["measures"].query("counted")
    >>> by_group = people.groupby("group")["rv_ef"].mean()
    """
    with _reading(store) as results:
        return all_tables(results)
