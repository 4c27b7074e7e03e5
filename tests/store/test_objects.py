"""An object is an ordinary .npz file, and no altered byte of its arrays goes unnoticed."""

import numpy as np
import pytest

from myocohort.errors import RunError
from myocohort.store.objects import ObjectCache

VALUES = {
    "transposed": np.arange(24.0).reshape(2, 3, 4).T,
    "number": 3,
    "text": "Zoë",
    "no text": "",
    "texts": ["a", "bcd"],
    "nothing": np.empty((0, 3), np.float32),
    "mask": np.eye(3, dtype=bool)[::2],
    "big-endian": np.arange(3, dtype=">i2"),
}


@pytest.fixture
def stored(tmp_path):
    (cache := ObjectCache(str(tmp_path), "stage")).put("key", VALUES)
    return cache, next(tmp_path.rglob("key.npz"))


def test_it_reads_as_numpy_reads_it(stored):
    cache, file = stored
    with np.load(file) as expected:
        found = cache.get("key")
        assert list(found) == list(expected)
        for name, values in found.items():
            np.testing.assert_array_equal(values, expected[name], strict=True)
            assert values.flags.writeable
            assert values.flags.aligned
    assert list(cache.get("key", ["text", "absent"])) == ["text"]


@pytest.mark.parametrize("share", [0, 0.3, 0.99])
def test_one_that_is_cut_short_is_damaged(stored, share):
    cache, file = stored
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(RunError, match="damaged"):
        cache.get("key")


def test_an_altered_value_is_damage(stored):
    cache, file = stored
    file.write_bytes(file.read_bytes().replace(np.float64(23).tobytes(), np.float64(24).tobytes()))
    with pytest.raises(RunError, match="damaged"):
        cache.get("key")


def test_a_pickle_is_never_read(stored):
    cache, file = stored
    np.savez(file, pickled=np.array([{}], object))
    with pytest.raises(RunError, match="damaged"):
        cache.get("key")
