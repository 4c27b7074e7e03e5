"""What a worker does for one subject."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from myocohort import location
from myocohort.errors import InputError, RunError
from myocohort.store.layout import SHARED_STORE
from myocohort.store.objects import ObjectCache
from myocohort_services.backends.attempt import Waiting
from myocohort_services.backends.interface import Lost


def store_subject(
    cache: ObjectCache, key: str, fault_key: str, function: Callable[..., Any], *args: Any
) -> Lost | Waiting | None:
    """Store the subject's result, or the fault of its input."""
    if not location.is_remote(cache.store) and not Path(cache.store).is_dir():
        raise RunError(f"A worker cannot find {cache.store}. {SHARED_STORE}")
    try:
        with location.reaching(cache.store):
            values = function(*args)
    except InputError as fault:
        cache.put_fault(fault_key, fault)
    except (RunError, OSError):
        raise
    except Exception as error:
        # One odd heart among thousands must not stop the rest. It is not stored, so it is tried again.
        return Lost(f"The computation failed unexpectedly ({type(error).__name__}: {error}).")
    else:
        return Waiting(cache.ready_to_put(key, values))
    return None
