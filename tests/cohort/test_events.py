"""Which value of an outcome is the event, and the tables that are refused."""

import pytest

from myocohort.analyses.inference.questions import outcomes
from tests.analyses.tables import inspected

COLUMNS = {
    "status": ["alive", "Died", "alive"],
    "coded": [1, 2, 2],
    "flag": [0, 1, 0],
    "cause": [0, 1, 2],
    "grade": ["a", "b", "c"],
    "ended": ["Lost to follow-up", "died", "alive"],
    "vital": ["Unknown", "died", "alive"],
    "days": [3, 5.5, 8],
    "signed": [3, -1, 2],
    "date": ["2020-01-01"] * 3,
}


@pytest.mark.parametrize(
    ("settings", "event", "competing"),
    [
        ('column = "status"\nevent = "died"', "Died", []),
        ('column = "coded"\nevent = 1', "1", []),
        ('column = "coded"\nevent = 2.0', "2", []),
        ('column = "flag"\nevent = true', "1", []),
        ('column = "flag"\nevent = 0', "0", []),
        ('column = "days"', "", []),
        ('column = "cause"\nevent = 1\ntime = "days"', "1", ["2"]),
        ('column = "grade"\nevent = "a"\ncensored = "c"\ntime = "days"', "a", ["b"]),
        ('column = "ended"\nevent = "died"\ntime = "days"', "died", []),
        ('column = "vital"\nevent = "died"\ncensored = ["alive", "unknown"]\ntime = "days"', "died", []),
        ('column = "vital"\nevent = "died"\n[missing]\nvital = ["Unknown"]', "died", []),
    ],
)
def test_the_event_is_as_the_user_typed_it(tmp_path, settings, event, competing):
    study, faults = inspected(tmp_path, f"[outcomes.x]\n{settings}", **COLUMNS)
    assert not faults
    (question,) = outcomes(study)
    assert (question.tested.value, list(question.tested.competing)) == (event, competing)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('column = "status"', "which value"),
        ('column = "coded"', "which value"),
        ('column = "status"\nevent = "dead"', "no subject has the event 'dead'"),
        ('column = "grade"', "two values instead of 3"),
        ('column = "cause"\nevent = 1', "an event needs two"),
        ('column = "cause"\ntime = "days"', "which value"),
        ('column = "grade"\nevent = "a"\ntime = "days"', "follow-up ended"),
        ('column = "vital"\nevent = "died"\ntime = "days"', 'vital = ["Unknown"]'),
        ('column = "flag"\ntime = "signed"', "s1 has the time -1"),
        ('column = "flag"\ntime = "date"', "is text"),
        ('column = "flag"\ncovariates = "flag"', "named twice"),
        ('column = "flagg"', "not in the table"),
        ('column = "flag"\nmeasures = ["rv_edvii"]', "`rv_edvi`"),
        ('column = "flag"\ncovariate = "days"', "Did you mean `covariates`"),
        ('column = "flag"\ntime = ["days"]', "`outcomes.x.time`"),
        ('time = "days"', "`outcomes.x.column` is missing"),
    ],
)
def test_every_mistake_is_found_before_the_run(tmp_path, settings, said):
    _, (fault,) = inspected(tmp_path, f"[outcomes.x]\n{settings}", **COLUMNS)
    assert said in str(fault)


DIED = [1] * 8 + [0] * 12


@pytest.mark.parametrize(
    ("died", "days", "refused"),
    [
        (DIED, [5] * 8 + [None] * 12, True),
        (DIED, [5] * 9 + [None] * 11, True),
        (DIED, [None] * 8 + [5] * 12, True),
        ([1] * 8 + [None] * 12, [5] * 20, True),
        (DIED, [5, None] * 10, False),
        ([1, 0, None, None] * 5, [5] * 20, False),
    ],
)
def test_an_outcome_that_is_filled_in_only_for_one_side_is_refused(tmp_path, died, days, refused):
    _, faults = inspected(tmp_path, '[outcomes.x]\ncolumn = "died"\ntime = "days"', died=died, days=days)
    assert [each.cause for each in faults] == ["outcome filled in for one side"] * refused
