"""Which uncertainties may be shown. The floor is what identical descriptors would give."""

import xarray as xr

LARGEST_FLOOR_SHARE = 0.5


def above_floor(group: xr.Dataset) -> list[str]:
    """The comparisons of a stored group whose manifold uncertainty may be shown or tested.

    The others could not be computed, or are more than half floor and so say little about how the maps
    disagree. They stay in the store, and their direct SD is valid.
    """
    if "floor_share" not in group:
        return []
    return group["comparison"].values[group["floor_share"].values <= LARGEST_FLOOR_SHARE].tolist()
