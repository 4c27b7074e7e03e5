"""Which visit comes first, and that a person counts once."""

import pytest

from myocohort.cohort.schedule import Schedule
from tests.analyses.tables import inspected

PEOPLE = ["a", "a", "b", "b", None]


@pytest.mark.parametrize(
    ("visits", "order", "labels"),
    [
        (["12", "6", "6", "12", ""], "", ("6", "12")),
        (["12", "6", "6", "12", ""], "order = [6, 12]", ("6", "12")),
        (["2021-03-01", "2020-11-30", "2019-01-05", "2024-01-01", ""], "", ("visit 1", "visit 2")),
        (["after", "before", "before", "after", ""], 'order = ["Before", "After"]', ("before", "after")),
    ],
)
def test_a_person_counts_once_by_the_first_visit(tmp_path, visits, order, labels):
    study, faults = inspected(tmp_path, f"[visits]\n{order}", participant=PEOPLE, visit=visits)
    assert not faults
    assert [each.counted for each in study.subjects] == [False, True, True, False, True]
    assert Schedule.of(study) == Schedule(labels, {"a": {0: 1, 1: 0}, "b": {0: 2, 1: 3}})


def test_excluded_rows_and_second_readings_are_no_visits(tmp_path):
    study, faults = inspected(
        tmp_path,
        participant=["a"] * 4,
        visit=[1, 2, 2, 3],
        exclude=["yes", "", "", ""],
        repeat_of=["", "", "s1", ""],
    )
    assert not faults
    assert [each.counted for each in study.subjects] == [False, True, False, False]
    assert Schedule.of(study) == Schedule(("2", "3"), {"a": {0: 1, 1: 3}})


@pytest.mark.parametrize(
    ("visits", "order", "said"),
    [
        (["pre", "post", "pre", "post", ""], "", "order is not known"),
        (["01/02/2020", "02/01/2021", "01/02/2020", "02/01/2021", ""], "", "order is not known"),
        (["pre", "post", "pre", "late", ""], 'order = ["pre", "post"]', "lacks late"),
        (["1", "1.0", "1", "2", ""], "", "s0 and s1 are both"),
        (["1", "", "1", "2", ""], "", "s1 has no `visit`"),
        (["1", "2", "1", "2", ""], "order = [1, 2, 1]", "twice"),
    ],
)
def test_visits_that_are_unclear_are_a_fault(tmp_path, visits, order, said):
    _, (fault,) = inspected(tmp_path, f"[visits]\n{order}", participant=PEOPLE, visit=visits)
    assert said in str(fault)
