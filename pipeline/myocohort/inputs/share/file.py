"""A share is a zip archive without compression or dates: `share.json`, and a member for each result."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
from pydantic import ValidationError

from myocohort import location
from myocohort.arrays import Arrays
from myocohort.errors import InputError, RunError
from myocohort.fingerprint import content_digest, fingerprint
from myocohort.inputs.limits import MOST_MANIFEST_BYTES, MOST_MESH_BYTES, require_within
from myocohort.inputs.problems import unreadable
from myocohort.inputs.share.manifest import FORMAT, VERSION, Layout, Manifest, Part, record_type

_MANIFEST = "share.json"
_READ = tuple(range(1, VERSION + 1))


@dataclass(frozen=True)
class SharedResult:
    """Where one subject's variables of one group are. It can be passed to a task."""

    location: str
    share_digest: str
    member: str
    digest: str
    layout: Layout
    words: Mapping[str, str]

    def __fingerprint__(self) -> object:
        return self.digest, self.words

    def read(self) -> Arrays:
        """The values that `digest` stands for."""
        try:
            content = _kept_open(self.location, self.share_digest).read(self.member)
        except (FileNotFoundError, KeyError, zipfile.BadZipFile, EOFError):
            content = b""
        if content_digest(content) != self.digest:
            raise RunError(
                f"{self.location} has changed or gone since the run began. Run again. On a cluster, every "
                "worker must see it at the same path, or it must be on S3."
            )
        record = np.frombuffer(content, record_type(self.layout))
        return {name: record[name][0] for name in self.layout} | {
            name: np.array(text) for name, text in self.words.items()
        }


@dataclass(frozen=True, eq=False)
class Share:
    """A share that has been read through and checked. `members` has the digest of each result."""

    location: str
    manifest: Manifest
    members: Mapping[str, str]
    digest: str

    def __fingerprint__(self) -> object:
        return self.name, self.digest

    @property
    def name(self) -> str:
        return location.basename(self.location)

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    def result(self, row: int, part: Part) -> SharedResult:
        subject = self.manifest.subjects[row]
        member, layout = member_name(part, subject.code), self.manifest.layouts[part]
        return SharedResult(
            self.location, self.digest, member, self.members[member], layout, subject.results[part]
        )


def member_name(part: str, code: str) -> str:
    return f"{part}/{code}"


def write_share(file: IO[bytes], manifest: Manifest, members: Iterable[tuple[str, bytes]]) -> None:
    """The same contents give the same bytes: every member is dated 1980, as the format's zero."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo(_MANIFEST), manifest.model_dump_json(indent=1, exclude_defaults=True)
        )
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name), content)


def read_manifest(file: str) -> Manifest:
    with _reading(file) as archive:
        return _manifest(archive, file)


def read_share(file: str) -> Share:
    with _reading(file) as archive:
        manifest, members = _manifest(archive, file), {}
        sizes = {part: record_type(layout).itemsize for part, layout in manifest.layouts.items()}
        for subject in manifest.subjects:
            for part in subject.results:
                name = member_name(part, subject.code)
                if len(content := _member(archive, name, MOST_MESH_BYTES)) != sizes[part]:
                    raise ValueError(f"{name} has another size than its layout")
                members[name] = content_digest(content)
    return Share(file, manifest, members, fingerprint(manifest, members))


def unusable(file: str, why: str) -> InputError:
    return InputError(
        f"{file} is damaged, or is not a file that `myocohort share` wrote: {why}.",
        "Ask the site to send it again.",
        "unusable share",
    )


def _manifest(archive: zipfile.ZipFile, file: str) -> Manifest:
    found = json.loads(_member(archive, _MANIFEST, MOST_MANIFEST_BYTES))
    if isinstance(found, dict) and found.get("format") == FORMAT and found.get("version") not in _READ:
        raise InputError(
            f"{file} is in version {found.get('version')!r:.20} of the format, and this release reads "
            f"up to version {VERSION}.",
            "Use the same release of myocohort at every site.",
            "share of another version",
        )
    return Manifest.model_validate(found)


def _member(archive: zipfile.ZipFile, name: str, most_bytes: int) -> bytes:
    entry = archive.getinfo(name)
    require_within(
        entry.file_size, most_bytes, f"bytes in the share's {name}", "Ask the site to share again."
    )
    if entry.compress_type != zipfile.ZIP_STORED or entry.flag_bits & 1:
        raise ValueError("it has been compressed or encrypted")
    return archive.read(entry)


@contextmanager
def _reading(file: str) -> Iterator[zipfile.ZipFile]:
    try:
        with _opened(file) as archive:
            yield archive
    except InputError:
        raise
    except OSError as error:
        raise unreadable(file, error) from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or _MANIFEST
        raise unusable(file, f"{where!r:.80}: {first['msg'].removeprefix('Value error, ')}") from None
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError, NotImplementedError, RecursionError) as error:
        raise unusable(file, f"{error!s:.120}".strip('"')) from None


def _opened(file: str) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(location.read_bytes(file)) if location.is_remote(file) else Path(file))


@lru_cache(maxsize=1)
def _kept_open(file: str, digest: str) -> zipfile.ZipFile:
    """Opening takes longer the more members there are, so a worker does it once for each `digest`."""
    return _opened(file)
