"""The choices that make one simulated cohort differ from another."""

import math
from dataclasses import dataclass

from myocohort.errors import InputError
from myocohort.inputs.images.limits import MOST_FRAMES

_RANGES = {
    "subjects": (1, 1_000_000),
    "sites": (1, 1000),
    "seed": (0, math.inf),
    "frames": (2, 500),
    "contraction": (0, 1.3),
    "age_effect": (-2, 2),
    "group_effect": (0, 2),
    "lv_group_effect": (0, 2),
    "patient_overload": (0, 1),
    "patient_spread": (0, 2.5),
    "site_bias": (0, 2),
    "site_age_gap": (0, 40),
    "group_age_gap": (0, 40),
    "group_imbalance": (0, 1),
    "noise_mm": (0, 1),
    "repeats": (0, math.inf),
    "follow_up": (0, math.inf),
}


@dataclass(frozen=True, kw_only=True)
class Design:
    """The demo is the defaults with a second vendor, an outcome and a follow-up.

    An effect of 1 is as in the demo, and 0 is none.
    """

    subjects: int = 100
    sites: int = 3
    seed: int = 0

    rv: bool = True
    lv: bool = True
    epicardium: bool = True
    cine: bool = False
    """The left ventricle is recorded as cine MRI with labels at end-diastole, instead of meshes."""
    frames: int | None = None
    """To a cycle, for everyone. None: 18 to 32, by site and heart rate."""
    coarse: bool = False
    """Meshes with a third of the points."""
    second_vendor: bool = False
    """The last site exports the right ventricle on another mesh, with fewer points."""
    noise_mm: float = 0.15
    """SD of the tracking error in each coordinate, smooth over the surface and new in each frame."""

    contraction: float = 1.0
    age_effect: float = 1.0
    """The left ventricle's `AGE_SEGMENTS` contract less with age."""
    group_effect: float = 1.0
    """In patients a patch of the right ventricle's lateral wall contracts less."""
    lv_group_effect: float = 0.0
    """In patients the left ventricle's `GROUP_SEGMENTS` contract less."""
    patient_overload: float = 0.0
    """At 1, patients have an enlarged right ventricle and a flat septum."""
    patient_spread: float = 1.0
    """How much more patients differ from each other than controls do."""

    site_bias: float = 1.0
    """Each site's scanner errs in its own way. At 0, sites are also alike in noise and frame rate."""
    site_age_gap: float = 0.0
    """Years by which the last site's subjects are older than the first's."""
    group_age_gap: float = 0.0
    """Years by which patients are older than controls."""
    group_imbalance: float = 0.0
    """The last site's share of patients less the first's: at 0.6 they have 80 % and 20 %."""

    vendor_volumes: bool = False
    """The table also has volumes and ejection fractions, as a scanner's own software would give them."""
    repeats: int = 0
    """So many subjects, the first, are read a second time. These rows come on top of `subjects`."""
    follow_up: int = 0
    """So many, the first, come back after three years, when the patients' right ventricles have weakened."""
    outcome: bool = False
    """The table says who died and when. The risk rises with age and with a weak right ventricle."""

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                allowed = f"{least} or more" if most == math.inf else f"{least} to {most:,}"
                raise InputError(f"Cannot simulate with {name} = {value}.", f"Choose {allowed}.")
        if not (self.rv or self.lv):
            raise InputError("There is nothing to simulate.", "Keep at least one ventricle.")
        if self.cine and not self.lv:
            raise InputError("A cine is of the left ventricle.", "Keep that ventricle, or ask for no cine.")
        if self.cine and (self.frames or 0) > MOST_FRAMES:
            raise InputError(
                f"Cannot simulate a cine of {self.frames} frames.", f"Choose up to {MOST_FRAMES}."
            )
        if self.second_vendor and self.sites < 2:
            raise InputError("The second vendor is that of the last site.", "Ask for two sites or more.")
        if self.repeats > self.subjects:
            raise InputError(f"Cannot repeat {self.repeats} of {self.subjects} subjects.", "Ask for fewer.")
        if self.follow_up > self.subjects:
            raise InputError(f"Cannot follow {self.follow_up} of {self.subjects} subjects.", "Ask for fewer.")
        if self.site_age_gap + self.group_age_gap > 50:
            raise InputError("Ages run from 20 to 80.", "Keep the two age gaps to 50 years together.")

    @property
    def surfaces(self) -> tuple[str, ...]:
        """Those that are recorded, as meshes or in the cine."""
        wanted = {"rv": self.rv, "lv_endo": self.lv, "lv_epi": self.lv and self.epicardium}
        return tuple(name for name, present in wanted.items() if present)
