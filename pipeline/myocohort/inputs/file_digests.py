"""Users' files with a digest of their contents, since a date and a size can survive a change."""

from collections.abc import Sequence
from dataclasses import dataclass

from myocohort import location as locations
from myocohort.errors import RunError
from myocohort.fingerprint import content_digest
from myocohort.inputs.problems import unreadable
from myocohort.location import Entry


@dataclass(frozen=True)
class InputFile:
    """A user's file, with a digest of what it held when the run was planned."""

    location: str
    size: int
    digest: str

    def __fingerprint__(self) -> str:
        return self.digest

    @property
    def name(self) -> str:
        return locations.basename(self.location)

    def read(self) -> bytes:
        """The content that `digest` stands for, so that no result is ever filed under another's name."""
        try:
            content, etag = locations.read_tagged(self.location)
        except FileNotFoundError:
            raise RunError(
                f"{self.location} was there when the run began, but cannot be found now. On a cluster, every "
                "worker must see the inputs at the same path, or they must be on S3."
            ) from None
        if (etag or content_digest(content)) != self.digest:
            raise RunError(f"{self.location} changed during the run. Run again to take up the new file.")
        return content


def with_digests(entries: Sequence[Entry]) -> tuple[InputFile, ...]:
    """The files with their digests. S3 keeps one of each; those on a disk are read."""
    locations.read_ahead(each.location for each in entries if not each.etag)
    try:
        return tuple(
            InputFile(
                each.location, each.size, each.etag or content_digest(locations.read_bytes(each.location))
            )
            for each in entries
        )
    except (FileNotFoundError, PermissionError) as error:
        raise unreadable(error.filename, error) from None
