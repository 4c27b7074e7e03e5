"""What a run says about the groups."""

import xarray as xr

from myocohort.store.groups import open_group


def headline(store: str) -> dict[str, str]:
    group = open_group(store, "groups", chunks=None)
    wanted = [
        name for name in group if str(name).endswith(("finding", "definitions", "direct_sd", "verdict"))
    ]
    group = group[wanted].load()
    figures = {}
    for name in group["contrast"].values:
        one, title = group.sel(contrast=name), f"{name} against {group.attrs['reference']}"
        for source, label, describe in (
            ("strain", "RV strain", _strain),
            ("uncertainty", "uncertainty", _uncertainty),
            ("motion", "LV strain", _motion),
        ):
            if f"{source}_verdict" in one:
                verdicts = one[f"{source}_verdict"].values.tolist()
                figures[f"{title}, {label}"] = describe(one) if "tested" in verdicts else verdicts[0]
    return figures


def _strain(one: xr.Dataset) -> str:
    robust = _places(*(one[f"strain_{level}_under_all_definitions"] for level in ("region", "point")))
    fragile = _places(
        *(
            _anywhere(one[f"strain_{level}_finding"])
            & ~_anywhere(one[f"strain_{level}_under_all_definitions"])
            for level in ("region", "point")
        )
    )
    parts = [f"differs {robust} under every definition"] if robust else []
    parts += [f"differs {fragile} under some definitions only"] if fragile else []
    return "; ".join(parts) or "no difference found"


def _uncertainty(one: xr.Dataset) -> str:
    levels = ("region", "point")
    if direct := _places(*(one[f"direct_sd_{level}_finding"] for level in levels)):
        return f"the direct SD between strain maps differs {direct}"
    if alone := _places(*(one[f"uncertainty_{level}_finding"] for level in levels)):
        return (
            f"differs {alone}, but the direct SD does not. It follows the groups' strain and its spread, "
            "and does not show that either is measured less reliably"
        )
    return "no difference found"


def _motion(one: xr.Dataset) -> str:
    segments = one["segment"].values[_anywhere(one["motion_segment_finding"]).values]
    return (
        f"differs in AHA segments {', '.join(map(str, segments))}" if len(segments) else "no difference found"
    )


def _anywhere(findings: xr.DataArray) -> xr.DataArray:
    """Along the last dimension: whether any map has a finding there."""
    return findings.any(findings.dims[:-1])


def _places(by_region: xr.DataArray, by_point: xr.DataArray) -> str:
    regions, points = by_region["region"].values[_anywhere(by_region).values], int(_anywhere(by_point).sum())
    parts = [f"in {', '.join(regions)}"] if len(regions) else []
    parts += [f"at {points} of {by_point.sizes['point']} points"] if points else []
    return " and ".join(parts)
