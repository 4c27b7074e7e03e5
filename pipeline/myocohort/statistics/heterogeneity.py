"""Whether an effect differs between sites."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from myocohort.arrays import FloatArray


def heterogeneity_p(estimates: FloatArray, errors: FloatArray, freedom: FloatArray) -> float:
    """Cochran's Q, referred to Welch's (1951) F distribution, which allows for errors from few subjects.

    All are (site), with NaN for a site that has no estimate. With infinite `freedom`, Q is chi-squared.
    The degrees of freedom are halved, which is what is left of them if one of two groups has all the spread.
    """
    known = errors > 0
    if (count := int(known.sum())) < 2:
        return np.nan
    estimates, weights = estimates[known], errors[known] ** -2
    shares = weights / weights.sum()
    q = weights @ (estimates - shares @ estimates) ** 2
    if not (doubt := ((1 - shares) ** 2 / (freedom[known] / 2)).sum() / (count**2 - 1)):
        return float(chdtrc(count - 1, q))
    return float(fdtrc(count - 1, 1 / (3 * doubt), q / (count - 1) / (1 + 2 * (count - 2) * doubt)))
