"""A worker on this machine imports this as it starts, while the coordinator is still busy with the study."""

from importlib import import_module

from myocohort_services.backends.attempt import prepare_worker

prepare_worker()
for name in ("myocohort.stages.declaring", "myocohort.compilation"):
    import_module(name)
