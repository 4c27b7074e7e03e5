"""Which visit comes first, and that a person counts once."""

import pytest

from myocohort.analyses.inference.questions import visits
from myocohort.cohort.schedule import Schedule, scheduled_visits
from tests.analyses.inference.cohorts import answered
from tests.analyses.tables import inspected

PEOPLE = ["a", "a", "b", "b", None]


@pytest.mark.parametrize(
    ("visits", "order", "labels"),
    [
        (["12", "6", "6", "12", ""], "", ("6", "12")),
        (["12", "6", "6", "12", ""], "order = [6, 12]", ("6", "12")),
        (["2021-03-01", "2020-11-30", "2019-01-05", "2024-01-01", ""], "", ("visit 1", "visit 2")),
        (["2021", "2019", "2020", "2023", ""], "", ("visit 1", "visit 2")),
        (["20210301", "20201130", "20190105", "20240101", ""], "", ("visit 1", "visit 2")),
        (["41101", "41012", "41012", "41101", ""], "", ("visit 1", "visit 2")),
        (["after", "before", "before", "after", ""], 'order = ["Before", "After"]', ("before", "after")),
    ],
)
def test_a_person_counts_once_by_the_first_visit(tmp_path, visits, order, labels):
    study, faults = inspected(tmp_path, f"[visits]\n{order}", participant=PEOPLE, visit=visits)
    assert not faults
    assert [each.counted for each in study.subjects] == [False, True, True, False, True]
    assert Schedule.of(study) == Schedule(labels, {"a": {0: 1, 1: 0}, "b": {0: 2, 1: 3}}, bool(order))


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
        (["07032021", "1022024", "07032021", "01022024", ""], "", "may be dates"),
        (["150321", "10224", "150321", "200224", ""], "", "may be dates"),
        (["11.2020", "3.2021", "11.2020", "3.2021", ""], "", "may be dates"),
        (["pre", "post", "pre", "late", ""], 'order = ["pre", "post"]', "lacks late"),
        (["1", "1.0", "1", "2", ""], "", "s0 and s1 are both"),
        (["1", "", "1", "2", ""], "", "s1 has no `visit`"),
        (["1", "2", "1", "2", ""], "order = [1, 2, 1]", "twice"),
    ],
)
def test_visits_that_are_unclear_are_a_fault(tmp_path, visits, order, said):
    _, (fault,) = inspected(tmp_path, f"[visits]\n{order}", participant=PEOPLE, visit=visits)
    assert said in str(fault)


AGES = {"participant": ["a", "a", "b", "b"], "visit": ["baseline", "3 years"] * 2}


def test_an_order_is_offered_only_where_the_ages_show_it(tmp_path):
    _, (fault,) = inspected(tmp_path, **AGES)
    assert "order = [" not in str(fault)
    _, (fault,) = inspected(tmp_path, age=[50, 53, 60, 63], **AGES)
    assert 'order = ["baseline", "3 years"]' in fault.remedy


@pytest.mark.parametrize(("ages", "refused"), [([50, 53, 60, 63], True), ([50, 50, 60, 60], False)])
def test_an_order_against_which_ages_fall_is_refused(tmp_path, ages, refused):
    _, faults = inspected(tmp_path, '[visits]\norder = ["3 years", "baseline"]', age=ages, **AGES)
    assert len(faults) == refused


def test_one_person_with_a_visit_zero_leaves_the_others_their_baseline(tmp_path):
    study, _ = inspected(tmp_path, participant=list("aaabbccdd"), visit=[0, 1, 2, 1, 2, 1, 2, 1, 2])
    last = next(visits(study))
    later = [not each.counted for each in study.subjects]
    columns = {
        "participant": list("aaabbccdd"),
        "scheduled_visit": scheduled_visits(study),
        "later_visit": later,
    }
    row = answered([0, 9, 1, 0, 2, 0, 3, 0, 6.0], last, **columns).iloc[0]
    assert (row.visit, row.n, row.estimate) == ("2", 4, pytest.approx(3))
