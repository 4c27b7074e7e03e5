"""The memory that is at hand."""

import psutil
import pytest

from myocohort.memory import available_memory


@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_containers_limit_counts_less_what_the_process_holds(tmp_path, name):
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory.high").write_text("max\n")
    (tmp_path / name).write_text(f"{psutil.Process().memory_info().rss + 2**28}\n")
    assert available_memory(tmp_path) == pytest.approx(2**28, rel=0.1)


def test_without_a_limit_it_is_the_machines(tmp_path):
    assert 2**28 < available_memory(tmp_path) <= psutil.virtual_memory().total
