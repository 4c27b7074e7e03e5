"""A finished store from Python: its groups, the report's figures and the export's tables."""

import os

import pandas as pd
import xarray as xr

from myocohort import location
from myocohort.analyses.catalogue import ANALYSES, declared_groups
from myocohort.analyses.measures.stored import measures_of
from myocohort.outputs.export.tables import all_tables
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.report.contents import all_figures
from myocohort.outputs.results import reading
from myocohort.store.groups import open_group


def open_results(store: str | os.PathLike[str]) -> xr.DataTree:
    """Open a finished study.

    Parameters
    ----------
    store
        A folder, or `s3://bucket/prefix`.

    Returns
    -------
    xarray.DataTree
        A node for each group of the store. Values are read when they are used. A store of an earlier version
        gets the `measures` that it can give.

    Examples
    --------
    >>> results = myocohort.open_results("results.zarr")
    >>> ejection_fractions = results["measures"]["rv_ef"].to_pandas()
    """
    with reading(location.absolute(store), ANALYSES) as results:
        names = [group.name for group in declared_groups() if results.has(group.name)]
        nodes = {name: open_group(results.store, name) for name in names}
        if "measures" not in nodes and nodes.keys() & {"rv", "motion"}:
            nodes["measures"] = measures_of(results)
        return xr.DataTree.from_dict(nodes)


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
    with reading(location.absolute(store), ANALYSES) as results:
        return all_figures(results)


def tables(store: str | os.PathLike[str]) -> dict[str, pd.DataFrame]:
    """The tables of `myocohort export`, by name. The one called `dictionary` describes the others.

    Parameters
    ----------
    store
        A folder, or `s3://bucket/prefix`.

    Examples
    --------
    >>> by_group = myocohort.tables("results.zarr")["measures"].groupby("group")["rv_ef"].mean()
    """
    with reading(location.absolute(store), ANALYSES) as results:
        return all_tables(results)
