"""The figures of the uncertainty that a run ends with."""

import numpy as np

from myocohort.store.groups import open_group

_NOTABLE_FLOOR = 0.25


def headline(store: str) -> dict[str, str]:
    group = open_group(store, "uncertainty", chunks=None)
    if "floor_share" not in group:
        return {}
    means = (
        group[f"mean_regional_{name}"].sel(region="global").values for name in ("uncertainty", "direct_sd")
    )
    shares = group["floor_share"].values
    figures = {
        f"Uncertainty, {name}": f"{100 * uncertainty:.2f} % strain; direct SD {100 * direct:.2f} %"
        for name, uncertainty, direct in zip(group["comparison"].values, *means, strict=True)
        if np.isfinite(uncertainty)
    }
    if np.any(shares > _NOTABLE_FLOOR):
        figures["Uncertainty, caution"] = (
            f"With these {group['in_model'].values.sum()} subjects and settings, identical strain maps would "
            f"show up to {100 * np.nanmax(shares):.0f} % as much uncertainty. Rely on the direct SD."
        )
    return figures
