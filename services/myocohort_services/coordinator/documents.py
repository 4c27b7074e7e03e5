"""Telling that a study is byte for byte as it was run, without the second that it takes to load one."""

from contextlib import suppress

from myocohort import __version__, location
from myocohort.errors import InputError, RunError
from myocohort.fingerprint import content_digest
from myocohort.store.runs import RunRecord, latest_record

_USUAL_STORE = "results.zarr"


def documents_digest(*files: str) -> str:
    """Of the study file and the table, and of the release, whose defaults fill in the rest."""
    parts = [(location.basename(each), content_digest(location.read_bytes(each))) for each in files if each]
    return content_digest(repr((__version__, parts)).encode())


def untouched_study(file: str) -> tuple[str, RunRecord] | None:
    """Its store and latest record, if it has the usual store and no pool, and has not been edited since."""
    folder = location.parent(file)
    with suppress(OSError, InputError, RunError):
        record = latest_record(store := f"{folder}/{_USUAL_STORE}")
        if record and "documents" in record and record["settings"]["store"] == _USUAL_STORE:
            table = location.resolve(folder, record["origin"]["table"])
            if "pool" not in record["origin"] and record["documents"] == documents_digest(file, table):
                return store, record
    return None
