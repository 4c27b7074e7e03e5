"""The record that each run leaves in the store: its settings, versions, timings and failures."""

from typing import NotRequired, TypedDict

from myocohort import location
from myocohort.arrays import Json
from myocohort.store.layout import FILES, read_json, write_json


class StudyOrigin(TypedDict):
    """The study file and the table, as seen from beside the store, and a digest of each column's cells.

    The study file stands for the table of a study that has only a `pool`. That has a digest for each share.
    `stated` are the settings that the study file gave, as against those left at their defaults.
    """

    file: str
    table: str
    columns: dict[str, str]
    stated: dict[str, Json]
    pool: NotRequired[dict[str, str]]


class StageState(TypedDict, total=False):
    """`analysis` is the title of the one that the stage is part of."""

    analysis: str
    state: str
    to_do: int
    why: str
    seconds: float


class TasksEnded(TypedDict):
    label: str
    ended: int
    total: int


class Omissions(TypedDict):
    """The fields of each `SetAside` and `LeftOut` that the stages gave."""

    set_aside: list[dict[str, str]]
    left_out: list[dict[str, str]]


class RunRecord(Omissions):
    run: str
    state: str
    started: str
    updated: str
    backend: str
    versions: dict[str, str]
    settings: dict[str, Json]
    origin: StudyOrigin
    subjects: int
    stages: dict[str, StageState]
    progress: TasksEnded | None
    failure: NotRequired[str | None]
    migrated_from: NotRequired[str]
    documents: NotRequired[str]
    engine_started: NotRequired[bool]


class Finished(TypedDict):
    """What the next run is compared with. `inputs` has a digest for each subject, and `changes` the lists in
    which this run differed from the one before."""

    subjects: list[str]
    findings: list[str]
    inputs: NotRequired[dict[str, str]]
    changes: NotRequired[dict[str, list[str]]]


def write_record(store: str, record: RunRecord) -> None:
    write_json(f"{store}/{FILES}/runs/{record['run']}.json", record)
    # Named apart, because the clocks of two machines need not agree on which run is the later.
    write_json(f"{store}/{FILES}/latest.json", record)


def latest_record(store: str) -> RunRecord | None:
    return read_json(f"{store}/{FILES}/latest.json")


def write_finished(store: str, finished: Finished) -> None:
    write_json(f"{store}/{FILES}/finished.json", finished)


def latest_finished(store: str) -> Finished | None:
    return read_json(f"{store}/{FILES}/finished.json")


def withdraw_record(store: str, run: str, earlier: RunRecord | None) -> None:
    """Make the `earlier` record the latest again, in place of that of a run which changed no result."""
    if earlier:
        write_json(f"{store}/{FILES}/latest.json", earlier)
    else:
        location.delete(f"{store}/{FILES}/latest.json")
    location.delete(f"{store}/{FILES}/runs/{run}.json")


def forget_subjects(store: str) -> None:
    """Empty the parts of the runs' records that can name a subject. Settings, versions and timings stay."""
    blank: dict[str, object] = {"set_aside": [], "left_out": [], "failure": None}
    for entry in location.list_folder(f"{store}/{FILES}/runs"):
        if not (record := read_json(entry.location)):
            location.delete(entry.location)
        elif any(record.get(part) for part in blank):
            write_json(entry.location, record | blank)
