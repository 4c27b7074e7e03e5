"""Measuring other subjects as a finished study measured its own."""

from collections.abc import Sequence

import numpy as np

from myocohort.analyses.rv import mapping, template
from myocohort.analyses.rv.mapped import shared_meshes
from myocohort.analyses.rv.stored_template import read_template
from myocohort.stages.declaring import with_arguments
from myocohort.stages.stage import Stage


def with_template_of(store: str, stages: Sequence[Stage]) -> list[Stage]:
    """The same stages, but with that store's template, and its mapping of each mesh that people share."""
    if np.isnan((given := read_template(store)).shape).any():
        # A pool of small sites has no shape to map to.
        return list(stages)
    changed: list[Stage] = [
        with_arguments(template.rv_template, given=given),
        with_arguments(mapping.rv_mapping, known=shared_meshes(store)),
    ]
    by_name = {each.name: each for each in changed}
    return [by_name.get(each.name, each) for each in stages]
