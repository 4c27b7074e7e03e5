"""What a run writes about itself, for `status` and for provenance."""

import os
import platform
import time
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Unpack

from myocohort.analyses.catalogue import stage_titles
from myocohort.stages.dataflow import Dataflow
from myocohort.stages.stage import LeftOut, Stage
from myocohort.store.origin import origin_of
from myocohort.store.runs import (
    RunRecord,
    StageState,
    TasksEnded,
    latest_record,
    withdraw_record,
    write_record,
)
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.documents import documents_digest

_PACKAGES = (
    "myocohort",
    "numpy",
    "scipy",
    "numba",
    "xarray",
    "zarr",
    "ray",
    "dask",
    "pygeodesic",
    "simpleitk",
)
_SECONDS_BETWEEN_WRITES = 2


def waiting(flow: Dataflow) -> dict[str, StageState]:
    titles = stage_titles()
    return {name: {"analysis": titles.get(name, name), "state": "waiting"} for name in flow.stages}


class Recorder:
    """Keeps a run's record up to date. A cluster's address is left out of it: it can hold a secret."""

    def __init__(self, flow: Dataflow, choice: Choice) -> None:
        self._flow, self._written, run = flow, 0.0, flow.so_far()
        self.remarks: list[LeftOut] = []
        self._earlier = latest_record(run.study.store)
        started = datetime.now(UTC)
        self.record: RunRecord = {
            "run": f"{started:%Y%m%dT%H%M%S%f}-{os.urandom(3).hex()}",
            "state": "running",
            "started": started.isoformat(timespec="seconds"),
            "updated": "",
            "backend": choice.backend,
            "versions": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
            "settings": run.study.settings.model_dump(mode="json"),
            "origin": origin_of(run.study),
            "documents": documents_digest(run.study.file, run.study.table),
            "subjects": len(run.study.subjects),
            "stages": waiting(flow),
            "progress": None,
            "set_aside": [],
            "left_out": [],
        }

    def stage(self, name: str, **facts: Unpack[StageState]) -> None:
        self.record["stages"].setdefault(name, {}).update(facts)

    def progress(self, label: str, ended: int, total: int) -> None:
        is_due = not self.record["progress"] or time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES
        if is_due and self.record["state"] == "running":
            self.write({"label": label, "ended": ended, "total": total})

    def not_reached(self) -> list[Stage]:
        """The stages that still wait, once an earlier one has found something to compute."""
        facts = self.record["stages"]
        changed = any(each.get("to_do") for each in facts.values())
        return [
            each for name, each in self._flow.stages.items() if changed and facts[name]["state"] == "waiting"
        ]

    def withdraw(self) -> None:
        """Leave the records as this run found them."""
        if self._written:
            withdraw_record(self._flow.study.store, self.record["run"], self._earlier)

    def write(self, progress: TasksEnded | None = None) -> None:
        run, self.record["progress"] = self._flow.so_far(), progress
        self.record["updated"] = datetime.now(UTC).isoformat(timespec="seconds")
        self.record["set_aside"] = [asdict(entry) for entry in run.set_aside]
        self.record["left_out"] = [asdict(entry) for entry in run.left_out + self.remarks]
        write_record(run.study.store, self.record)
        self._written = time.monotonic()
