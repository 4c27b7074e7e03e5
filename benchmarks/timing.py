"""Timing a baseline beside ours."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    """Ours against a baseline. The target is `at_least` times faster, or `within` times as long."""

    work: str
    baseline: str
    baseline_seconds: float
    our_seconds: float
    peak_bytes: int
    at_least: float | None = None
    within: float | None = None

    @property
    def value(self) -> float:
        return (
            self.our_seconds / self.baseline_seconds
            if self.within
            else self.baseline_seconds / self.our_seconds
        )

    @property
    def met(self) -> bool:
        return self.value <= self.within if self.within else self.value >= (self.at_least or 0)

    def __str__(self) -> str:
        kind, target = ("as long", self.within) if self.within else ("faster", self.at_least)
        verdict = f"target {target:g}x {'met' if self.met else 'MISSED'}" if target else "no target"
        peak = f", {self.peak_bytes / 2**20:.0f} MiB at the peak" if self.peak_bytes else ""
        return (
            f"{self.work}\n    {self.baseline}: {self.baseline_seconds:.4g} s; "
            f"ours: {self.our_seconds:.4g} s{peak}; "
            f"{self.value:.3g}x {kind} ({verdict})"
        )


@dataclass(frozen=True)
class Memory:
    """A peak of memory against its limit."""

    work: str
    peak_bytes: int
    under_gib: float

    @property
    def met(self) -> bool:
        return self.peak_bytes < self.under_gib * 2**30

    def __str__(self) -> str:
        verdict = f"target under {self.under_gib:g} GiB {'met' if self.met else 'MISSED'}"
        return f"{self.work}\n    {self.peak_bytes / 2**30:.2f} GiB at the peak ({verdict})"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least processor time of several calls, which other programs disturb less than they do the clock."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def peak_bytes(work: Callable[[], object]) -> int:
    """The most that Python and numpy held during one call, beyond what they held before it."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
