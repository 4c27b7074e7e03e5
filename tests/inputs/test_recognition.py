"""A remembered digest is used only while the files cannot have changed."""

import os
import shutil
import time

import psutil
import pytest

from myocohort.errors import InputError
from myocohort.fingerprint import content_digest
from myocohort.inputs import recognition
from myocohort.inputs.recognition import recognise, remembering
from myocohort.location import list_folder

SIZE = 2**20


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(recognition, "_SETTLED_NS", 2 * 10**7)
    (tmp_path / "frames").mkdir()
    for name in "ab":
        (tmp_path / "frames" / name).write_bytes(name.encode() * SIZE)
    return tmp_path / "frames"


def look(folder, known, wait=0.05):
    """The digests, what is to be remembered, and whether any content was read."""
    time.sleep(wait)
    before = psutil.Process().io_counters().read_chars
    with remembering(known) as found:
        digests = [each.digest for each in recognise(list_folder(str(folder)))]
    return digests, found, psutil.Process().io_counters().read_chars - before >= SIZE


def true_digests(folder):
    return [content_digest(path.read_bytes()) for path in sorted(folder.iterdir())]


def test_unchanged_files_are_not_read_again(folder):
    digests, known, read = look(folder, {})
    assert (digests, read) == (true_digests(folder), True)
    assert look(folder, known) == (digests, known, False)


def overwrite_with_the_old_date(folder):
    before = (folder / "a").stat()
    with (folder / "a").open("r+b") as file:
        file.write(b"z")
    os.utime(folder / "a", ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_by_a_twin(folder):
    (folder.parent / "twin").write_bytes(b"z" * SIZE)
    shutil.copystat(folder / "a", folder.parent / "twin")
    (folder.parent / "twin").replace(folder / "a")


def swap_names(folder):
    for old, new in ("ac", "ba", "cb"):
        (folder / old).rename(folder / new)


@pytest.mark.parametrize("change", [overwrite_with_the_old_date, replace_by_a_twin, swap_names])
def test_a_change_that_keeps_size_and_date_is_noticed(folder, change):
    digests, known, _ = look(folder, {})
    change(folder)
    assert look(folder, known)[0] == true_digests(folder) != digests


def test_a_link_stands_for_the_file_behind_it(folder, tmp_path):
    (links := tmp_path / "links").mkdir()
    (links / "a").symlink_to(folder / "a")
    digests, known, _ = look(links, {})
    overwrite_with_the_old_date(folder)
    assert look(links, known)[0] == true_digests(links) != digests


@pytest.mark.parametrize(("limit", "value"), [("_SETTLED_NS", 10**12), ("_COARSE_NS", 1)])
def test_files_that_are_just_written_or_coarsely_dated_are_not_remembered(folder, monkeypatch, limit, value):
    monkeypatch.setattr(recognition, limit, value)
    assert look(folder, {}) == (true_digests(folder), {}, True)


def test_a_file_that_has_gone_is_named(folder):
    entries, known = list_folder(str(folder)), look(folder, {})[1]
    (folder / "b").unlink()
    with remembering(known), pytest.raises(InputError, match="frames/b cannot be read"):
        recognise(entries)
