"""Locations, and what is refused before S3 is asked anything."""

import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from myocohort import location, s3
from myocohort.errors import InputError, RunError


@pytest.mark.parametrize(
    ("folder", "path", "expected"),
    [
        ("/study", "a/../b/", "/study/b"),
        ("/study", "s3://bucket/a//b/./", "s3://bucket/a/b"),
        ("/study", "S3://bucket/", "s3://bucket"),
        ("s3://bucket/study", "../meshes/rv_*.vtk", "s3://bucket/meshes/rv_*.vtk"),
        ("s3://bucket", "results.zarr", "s3://bucket/results.zarr"),
        ("s3://bucket/study", "/data/meshes", "/data/meshes"),
    ],
)
def test_paths_are_resolved(folder, path, expected):
    assert location.resolve(folder, path) == expected


@given(st.lists(st.sampled_from(["a", "b c", ".", "..", ""]), min_size=1).map("/".join))
def test_a_relative_path_stays_in_its_bucket(path):
    parts = location.resolve("s3://bucket/study", f"./{path}").removeprefix("s3://").split("/")
    assert parts[0] == "bucket"
    assert not {"", ".", ".."} & set(parts)


@pytest.mark.parametrize(
    "path", ["gs://bucket/x", "https://me:hunter2@host/x", "s3://me:hunter2@bucket/x", "s3://"]
)
def test_other_addresses_are_refused_and_not_quoted(path):
    with pytest.raises(InputError, match="s3://bucket/key") as refusal:
        location.resolve("/study", path)
    assert "hunter2" not in str(refusal.value)


@pytest.fixture
def environment(monkeypatch):
    """No AWS_ variable. These tests only make clients, which asks no server anything."""
    for name in [name for name in os.environ if name.startswith(("AWS_", s3.CLOUD_IDENTITY))]:
        monkeypatch.delenv(name)
    return monkeypatch


@pytest.mark.parametrize("given", [{}, {"AWS_ACCESS_KEY_ID": "dummy"}, {s3.CLOUD_IDENTITY: "0"}])
def test_without_credentials_there_is_no_client(given, environment):
    for name, value in given.items():
        environment.setenv(name, value)
    with pytest.raises(RunError, match="no credentials for s3://bucket"):
        location.split("s3://bucket/key")


@pytest.mark.parametrize(
    "endpoint", ["127.0.0.1:8333", "http://me:hunter2@127.0.0.1", "http://127.0.0.1:port"]
)
def test_a_malformed_endpoint_is_refused_and_not_quoted(endpoint, environment):
    environment.setenv("AWS_ACCESS_KEY_ID", "dummy")
    environment.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    environment.setenv("AWS_ENDPOINT_URL", endpoint)
    with pytest.raises(RunError, match="AWS_ENDPOINT_URL must be like") as refusal:
        location.split("s3://bucket/key")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot be read"),
        (b"", "PEM"),
        (b"0\x82\x03\xff binary", "PEM"),
        (b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n", "PEM"),
    ],
)
def test_an_unusable_bundle_of_authorities_is_named(content, words, environment, tmp_path):
    if content is not None:
        (tmp_path / "ca.crt").write_bytes(content)
    environment.setenv("AWS_ACCESS_KEY_ID", "dummy")
    environment.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    environment.setenv("AWS_CA_BUNDLE", str(tmp_path / "ca.crt"))
    with pytest.raises(RunError, match=f"AWS_CA_BUNDLE.*{words}"):
        location.split("s3://bucket/key")


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="only Linux has files without a name")
def test_a_killed_writer_leaves_no_part_of_a_new_file(tmp_path):
    script = (
        "import os, sys; from myocohort import location; os.fsync = lambda _: os.kill(os.getpid(), 9); "
        "location.write_new(sys.argv[1], b'health data')"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "a.share"], check=False).returncode == -9
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("without_a_name", [True, False])
def test_a_new_file_replaces_none(tmp_path, monkeypatch, without_a_name):
    if not without_a_name:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    location.write_new(f"{tmp_path}/new/a", b"first")
    with pytest.raises(FileExistsError):
        location.write_new(f"{tmp_path}/new/a", b"second")
    assert [(each.name, each.read_bytes()) for each in (tmp_path / "new").iterdir()] == [("a", b"first")]
