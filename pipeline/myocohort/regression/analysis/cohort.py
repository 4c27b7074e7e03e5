"""Who is modelled, how, and the tensor as one set of training subjects would prepare it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.motion.model import AFFINE_NAMES
from myocohort.motion.segments import REGIONS
from myocohort.motion.size import SIZES
from myocohort.motion.timing import TIMES, align
from myocohort.regression.adjustment import NEGLIGIBLE, Adjustment
from myocohort.regression.analysis.cine_correction import CineCorrection
from myocohort.regression.batched import Predictors
from myocohort.regression.recipe import FEWEST_SUBJECTS, Recipe
from myocohort.regression.variants import TERMS, stack

MOTION_SHAPE = (len(AFFINE_NAMES), REGIONS, TIMES)
_LEAST_FREEDOM = 3
_FEATURES = math.prod(MOTION_SHAPE)


@dataclass(frozen=True)
class Cohort:
    """What is known of a model's subjects besides their motion.

    `responses` is (subject, m) and `covariates` (subject, k). `sites` are numbers from zero, as are the
    `strata` within which subjects are shuffled and drawn. `peaks` are the phases of peak contraction, or
    None for a tensor that needs no alignment; `other_peaks` are those of the study's other subjects.
    `cines` is None unless some motion was tracked in images. It then has each subject's sizes, NaN for
    meshes, and whether their motion along the axis was assumed.
    """

    responses: FloatArray
    sites: IntArray
    strata: IntArray
    covariates: FloatArray
    peaks: FloatArray | None = None
    other_peaks: FloatArray = field(default_factory=lambda: np.empty(0))
    cines: tuple[FloatArray, BoolArray] | None = None

    def __len__(self) -> int:
        return len(self.responses)

    @property
    def everyone(self) -> BoolArray:
        return np.ones(len(self), dtype=bool)

    def adjustment(self, training: BoolArray) -> Adjustment:
        """The model without motion, for each row of `training`, or for the one."""
        return Adjustment(np.atleast_2d(training).astype(float), self.sites, self.covariates)

    def model_sites(self, recipe: Recipe) -> IntArray:
        """The sites as the model is told them."""
        return self.sites if recipe.harmonise else np.zeros_like(self.sites)

    def aligned(self, tensor: FloatArray, training: BoolArray) -> FloatArray:
        """Everyone's motion, with the peak phase and the correction of those who are not held out."""
        timed = self._timed(tensor, training)
        return self._correction(timed, training).apply(timed, *self.cines) if self.cines else timed

    def correction(self, tensor: FloatArray) -> CineCorrection:
        """That of all the subjects."""
        return self._correction(self._timed(tensor, self.everyone), self.everyone)

    def _correction(self, timed: FloatArray, training: BoolArray) -> CineCorrection:
        sizes, assumed = self.cines or (np.full((len(self), len(SIZES)), np.nan), ~self.everyone)
        return CineCorrection.learn(timed[training], sizes[training], assumed[training], self.sites[training])

    def _timed(self, tensor: FloatArray, training: BoolArray) -> FloatArray:
        if self.peaks is None:
            return tensor
        return align(
            tensor, self.peaks, float(np.concatenate([self.peaks[training], self.other_peaks]).mean())
        )

    def predictors(self, aligned: FloatArray, recipe: Recipe, *, single: bool = False) -> Predictors:
        return Predictors(
            stack(aligned, recipe.variant),
            scale=recipe.scale,
            unfold=recipe.variant == "unfolded",
            single=single,
            sites=self.model_sites(recipe),
            covariates=self.covariates,
        )

    def largest_model(self, recipe: Recipe) -> int:
        """How many components are fitted: no more than the smallest training set can determine."""
        freedom = int(self.adjustment(self.everyone).freedom()[0])
        if isinstance(recipe.components, int):
            return min(recipe.components, freedom - 1)
        return max(1, min(recipe.most_components, freedom - 1 - math.ceil(len(self) / recipe.inner_folds)))

    def obstacle(self, response_names: Sequence[str]) -> str | None:
        """Why these subjects cannot be modelled, if they cannot."""
        if len(self) < FEWEST_SUBJECTS:
            return f"a model needs {FEWEST_SUBJECTS} subjects, and there are {len(self)}"
        adjustment = self.adjustment(self.everyone)
        if adjustment.freedom()[0] < _LEAST_FREEDOM:
            return f"{len(self)} subjects are too few for so many sites and covariates"
        left = (adjustment.residuals(self.responses[None])[0] ** 2).sum(axis=0)
        for name, rest, total in zip(response_names, left, (self.responses**2).sum(axis=0), strict=True):
            if rest <= NEGLIGIBLE**1.5 * total:
                return f"{name} does not vary, other than with site and covariates"
        return None


def resample_bytes(cohort: Cohort, recipe: Recipe) -> int:
    """What each resample of a batch holds."""
    stacked, sites = _FEATURES * len(TERMS[recipe.variant]), int(cohort.sites.max()) + 1
    responses, covariates = cohort.responses.shape[1], cohort.covariates.shape[1]
    by_feature = sites * (2 * responses + covariates + 6) + 6 * responses + 6
    by_subject = 3 * cohort.largest_model(recipe) * (responses + 1) + 8 * (responses + covariates)
    return 8 * (stacked * by_feature + len(cohort) * by_subject)


def task_memory(cohort: Cohort, recipe: Recipe) -> int:
    """The bytes that any one call needs at its peak, with the tensor."""
    each = _FEATURES * (2 + 4 * len(TERMS[recipe.variant])) + 2 * (int(cohort.sites.max()) + 1)
    return 8 * len(cohort) * each + recipe.batch * resample_bytes(cohort, recipe) + 2**28
