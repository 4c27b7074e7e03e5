"""From a left ventricle's meshes to its variables of the group `motion`, for `lv_motion` and for a study.

A study stores the prepared surfaces, and looks for mirror images among them before it fits any.
"""

from dataclasses import dataclass
from typing import Self

from myocohort.analyses.lv.settings import MotionSettings
from myocohort.analyses.lv.variables import PER_SUBJECT
from myocohort.arrays import Arrays
from myocohort.geometry.cycle import Stated
from myocohort.motion.meshes.ventricle import Septum, Tracked, fit_ventricle, prepare


@dataclass(frozen=True)
class LeftRoute:
    """A study resumes it from the `prepared` surfaces that it has stored."""

    prepared: Arrays

    @classmethod
    def of(cls, endocardium: Tracked, epicardium: Tracked | None, septum: Septum, stated: Stated) -> Self:
        return cls(prepare(endocardium, epicardium, septum, stated))

    def variables(self, settings: MotionSettings) -> Arrays:
        """What the surfaces show by themselves, and what the model that is fitted to them does."""
        shown = {each.name: self.prepared[each.name] for each in PER_SUBJECT if each.name in self.prepared}
        fitted = fit_ventricle(self.prepared, settings.alpha, settings.beta)
        return {**shown, **fitted, "stratum": self.prepared["route"]}
