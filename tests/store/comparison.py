"""Comparing two stores as a reader sees them."""

import os

import numpy as np

from myocohort import location
from myocohort.store import groups
from myocohort.store.layout import BOOKKEEPING, FILES


def assert_same_store(actual, expected, tolerance=0.0):
    """The same finished groups, variables, labels and values, and the same objects for later runs.

    `tolerance` is relative to each variable's largest value.
    """
    actual, expected = os.fspath(actual), os.fspath(expected)
    names = _folders(expected) - {BOOKKEEPING}
    assert names, f"{expected} is empty"
    assert _folders(actual) - {BOOKKEEPING} == names
    for name in names:
        assert_same_group(actual, expected, name, tolerance)
    assert _objects(actual) == _objects(expected)


def assert_same_group(actual, expected, name, tolerance=0.0):
    ours, theirs = (groups.open_group(store, name).load(scheduler="sync") for store in (actual, expected))
    assert set(ours.variables) == set(theirs.variables), name
    for key, wanted in theirs.variables.items():
        found, label = ours.variables[key], f"{name}/{key}"
        assert (found.dims, found.dtype, found.attrs) == (wanted.dims, wanted.dtype, wanted.attrs), label
        if wanted.dtype.kind == "f":
            largest = np.abs(wanted.values[np.isfinite(wanted.values)]).max(initial=0)
            np.testing.assert_allclose(
                found.values, wanted.values, rtol=0, atol=tolerance * largest, err_msg=label, strict=True
            )
        else:
            assert found.values.tolist() == wanted.values.tolist(), label


def _folders(folder):
    return {entry.name for entry in location.list_folder(folder) if entry.is_folder}


def _objects(store):
    """Their names differ between a disk and S3, which recognise files by different digests."""
    caches = f"{store}/{FILES}/objects"
    counts = {stage: len(location.list_folder(f"{caches}/{stage}")) for stage in _folders(caches)}
    return {stage: count for stage, count in counts.items() if count}
