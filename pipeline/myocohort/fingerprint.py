"""Short names that change whenever what they name changes."""

import dataclasses
import json

import numpy as np
import xxhash


def content_digest(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def fingerprint(*parts: object) -> str:
    """A digest of any nesting of JSON values, arrays, dataclasses and settings.

    A value whose meaning is less than its fields, such as a file that may be moved, stands for what its
    method `__fingerprint__` gives.
    """
    return content_digest(json.dumps(parts, sort_keys=True, default=_plain).encode())


def _plain(value: object) -> object:
    if hasattr(value, "__fingerprint__"):
        return value.__fingerprint__()
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OUT":
            return value.tolist()
        return [value.dtype.str, value.shape, content_digest(value.tobytes())]
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"cannot fingerprint a {type(value).__name__}")
