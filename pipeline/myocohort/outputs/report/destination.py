"""Where a study's report goes, and whether the one there is current. No one else's file is ever replaced.

A report ends with a seal: whose it is, the fingerprint of its results, and a digest of the page. A file
without a seal, with another study's, or that has been edited since, is left alone.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from myocohort import __version__, location
from myocohort.fingerprint import content_digest, fingerprint
from myocohort.inputs.study import Settings, Study
from myocohort.store import groups
from myocohort.store.runs import RunRecord

_FORMAT = 3
_SEAL = "<!-- myocohort: study {} results {} page {} -->\n"
_SEALED = re.compile(_SEAL.format(*[r"([0-9a-f]{32})"] * 3).encode())
_SEAL_BYTES = len(_SEAL.format(*["0" * 32] * 3))
_LARGEST_REPORT = 100 * 2**20


def results_fingerprint(store: str, record: RunRecord) -> str:
    """It changes with anything that the report says, but not with a run that found nothing to do."""
    made = {name: groups.attributes(store, name).get("fingerprint") for name in record["stages"]}
    settings = {name: value for name, value in record["settings"].items() if name != "tasks"}
    return fingerprint(_FORMAT, __version__, made, settings, record["set_aside"], record["left_out"])


@dataclass(frozen=True)
class Place:
    """The place of one study's report. `holds` is the fingerprint of the report that is there, if any."""

    file: str
    owner: str
    holds: str | None

    @classmethod
    def of(cls, study: Study, typed: str) -> "Place":
        """`typed` is the location that the study was loaded from."""
        name = "study.toml" if typed == study.folder else location.basename(typed)
        # A study file that is written for a table, with the same store, carries on the table's report.
        is_usual = study.settings.store == Settings.model_fields["store"].default
        table = [study.settings.subjects] if study.settings.subjects and is_usual else []
        owners = [fingerprint(each) for each in (name, *table)]
        there = {entry.name.casefold(): entry for entry in _taken(study.folder, name)}
        for candidate in itertools.islice(_names(name), len(there) + 2):
            entry = there.get(candidate.casefold())
            if entry and (seal := _seal_of(entry)) and seal[0] in owners:
                return cls(entry.location, owners[0], seal[1])
        free = next(candidate for candidate in _names(name) if candidate.casefold() not in there)
        return cls(location.resolve(study.folder, free), owners[0], None)

    def write(self, page: str, results: str) -> None:
        content = page.encode(errors="replace")
        location.write_bytes(
            self.file, content + _SEAL.format(self.owner, results, content_digest(content)).encode()
        )


def _names(study_file: str) -> Iterator[str]:
    stem = PurePosixPath(study_file).stem
    yield from ("report.html", f"report-{stem}.html")
    yield from (f"report-{stem}-{number}.html" for number in itertools.count(2))


def _taken(folder: str, study_file: str) -> list[location.Entry]:
    """One malformed key keeps a folder on S3 from being listed, so there the names are tried in turn."""
    if not location.is_remote(folder):
        return location.list_folder(folder)
    files = (location.resolve(folder, name) for name in _names(study_file))
    # The study's own name may hold its report after `report.html` has been deleted.
    there = [*filter(location.is_file, [next(files)]), *itertools.takewhile(location.is_file, files)]
    return [location.Entry(file, False, location.size_of(file)) for file in there]


def _seal_of(entry: location.Entry) -> tuple[str, str] | None:
    """The owner and the results, if the file is a report just as it was written."""
    is_link = not location.is_remote(entry.location) and Path(entry.location).is_symlink()
    if entry.is_folder or is_link or not _SEAL_BYTES < entry.size < _LARGEST_REPORT:
        return None
    content = location.read_bytes(entry.location)
    seal = _SEALED.fullmatch(content[-_SEAL_BYTES:])
    if seal is None or seal[3].decode() != content_digest(content[:-_SEAL_BYTES]):
        return None
    return seal[1].decode(), seal[2].decode()
