"""A worker on this machine imports this as it starts, while the coordinator is still busy with the study."""

import gc
from importlib import import_module

from myocohort.memory import with_room_for_frames
from myocohort_services.backends.attempt import prepare_worker


def _warm() -> None:
    for name in ("myocohort.stages.declaring", "myocohort.compilation"):
        import_module(name)
    # numba does this before it loads its first function.
    import_module("numba.core.registry").cpu_target.target_context.refresh()


prepare_worker()
with_room_for_frames(_warm)
gc.freeze()
