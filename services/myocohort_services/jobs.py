"""Runs that are sent to a Ray cluster through its Jobs API, and go on there by themselves."""

import os
import re
import secrets
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests
from ray.exceptions import AuthenticationError
from ray.job_submission import JobDetails, JobSubmissionClient

from myocohort.errors import InputError, RunError
from myocohort_services.backends.ray_privacy import ray_variables

_STUDY = "myocohort_study"
_SECONDS_TO_ANSWER = 60
_SECONDS_BETWEEN_LOOKS = 1
# To finish a request to S3, record the interruption and give up the lease. Ray would allow three.
_SECONDS_TO_STOP = 60
_STATES = {
    "PENDING": "waiting",
    "RUNNING": "running",
    "STOPPED": "cancelled",
    "SUCCEEDED": "finished",
    "FAILED": "failed",
}
_SUBJECTS_SET_ASIDE = 3


@dataclass(frozen=True)
class Submission:
    """`exit_status` is that of `myocohort run`, once it has ended by itself; `message`, why it failed."""

    id: str
    study: str
    state: str
    submitted: str
    exit_status: int | None
    message: str | None

    @classmethod
    def of(cls, details: JobDetails) -> "Submission":
        assert details.submission_id
        assert details.metadata
        status = details.driver_exit_code
        # To Ray, any status but zero is a failure.
        state = "finished" if status == _SUBJECTS_SET_ASIDE else _STATES[details.status.value]
        submitted = datetime.fromtimestamp((details.start_time or 0) / 1000, UTC).isoformat(
            timespec="seconds"
        )
        message = details.message if state == "failed" else None
        return cls(details.submission_id, details.metadata[_STUDY], state, submitted, status, message)

    @property
    def ended(self) -> bool:
        return self.state not in ("waiting", "running")


class _Client(JobSubmissionClient):
    """Ray's client, which would wait for ever, follow redirections and prefer a password in ~/.netrc."""

    def _do_request(self, *arguments: Any, **options: Any) -> Any:
        options.update(timeout=(10, _SECONDS_TO_ANSWER), allow_redirects=False, auth=lambda request: request)
        return super()._do_request(*arguments, **options)


class Cluster:
    """The Jobs API at `address`. Only the study's location is sent: no file, and no S3 key."""

    def __init__(self, address: str) -> None:
        if not re.fullmatch(r"(https?://)?[\w.:\[\]-]+(/[\w./~-]*)?", address):
            raise InputError(
                "The address is not that of a Jobs API.",
                "Write it like http://head:8265, and give the token in RAY_AUTH_TOKEN.",
            )
        self._address = (address if "://" in address else f"http://{address}").rstrip("/")
        self._token = _given_token()
        with self._failures():
            try:
                self._client = self._connect()
            except AuthenticationError:
                # Any `ray.init` makes this file, and a cluster that has no token refuses to be sent one.
                saved = Path.home() / ".ray/auth_token"
                if self._token or not saved.exists():
                    raise
                self._token = _token_in(saved)
                self._client = self._connect()

    def _connect(self) -> _Client:
        # Ray would let either of two variables overrule the address. With a header, it reads no token itself.
        with ray_variables({"RAY_API_SERVER_ADDRESS": self._address}):
            return _Client(self._address, headers={"Authorization": self._token and f"Bearer {self._token}"})

    def submit(self, study: str) -> Submission:
        with self._failures():
            job_id = self._client.submit_job(
                entrypoint=shlex.join(["myocohort", "run", "--address", "auto", "--", study]),
                submission_id=f"myocohort-{secrets.token_hex(4)}",
                metadata={_STUDY: study},
                runtime_env={"env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": str(_SECONDS_TO_STOP)}},
            )
        return self.job(job_id)

    def jobs(self) -> list[Submission]:
        """The studies that were sent, oldest first; not the cluster's other work."""
        with self._failures():
            ours = filter(_is_ours, self._client.list_jobs())
        return [
            Submission.of(details) for details in sorted(ours, key=lambda details: details.start_time or 0)
        ]

    def job(self, job_id: str) -> Submission:
        with self._failures(of_a_job=True):
            if job_id.strip(".") and _is_ours(details := self._client.get_job_info(quote(job_id, safe=""))):
                return Submission.of(details)
        raise self._unknown()

    def log(self, job: Submission) -> str:
        with self._failures(of_a_job=True):
            return self._client.get_job_logs(quote(job.id, safe=""))

    def follow(self, job: Submission) -> Iterator[str]:
        """The log, piece by piece, until the job has ended."""
        shown = 0
        while True:
            ended, text = self.job(job.id).ended, self.log(job)
            yield text[shown:]
            shown = max(shown, len(text))
            if ended:
                return
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def cancel(self, job: Submission) -> Submission:
        """The job, once it has ended."""
        with self._failures(of_a_job=True):
            self._client.stop_job(quote(job.id, safe=""))
        deadline = time.monotonic() + _SECONDS_TO_STOP + _SECONDS_TO_ANSWER
        while not (job := self.job(job.id)).ended:
            if time.monotonic() > deadline:
                raise RunError(f"{job.id} has been told to stop, but is still {job.state}.")
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return job

    @contextmanager
    def _failures(self, of_a_job: bool = False) -> Iterator[None]:
        try:
            yield
        except AuthenticationError:
            raise InputError(
                f"{self._address} " + ("refuses this token." if self._token else "asks for a token."),
                "Set RAY_AUTH_TOKEN to the cluster's token, or RAY_AUTH_TOKEN_PATH to a file that holds it.",
            ) from None
        except (ConnectionError, requests.RequestException, KeyError) as error:
            raise RunError(
                f"No Jobs API answers at {self._address} ({type(error.__context__ or error).__name__}). It "
                "is on the Ray head's dashboard port, usually 8265."
            ) from None
        except RuntimeError as error:
            if of_a_job and f"status code {HTTPStatus.NOT_FOUND}" in str(error):
                raise self._unknown() from None
            last_line = str(error).strip(".\n").rpartition("\n")[2][:300]
            raise RunError(f"{self._address} answers with an error: {last_line}") from None

    def _unknown(self) -> InputError:
        return InputError(f"{self._address} has no such job.", "`myocohort jobs` lists them.")


def _is_ours(details: JobDetails) -> bool:
    return bool(details.submission_id) and _STUDY in (details.metadata or {})


def _given_token() -> str:
    token, file = os.environ.get("RAY_AUTH_TOKEN", ""), os.environ.get("RAY_AUTH_TOKEN_PATH")
    return _token_in(Path(file)) if file and not token else _checked(token)


def _token_in(file: Path) -> str:
    try:
        return _checked(file.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise InputError(
            f"The token in {file} cannot be read: {error.strerror}.", "Check the path."
        ) from None


def _checked(token: str) -> str:
    if not re.fullmatch(r"[!-~]*", token.strip()):
        raise InputError("The token holds a space, or a character that is not ASCII.", "Copy it again.")
    return token.strip()
