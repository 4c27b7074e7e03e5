"""Clients for S3, configured by each process's own environment, and what their failures mean."""

import asyncio
import errno
import os
import posixpath
import random
import re
import ssl
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from obstore.exceptions import BaseError as ObjectStoreError
from obstore.exceptions import InvalidPathError
from obstore.store import S3Store

from myocohort.errors import InputError, RunError, Unreachable

if TYPE_CHECKING:
    from obstore.store import ClientConfig

CLOUD_IDENTITY = "MYOCOHORT_CLOUD_IDENTITY"

_Answer = TypeVar("_Answer")

_SECONDS_OF_SILENCE = 30
_SECONDS_OF_PATIENCE = 180
_QUICK_RETRIES = 7
_LONGEST_PAUSE = 10
_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
_CHECK_KEYS = f"Check {' and '.join(_KEYS)}, and what they are allowed."
_REMEDIES = {
    "NoSuchBucket": "Create the bucket, or correct its name.",
    "AccessDenied": _CHECK_KEYS,
    "InvalidAccessKeyId": _CHECK_KEYS,
    "SignatureDoesNotMatch": _CHECK_KEYS,
    "ExpiredToken": "Renew the credentials.",
}


def client(bucket: str, prefix: str = "") -> S3Store:
    """A client for everything below `prefix`. Without credentials there is none, and so no request."""
    variables = tuple(item for item in os.environ.items() if item[0].startswith(("AWS_", CLOUD_IDENTITY)))
    return _client(bucket, prefix, variables)


@lru_cache(maxsize=64)
def _client(bucket: str, prefix: str, variables: tuple[tuple[str, str], ...]) -> S3Store:
    given = dict(variables)
    if not all(given.get(name) for name in _KEYS) and given.get(CLOUD_IDENTITY) != "1":
        # The client would look for an identity at the cloud's metadata address.
        raise RunError(
            f"There are no credentials for s3://{bucket}. Set {' and '.join(_KEYS)}, on every worker too; or "
            f"{CLOUD_IDENTITY}=1 to use the identity that the cloud gives this machine."
        )
    endpoint = next((given[name] for name in _ENDPOINTS if given.get(name)), None)
    if endpoint and not _is_plain_url(endpoint):
        raise RunError("AWS_ENDPOINT_URL must be like https://s3.example.org:9000, with no name or password.")
    options: ClientConfig = {
        "allow_http": bool(endpoint and endpoint.startswith("http://")),
        "connect_timeout": timedelta(seconds=5),
        "read_timeout": timedelta(seconds=_SECONDS_OF_SILENCE),
        "timeout": timedelta(minutes=30),
    }
    if bundle := given.get("AWS_CA_BUNDLE"):
        options["root_certificate"] = _authorities(bundle)
    return S3Store(
        bucket,
        prefix=prefix or None,
        client_options=options,
        # Some seconds in all, so that a mistyped address is soon reported. `ask` waits for a busy server.
        retry_config={
            "max_retries": _QUICK_RETRIES,
            "retry_timeout": timedelta(seconds=20),
            "backoff": {
                "init_backoff": timedelta(seconds=0.1),
                "max_backoff": timedelta(seconds=2),
                "base": 3,
            },
        },
    )


def _authorities(bundle: str) -> str:
    try:
        text = Path(bundle).expanduser().read_text("utf-8-sig", errors="replace")
        pem = "\n".join(re.findall(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", text, re.S))
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, ValueError, TypeError):
        raise RunError(f"AWS_CA_BUNDLE: {bundle} holds no certificate in PEM (Base-64) form.") from None
    except OSError as error:
        raise RunError(f"AWS_CA_BUNDLE: {bundle} cannot be read: {error.strerror}.") from None
    return pem


def _is_plain_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.port != 0 and bool(re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", text, re.ASCII))
    except ValueError:
        return False


def ask(location: str, request: Callable[[], _Answer]) -> _Answer:
    """Make a request about `location`, again and again for some minutes while the server is busy or slow."""
    started = time.monotonic()
    with reaching(location):
        while True:
            try:
                return request()
            except ObjectStoreError as error:
                time.sleep(_pause_after(error, started))


def patient(request: Callable[..., Awaitable[_Answer]]) -> Callable[..., Coroutine[Any, Any, _Answer]]:
    """An asynchronous request that is repeated as those of `ask` are."""

    @wraps(request)
    async def repeated(*arguments: Any, **options: Any) -> _Answer:
        started = time.monotonic()
        while True:
            try:
                return await request(*arguments, **options)
            except ObjectStoreError as error:
                await asyncio.sleep(_pause_after(error, started))

    return repeated


def _pause_after(error: ObjectStoreError, started: float) -> float:
    """The seconds until the next try. The error is raised if waiting would not help, or has not."""
    waited = time.monotonic() - started
    busy = re.search(r"status code: (408|429|50[0234]) |<Code>(RequestTimeout|SlowDown)<", str(error))
    if waited > _SECONDS_OF_PATIENCE or not (busy or _broke_off(error)):
        raise error
    # Workers that were refused together are not to come back together.
    return random.uniform(0.5, 1) * min(0.1 + waited, _LONGEST_PAUSE)


def _broke_off(error: Exception) -> bool:
    """Whether the server took the connection, and then fell silent or hung up."""
    return "HttpError {" in str(error) and not re.search(r" Connect,$", str(error), re.MULTILINE)


@contextmanager
def reaching(location: str) -> Iterator[None]:
    """Report a failure of S3 itself as the run's problem, never as a subject's.

    The server's own words are left out, since they can quote the request's key and signature.
    """
    try:
        yield
    except InvalidPathError as error:
        # The client refuses a whole listing for one such key, so it cannot be passed over.
        key = re.search(r'^ +path: "(.*)",$', str(error), re.MULTILINE)
        named = f"s3://{urlsplit(location).netloc}/{key[1]}" if key else f"A key below {location}"
        raise InputError(
            f"{named} has two slashes in a row or a control character, so its folder cannot be listed.",
            "Rename or delete that key.",
            "malformed key",
        ) from None
    except (ObjectStoreError, FileNotFoundError) as error:
        found = re.search(r"<Code>(\w+)</Code>|status code: (\d{3}[\w ]*):? *$", str(error), re.MULTILINE)
        code = found and (found[1] or found[2])
        if isinstance(error, FileNotFoundError) and code != "NoSuchBucket":
            if error.errno:
                raise
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), location) from None
        if code:
            remedy = _REMEDIES.get(code, "Put that right, and run again to resume.")
            raise RunError(f"S3 answers {code} for {location}. {remedy}") from None
        if fault := re.search(r"InvalidCertificate\(\s*(\w+)", str(error)):
            raise RunError(
                f"The certificate of the server of {location} is not trusted ({fault[1]}). If a private "
                "authority issued it, set AWS_CA_BUNDLE to that authority's PEM file, on every worker too."
            ) from None
        trouble = "The server keeps falling silent or hanging up. " if _broke_off(error) else ""
        raise Unreachable(
            f"{location} cannot be reached. {trouble}Check the server, AWS_ENDPOINT_URL and AWS_REGION. "
            "Finished work is kept; run again to resume."
        ) from None


def normalise(path: str) -> str:
    """`bucket/key` without empty or dotted parts, which S3 clients refuse."""
    bucket, _, key = path.partition("/")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", bucket) or re.search(r"[\x00-\x1f\x7f]", key):
        # It is not quoted: what stands before an @ would be a secret.
        raise InputError(
            "An S3 address is malformed.",
            "Write s3://bucket/key, and give credentials in the environment.",
            "malformed address",
        )
    return (bucket + posixpath.normpath("/" + key.lstrip("/"))).rstrip("/")
