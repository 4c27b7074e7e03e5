"""Small studies, and how far a run of one has come."""

import subprocess
from pathlib import Path

from myocohort import location
from myocohort.store.layout import FILES
from tests import quick
from tests.cluster.servers import S3_ENVIRONMENT

QUICK = """
[uncertainty]
draws = 8
default_comparisons = false
comparisons = {heat = ["longitudinal", "longitudinal/heat"]}
"""
QUICK_AGE = f"{quick.AGE}{quick.FEW_FOLDS}by_group = false\ncomparisons = false\n"


def study_in(folder, table, more=""):
    """A study file for the table, whose store is `results.zarr` beside it."""
    study = f"{folder}/study.toml"
    location.write_bytes(study, f'subjects = "{table}"\n{QUICK}{more}'.encode())
    return study


def store_of(study):
    return f"{location.parent(study)}/results.zarr"


def results(study, stage="rv_prepare"):
    """The objects that a stage has stored so far."""
    entries = location.list_folder(f"{store_of(study)}/{FILES}/objects/{stage}")
    return [entry.location for entry in entries if entry.name.endswith(".npz")]


def upload(folder, prefix):
    for path in Path(folder).rglob("*"):
        if path.is_file():
            location.write_bytes(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())


def put_malformed_key(folder):
    """What macOS puts in a folder with an icon. Our own client would not send it."""
    keys = ":".join(S3_ENVIRONMENT[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
    address = f"{folder}/Icon%0D".replace("s3:/", S3_ENVIRONMENT["AWS_ENDPOINT_URL"])
    signed = [
        "--aws-sigv4",
        "aws:amz:us-east-1:s3",
        "-u",
        keys,
        "-H",
        "x-amz-content-sha256: UNSIGNED-PAYLOAD",
    ]
    subprocess.run(["curl", "--fail", "--silent", *signed, "-X", "PUT", "-d", "x", address], check=True)
