"""Volume and global strain through the cycle. A strain's curve has the name of its end-systolic measure."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.arrays import FloatArray
from myocohort.measures.registry import MEASURES


@dataclass(frozen=True)
class GlobalCurve:
    """`cycles` has, by row, the frames from end-diastole on of each subject who has a whole cycle."""

    name: str
    label: str
    unit: str
    cycles: dict[int, FloatArray]


def curves_of(side: str, hearts: xr.Dataset) -> Iterator[GlobalCurve]:
    """Those that anyone has, of the store's group `rv` or `motion`."""
    declared = {f"{side}_volume": (f"{side.upper()} volume", "ml", hearts["volume"])} | {
        name: (each.label, each.unit, each.curve(hearts))
        for name, each in MEASURES.items()
        if each.curve and each.ventricle == side
    }
    whole = hearts["volume_by_phase"].notnull().all("phase") if side == "rv" else ~hearts["partial_cycle"]
    frames, starts = hearts["frames"].values, hearts["ed_frame"].values
    for name, (label, unit, curve) in declared.items():
        values = curve.isel(definition=0, missing_dims="ignore").transpose("subject", "frame").values
        rows = np.flatnonzero(whole.values & np.isfinite(values[:, 0])).tolist()
        cycles = {row: np.roll(values[row, : int(frames[row])], -int(starts[row])) for row in rows}
        if cycles:
            yield GlobalCurve(name, label, unit, cycles)
