"""A group that is sent to a worker."""

import pickle

import zarr

from myocohort.analyses.catalogue import ANALYSES
from myocohort.outputs.results import reading


def test_a_worker_opens_a_group_once_but_never_answers_from_an_earlier_reading(tiny):
    store = tiny.with_name("results.zarr")

    def sent_twice():
        with reading(str(store), ANALYSES) as results:
            return [pickle.loads(pickle.dumps(results["rv"])) for _ in range(2)]

    first, second = sent_twice()
    assert first is second
    zarr.open_group(store / "rv").attrs["planted"] = 7
    assert sent_twice()[0].attrs["planted"] == 7
