"""How well readings of the same subjects agree."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from myocohort.arrays import FloatArray


@dataclass(frozen=True)
class AgreementLimits:
    """Bland and Altman (Lancet, 1986): the mean difference, its SD, and the 95 % limits of agreement."""

    bias: float
    sd: float
    lower: float
    upper: float


def limits_of_agreement(differences: FloatArray) -> AgreementLimits:
    """From two differences or more. The limits are bias -+ 1.96 SD."""
    bias, sd = differences.mean(), differences.std(ddof=1)
    return AgreementLimits(bias, sd, bias - 1.96 * sd, bias + 1.96 * sd)


def intraclass_correlation(readings: FloatArray) -> tuple[float, float, float]:
    """ICC(2,1) of Shrout and Fleiss (1979) for (subject, reading), and its 95 % interval.

    It is the absolute agreement of single readings, so a constant offset between readers lowers it:
    (S - E) / (S + (k - 1) E + k (R - E) / n), from the mean squares of n subjects, k readings and error.
    NaN where the subjects do not differ.
    """
    n, k = readings.shape
    centred = readings - readings.mean()
    by_subject, by_reading = centred.mean(axis=1, keepdims=True), centred.mean(axis=0)
    subjects = k * (by_subject**2).sum() / (n - 1)
    readers = n * (by_reading**2).sum() / (k - 1)
    error = ((centred - by_subject - by_reading) ** 2).sum() / ((n - 1) * (k - 1))
    rest = (k * readers + (k * n - k - n) * error) / n
    if subjects <= 1e-24 * (readings**2).mean():
        return np.nan, np.nan, np.nan
    icc = (subjects - error) / (subjects + rest)
    if 1 - icc < 1e-12:
        return 1.0, 1.0, 1.0

    # Satterthwaite's degrees of freedom for the mixture of the readers' and the error's mean squares.
    a, b = k * icc * readers, (n * (1 + (k - 1) * icc) - k * icc) * error
    freedom = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)))
    low, high = 1 / fdtri(n - 1, freedom, 0.975), fdtri(freedom, n - 1, 0.975)
    lower, upper = ((f * subjects - error) / (f * subjects + rest) for f in (low, high))
    return icc, lower, upper


def measurement_error(readings: FloatArray) -> tuple[float, float]:
    """For (subject, 2): the coefficient of variation as a fraction, and the smallest detectable change.

    Both follow from the SD within a subject, s = sqrt(mean(d^2) / 2) for differences d, which includes any
    bias (Bland and Altman, BMJ 1996). They are s / |mean|, and 1.96 sqrt(2) s (de Vet et al., 2006). The
    first is NaN where the subjects' means differ in sign, since their mean is then no scale.
    """
    within, means = np.sqrt(np.mean(np.diff(readings) ** 2) / 2), readings.mean(axis=1)
    scaled = (means > 0).all() or (means < 0).all()
    return within / abs(means.mean()) if scaled else np.nan, 1.96 * np.sqrt(2) * within
