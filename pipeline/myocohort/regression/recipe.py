"""How a model of motion against age is fitted and judged."""

from dataclasses import asdict, dataclass
from typing import Literal

FEWEST_SUBJECTS = 8
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Recipe:
    """The settings of `[age]` that the mathematics reads, and the study's seed."""

    variant: str
    scale: bool
    harmonise: bool
    components: Literal["cross-validation", "variance"] | int
    most_components: int
    folds: int | None
    inner_folds: int
    permutations: int
    bootstraps: int
    restarts: int
    comparisons: bool
    batch: int
    seed: int

    def __fingerprint__(self) -> object:
        """The size of a batch changes no result."""
        return asdict(self) | {"batch": 0}
