"""Facts of the released versions that their stores and shares do not state."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from myocohort.arrays import Json
from myocohort.inputs.share.manifest import Manifest

SHARE_VERSION = 1


def default_settings(release: str) -> dict[str, Json]:
    """A run's record lists every setting, without saying which of them the study file stated."""
    return _facts()[f"defaults of {release}"]


def shared_variables(manifest: Manifest, part: str) -> list[str] | None:
    """Those that a share of 0.3.0 holds. None for a share of the current format."""
    return _facts()["variables of a share"][part] if manifest.version == SHARE_VERSION else None


@cache
def _facts() -> Any:
    return json.loads(files(__package__).joinpath("released.json").read_bytes())
