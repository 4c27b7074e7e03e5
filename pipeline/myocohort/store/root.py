"""The root of a store: recognising one, creating one, and its index for readers."""

import warnings
from pathlib import Path

from myocohort import location
from myocohort.errors import InputError
from myocohort.store.layout import BOOKKEEPING, FILES, FORMAT_VERSION, read_json, write_json, zarr_store


def exists(store: str) -> bool:
    """Whether a store is there. Anything else at that place, or a store of a newer format, is refused."""
    try:
        attributes = (read_json(f"{store}/zarr.json") or {}).get("attributes", {})
    except AttributeError:
        attributes = {}
    if attributes.get("written_by") == "myocohort":
        if attributes["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{store} has format {attributes['format_version']}, and this version of myocohort reads up "
                f"to format {FORMAT_VERSION}.",
                "Upgrade myocohort, or name another store in the study file.",
                "newer store",
            )
        return True
    # A run killed while it wrote the very first file leaves only that file's unfinished copy.
    held = [entry for entry in location.list_folder(store) if not entry.name.startswith("zarr.json.")]
    # Credentials for S3 often reach no further than the store's own prefix.
    beside = [] if location.is_remote(store) else location.list_folder(location.parent(store))
    if held or any(entry.location == store and not entry.is_folder for entry in beside):
        raise InputError(
            f"{store} holds something that is not a myocohort store, and is left as it is.",
            "Name the store itself, such as results.zarr, or another place as `store` in the study file.",
            "not a store",
        )
    return False


def format_of(store: str) -> int:
    """Of a store that `exists`."""
    return read_json(f"{store}/zarr.json")["attributes"]["format_version"]


def create(store: str) -> None:
    """Make an empty store, unless one is there."""
    import zarr

    if not exists(store):
        drop_index(store)
    if read_json(f"{store}/{FILES}/zarr.json") is None:
        write_json(f"{store}/{BOOKKEEPING}/zarr.json", {"zarr_format": 3, "node_type": "group"})
        array = zarr.create_array({}, shape=(0,), dtype="int8", dimension_names=["file"])
        array.attrs.update(units="1", long_name="Holds the per-subject results and the records of runs")
        write_json(f"{store}/{FILES}/zarr.json", array.metadata.to_dict())


def sweep(store: str) -> None:
    """Remove the unfinished copies of records that a killed run left. On S3 there are none."""
    if not location.is_remote(store):
        for folder in (".", "*", FILES, f"{FILES}/*"):
            for path in Path(store).glob(f"{folder}/*.partial"):
                path.unlink(missing_ok=True)


def drop_index(store: str) -> None:
    """Write the root without zarr's consolidated metadata, which would outlive the groups it describes."""
    attributes = {"written_by": "myocohort", "format_version": FORMAT_VERSION}
    write_json(f"{store}/zarr.json", {"zarr_format": 3, "node_type": "group", "attributes": attributes})


def write_index(store: str) -> None:
    """Consolidate the metadata, unless that is done, so that xarray opens the store in one request."""
    import zarr

    if read_json(f"{store}/zarr.json").get("consolidated_metadata"):
        return
    with warnings.catch_warnings(), location.reaching(store):
        warnings.filterwarnings("ignore", "Consolidated metadata is currently not part")
        zarr.consolidate_metadata(zarr_store(store))
