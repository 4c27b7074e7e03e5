"""Everything that is found for one group, as two rounds of tasks."""

from collections.abc import Callable, Iterable

import numpy as np

from myocohort.analyses.age.task_queue import TaskQueue, Value
from myocohort.arrays import BoolArray, Values
from myocohort.regression import draws
from myocohort.regression.analysis import final_model, other_methods, permutation_test, trajectory, validation
from myocohort.regression.analysis.cohort import Cohort, task_memory
from myocohort.regression.analysis.validation import HeldOut, rms
from myocohort.regression.recipe import FEWEST_SUBJECTS, SIGNIFICANT, Recipe
from myocohort.statistics.confounding import variance_by_site

_BATCHES_PER_TASK = 4
_SCREENED_PER_TASK = 256
_ROUNDING = 1e-4


class GroupAnalysis:
    """Making one queues the first round. The second needs its final model, and its screened permutations.

    `tensor` is the engine's handle on the cohort's motion.
    """

    def __init__(self, queue: TaskQueue, tensor: object, cohort: Cohort, recipe: Recipe) -> None:
        self._queue, self._tensor, self._memory = queue, tensor, task_memory(cohort, recipe)
        self.cohort, self.recipe = cohort, recipe
        self._inner = inner = validation.inner_folds(cohort, recipe, cohort.everyone)
        self._methods = other_methods.methods(cohort, recipe) if recipe.comparisons else []
        # The long tasks come first, so that the workers end together.
        self._final = self._add(final_model.final_model)
        self._restarts = self._add(final_model.restarted, self._parts(recipe.restarts))
        self._by_method = self._add(other_methods.held_out_errors, self._methods, inner)
        screened = draws.batches(range(1 + recipe.permutations), _SCREENED_PER_TASK)
        self._screened = self._add(permutation_test.permuted_squares, inner, screened, [True])
        self._true_order = self._add(permutation_test.permuted_squares, inner, [[0]])
        self._outer = self._add(validation.hold_out, validation.outer_folds(cohort, recipe))
        self._sites_out = self._add(validation.hold_out, _sites_to_leave_out(cohort))
        self._canonical = self._add(other_methods.canonical_correlations) if recipe.comparisons else []
        self._line = self._add(trajectory.line)
        self._line_sums = self._add(trajectory.bootstrapped_line, self._parts(recipe.bootstraps))

    def queue_second_round(self) -> None:
        self._ratios = permutation_test.error_ratios(self._screened, 1 + self.recipe.permutations)
        (true,) = permutation_test.error_ratios(self._true_order, 1)
        self._undecided, self._ratios[0] = permutation_test.undecided(self._ratios, true), true
        numbers = [self._undecided[part].tolist() for part in self._parts(len(self._undecided))]
        self._decided = self._add(permutation_test.permuted_squares, self._inner, numbers)
        parts, reference = self._parts(self.recipe.bootstraps), self._final[0][1]
        self._weights = self._add(final_model.bootstrapped_weights, parts, [reference])

    def results(self) -> Values:
        """After the second round."""
        cohort, recipe, sums = self.cohort, self.recipe, np.sum(self._line_sums, axis=0)
        found = {**self._final[0][0], **self._line[0], **trajectory.line_errors(sums, cohort, recipe)}
        found |= {**_description(cohort), **self._verdict()}
        # Copies of one motion still differ in their last digits, which can follow their size.
        change = np.abs(found["slope"]).reshape(len(cohort.responses.T), -1).max(axis=1)
        moves = change * np.ptp(cohort.responses, axis=0) > _ROUNDING
        found["beats_baseline"] = np.logical_and(found["beats_baseline"], moves)
        for name in self._weights[0]:
            resampled = np.concatenate([part[name] for part in self._weights])
            found[f"{name}_interval"] = draws.percentile_interval(resampled)
        if recipe.restarts:
            found["restart_explained"] = np.concatenate(self._restarts).T
        if cohort.sites.any():
            found |= _by_site(cohort, validation.gather(cohort, recipe, self._sites_out))
        if recipe.comparisons:
            errors = np.split(np.concatenate(self._by_method, axis=1), len(self._methods), axis=1)
            found["method"], found["method_error"] = self._methods, rms(np.array(errors))
            found["method_parameters"] = other_methods.parameter_counts(sums.shape[2:], cohort, recipe)
            found["canonical_correlation"] = self._canonical[0]
        return found

    def _add(self, function: Callable[..., Value], *choices: Iterable[object]) -> list[Value]:
        given = (self._tensor, self.cohort, self.recipe)
        return self._queue.add(function, given, *choices, memory=self._memory)

    def _parts(self, count: int) -> list[range]:
        return draws.batches(range(count), _BATCHES_PER_TASK * self.recipe.batch)

    def _verdict(self) -> Values:
        held_out = validation.gather(self.cohort, self.recipe, self._outer)
        ratios = self._ratios
        if self._decided:
            ratios[self._undecided] = permutation_test.error_ratios(self._decided, len(self._undecided))
        errors, p_value = held_out.errors(self.cohort), permutation_test.p_value(ratios)
        return {
            **errors,
            "folds": len(self._outer),
            "predicted": held_out.predicted,
            "baseline": held_out.baseline,
            "fold_components": held_out.chosen,
            "error_ratio": ratios[0],
            "permuted_error_ratio": ratios[1:].T,
            "p_value": p_value,
            "beats_baseline": (errors["error"] < errors["baseline_error"]) & (p_value <= SIGNIFICANT),
        }


def _sites_to_leave_out(cohort: Cohort) -> BoolArray:
    members = np.arange(cohort.sites.max() + 1)[:, None] == cohort.sites
    return members[len(cohort) - members.sum(axis=1) >= FEWEST_SUBJECTS]


def _description(cohort: Cohort) -> Values:
    values = cohort.responses
    return {
        "subjects": len(cohort),
        "assumed_shortening": cohort.cines[1].sum() if cohort.cines else 0,
        "observed": values,
        "response_mean": values.mean(axis=0),
        "response_sd": values.std(axis=0, ddof=1),
        "response_range": np.stack([values.min(axis=0), values.max(axis=0)], axis=1),
        "site_subjects": np.bincount(cohort.sites),
        "site_mean": cohort.adjustment(cohort.everyone).site_means(values[None])[0],
    }


def _by_site(cohort: Cohort, held_out: HeldOut) -> Values:
    """How far site alone accounts for the responses, and the errors with each site left out."""
    members = [cohort.sites == site for site in np.unique(cohort.sites)]
    share, p_value = np.transpose([variance_by_site(each, cohort.sites) for each in cohort.responses.T])
    return {
        "site_share": share,
        "site_p_value": p_value,
        "site_confounded": p_value <= SIGNIFICANT,
        "predicted_site_out": held_out.predicted,
        "site_out_error": [rms((held_out.predicted - cohort.responses)[rows]) for rows in members],
        "site_out_baseline_error": [rms((held_out.baseline - cohort.responses)[rows]) for rows in members],
    }
