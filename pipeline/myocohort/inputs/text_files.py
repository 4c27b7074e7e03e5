"""Opening small files of text, such as the study file and the subjects table."""

import charset_normalizer

from myocohort.errors import InputError
from myocohort.inputs.limits import require_within
from myocohort.inputs.problems import unreadable
from myocohort.location import read_bytes, size_of


def read_document(location: str, most_bytes: int) -> bytes:
    try:
        size = size_of(location)
        require_within(size, most_bytes, f"bytes in {location}", "Check that this is the right file.")
        return read_bytes(location)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise unreadable(location, error) from None


def as_text(content: bytes, location: str) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or Windows' cp1252."""
    # With next to no sample, the bytes' validity alone decides. Judged by its look, a table of codes and
    # paths in sound UTF-8 is now and then taken for cp1252.
    match = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(
            f"{location} is not text in UTF-8, UTF-16 or cp1252.",
            'Save it as UTF-8. For a table in Excel, choose "CSV UTF-8" or .xlsx.',
            "unknown encoding",
        )
    return str(match)
