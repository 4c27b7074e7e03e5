"""How many threads multiply matrices."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_thread(wanted: bool = True) -> Iterator[None]:
    """For many small matrices. numpy and scipy each have their own threads, which spin while the other's
    work, and so make such a computation several times slower. It can also decorate a function."""
    with threadpool_limits(1 if wanted else None):
        yield
