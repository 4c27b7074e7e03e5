"""How inner loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk if there is anywhere to write it."""
    dispatcher = numba.njit(fastmath=True, error_model="numpy", nogil=True)(function)
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher
