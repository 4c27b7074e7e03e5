"""The key from a site's names to their codes. It stays beside the study, and is in no share."""

import secrets
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ConfigDict, ValidationError

from myocohort import location
from myocohort.errors import InputError
from myocohort.inputs.limits import MOST_TABLE_BYTES
from myocohort.inputs.text_files import read_document
from myocohort.scratch import scratch_folder

KEY_ENDING = ".share-key.json"


class ShareKey(BaseModel):
    """Codes are drawn at random, so nothing about a name can be worked out from one.

    `withdrawn` are the codes of those who have been erased, whose names are gone.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    subjects: dict[str, str] = {}
    participants: dict[str, str] = {}
    withdrawn: list[str] = []

    def extended(self, subjects: Iterable[str], participants: Iterable[str]) -> "ShareKey":
        """With a new code for each name that has none."""
        return ShareKey(
            subjects={name: f"s{secrets.token_hex(6)}" for name in subjects} | self.subjects,
            participants={name: f"p{secrets.token_hex(6)}" for name in participants} | self.participants,
            withdrawn=self.withdrawn,
        )

    def restricted(self, subjects: Collection[str], participants: Collection[str | None]) -> "ShareKey":
        """Without anyone else's name."""
        gone = [code for name, code in self.subjects.items() if name not in subjects]
        gone += [code for name, code in self.participants.items() if name not in participants]
        return ShareKey(
            subjects={name: code for name, code in self.subjects.items() if name in subjects},
            participants={name: code for name, code in self.participants.items() if name in participants},
            withdrawn=[*self.withdrawn, *sorted(gone)],
        )


def key_file(study_file: str) -> str:
    return f"{location.parent(study_file)}/{PurePosixPath(study_file).stem}{KEY_ENDING}"


def keys_in(folder: str) -> list[str]:
    return [entry.location for entry in location.list_folder(folder) if entry.name.endswith(KEY_ENDING)]


def read_key(file: str) -> ShareKey:
    """Empty, if there is no such file. A link to a drive that is not mounted must not give new codes."""
    if not (location.is_file(file) or Path(file).is_symlink()):
        return ShareKey()
    try:
        return ShareKey.model_validate_json(read_document(file, MOST_TABLE_BYTES))
    except ValidationError:
        raise InputError(
            f"{file}, the key to this study's codes, is damaged.",
            "Restore it from a backup. If you delete it instead, every subject gets a new code.",
            "damaged key",
        ) from None


def write_key(file: str, key: ShareKey) -> None:
    """Only its owner can read it, from the first byte on."""
    content = key.model_dump_json(indent=1).encode()
    if location.is_remote(file):
        location.write_bytes(file, content)
        return
    target = Path(file).resolve()
    with scratch_folder(target.parent) as drafts:
        location.write_new(str(drafts / "key"), content, 0o600)
        (drafts / "key").replace(target)
