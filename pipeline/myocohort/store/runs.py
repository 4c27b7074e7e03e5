"""The record that each run leaves in the store: its settings, versions, timings and failures."""

from typing import Any

from myocohort.store.layout import FILES, read_json, write_json


def write_record(store: str, record: dict[str, Any]) -> None:
    write_json(f"{store}/{FILES}/runs/{record['run']}.json", record)
    # Named apart, because the clocks of two machines need not agree on which run is the later.
    write_json(f"{store}/{FILES}/latest.json", record)


def latest_record(store: str) -> dict[str, Any] | None:
    return read_json(f"{store}/{FILES}/latest.json")
