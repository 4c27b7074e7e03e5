"""How motion was computed, in sentences for a manuscript."""

from collections.abc import Callable, Iterator

import numpy as np

from myocohort.analyses.lv.settings import MotionSettings
from myocohort.outputs import words
from myocohort.outputs.references import (
    CERQUEIRA,
    MCLEOD,
)
from myocohort.outputs.results import Results


def methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    motion, used = results["motion"], results.settings_of(MotionSettings)
    routes = set(motion("route")[motion("in_mean")].tolist())
    yield (
        f"Left-ventricular motion was described by a polyaffine model {cite(MCLEOD)} over the 17 AHA "
        f"segments {cite(CERQUEIRA)}, which gave each segment's strain along the wall."
    )
    if meshes := [words.ROUTES[route] for route in ("wall", "endocardium") if route in routes]:
        wall = f"; weight of the wall's incompressibility {used.alpha:g}" * ("wall" in routes)
        yield (
            f"It was fitted to tracked {words.listed(meshes)} (weight of smoothness between segments "
            f"{used.beta:g}{wall})."
        )
    if len(strata := np.unique(motion("stratum")[motion("in_mean")])) > 1:
        yield (
            f"Each route of measurement ({'; '.join(strata)}) was described apart, and treated in the models "
            "as a site of its own."
        )
    elif len(routes) > 1:
        yield "Each of these routes of measurement was described apart."
