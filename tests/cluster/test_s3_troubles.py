"""S3 as other servers speak it, on its bad days, and behind a private certificate."""

import time
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pytest
import zarr

import myocohort_services
from myocohort import location
from myocohort import s3 as clients
from myocohort.errors import InputError, RunError
from myocohort.store import root
from myocohort.store.claim import claim, is_claimed
from myocohort.store.layout import zarr_store
from tests.cluster.gateway import HANG_UP, LOSE_ANSWER, STALL, STALL_IN_BODY, gateway
from tests.cluster.servers import LOOPBACK, S3_TLS_PORT
from tests.cluster.studies import put_malformed_key, study_in, upload

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("s3")]


@pytest.fixture
def through(monkeypatch):
    """Send all further requests through a gateway. What the client would retry by itself is left to us."""
    monkeypatch.setattr(clients, "_QUICK_RETRIES", 0)
    with ExitStack() as stack:
        yield lambda fault: monkeypatch.setenv("AWS_ENDPOINT_URL", stack.enter_context(gateway(fault)))


def refusing_etags(that):
    def fault(request):
        etag = request.headers["If-Match"]
        return (412, "PreconditionFailed") if etag and that(etag) else None

    return fault


@pytest.mark.parametrize("quoted", [True, False], ids=["as Ceph does", "as HTTP has it"])
def test_a_store_is_held_whichever_form_of_etag_the_server_refuses(quoted, folder, through):
    through(refusing_etags(lambda etag: etag.startswith('"') == quoted))
    for _ in range(2):
        with claim(folder, 12) as check:
            check()
            with pytest.raises(InputError, match="Another run is writing"), claim(folder, 12):
                pass
        assert not is_claimed(folder)


def test_a_server_without_conditional_writes_is_blamed_and_no_other_run(folder, through):
    through(refusing_etags(lambda _: True))
    with claim(folder, 60) as check, pytest.raises(RunError, match="refuses a conditional write"):
        check()


@pytest.mark.parametrize(
    "trouble",
    [STALL, STALL_IN_BODY, HANG_UP, LOSE_ANSWER, (400, "RequestTimeout"), (503, "SlowDown")],
    ids=str,
)
def test_every_kind_of_request_outlasts_a_trouble(trouble, folder, through, monkeypatch):
    """The first request of each kind, to each of these things, meets it."""
    seen = Counter()

    def fault(request):
        listing = "list-type" in request.path
        things = [name for name in ("file", "lease", "array") if name in request.path]
        kind = (request.command, listing, *things)
        seen[kind] += 1
        # The answer to HEAD has no body, and so no code.
        return trouble if seen[kind] == 1 and (request.command != "HEAD" or trouble[0] != 400) else None

    root.create(folder)
    if trouble in (STALL, STALL_IN_BODY):
        monkeypatch.setattr(clients, "_SECONDS_OF_SILENCE", 0.3)
    through(fault)
    with claim(folder, 600) as check:
        location.write_bytes(f"{folder}/files/a", b"content")
        assert [entry.size for entry in location.list_folder(f"{folder}/files")] == [7]
        assert location.read_bytes(f"{folder}/files/a") == b"content"
        location.delete_folder(f"{folder}/files")
        assert location.sizes_below(f"{folder}/files") == {}
        zarr.create_array(zarr_store(folder), name="array", data=np.arange(6.0), chunks=(3,))
        assert zarr.open_array(zarr_store(folder), path="array")[:].tolist() == [0, 1, 2, 3, 4, 5]
        check()
    assert {"GET", "PUT"} <= {kind[0] for kind in seen}


@pytest.mark.parametrize(("trouble", "words"), [((503, "SlowDown"), "SlowDown"), (HANG_UP, "hanging up")])
def test_a_trouble_that_lasts_ends_the_run_and_is_named(trouble, words, folder, through, monkeypatch):
    monkeypatch.setattr(clients, "_SECONDS_OF_PATIENCE", 0.5)
    through(lambda _: trouble)
    started = time.monotonic()
    with pytest.raises(RunError, match=words):
        location.write_bytes(f"{folder}/a", b"")
    assert time.monotonic() - started >= 0.5


def test_a_private_authority_is_trusted_once_it_is_named(s3, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(clients, "_QUICK_RETRIES", 0)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://{LOOPBACK}:{S3_TLS_PORT}")
    with pytest.raises(RunError, match=r"UnknownIssuer.*AWS_CA_BUNDLE"):
        location.write_bytes(f"{folder}/a", b"secure")
    # As Windows saves it.
    text = s3.log.with_name("authority.pem").read_text()
    (tmp_path / "authority.cer").write_text(f"Hôpital\n{text}", "utf-8-sig", newline="\r\n")
    monkeypatch.setenv("AWS_CA_BUNDLE", str(tmp_path / "authority.cer"))
    location.write_bytes(f"{folder}/a", b"secure")
    assert location.read_bytes(f"{folder}/a") == b"secure"


def test_a_key_that_cannot_be_listed_costs_only_its_own_subject(table, folder, tmp_path):
    rows = table.read_text().splitlines()[:3]
    for row in rows[1:]:
        meshes = row.rpartition(",")[2].rpartition("/")[0]
        upload(table.parent / meshes, f"{folder}/{meshes}")
    location.write_bytes(f"{folder}/subjects.csv", "\n".join(rows).encode())
    put_malformed_key(f"{folder}/{meshes}")

    summary = myocohort_services.run(study_in(tmp_path, f"{folder}/subjects.csv"), backend="serial")
    assert [(each["subject"], each["cause"]) for each in summary["set_aside"]] == [
        ("sim-0002", "malformed key")
    ]
    assert summary["stages"]["rv"]["state"] == "computed"


def test_a_key_with_two_slashes_is_named(through):
    """SeaweedFS cannot hold one, so this is Amazon's answer to a listing of such a folder."""
    through(
        lambda _: (
            b"<ListBucketResult><CommonPrefixes><Prefix>rv//</Prefix></CommonPrefixes></ListBucketResult>"
        )
    )
    with pytest.raises(InputError, match="s3://studies/rv// has two slashes"):
        location.list_folder("s3://studies/rv")
