"""Every analysis checks and encodes its columns in the same way, before anything runs."""

import numpy as np
import pytest

from myocohort.cohort.columns import Covariates, value_for_yes
from tests.analyses.tables import inspected


@pytest.mark.parametrize("table", ["age", "groups"])
@pytest.mark.parametrize(
    ("cells", "named", "said"),
    [
        (["1", "2", "3", "unknown"], "NYHA", "s3 has 'unknown'"),
        (["1", "2", "3", "4"], "nhya", "choose from are: nyha"),
        (["", "", "", ""], "nyha", "is empty"),
        ([f"w{at}" for at in range(31)], "nyha", "31 different"),
    ],
)
def test_a_column_that_cannot_be_adjusted_for_is_a_fault(tmp_path, table, cells, named, said):
    _, (fault,) = inspected(tmp_path, f'[{table}]\ncovariates = "{named}"', nyha=cells)
    assert f"[{table}]" in str(fault)
    assert said in str(fault)


def test_all_mistakes_are_listed_at_once(tmp_path):
    settings = '[age]\ncovariates = ["a", "b"]\n[groups]\ncovariates = ["c", "group"]\nreference = "z"'
    _, faults = inspected(tmp_path, settings, group=["x", "y"])
    assert sorted(each.cause for each in faults) == ["unknown group", *["unusable column"] * 4]


def test_numbers_stay_and_each_category_gets_a_column(tmp_path):
    study, faults = inspected(
        tmp_path,
        '[groups]\ncovariates = ["sex", "grade", "pressure"]',
        sex=[1, 2, 1],
        grade=["+1", "none", "+1"],
        pressure=[100, None, 140],
    )
    assert not faults
    found = Covariates.of(study.subjects, ["sex", "grade", "pressure"])
    assert found.labels == ("grade=+1", "grade=none", "pressure", "sex=1", "sex=2")
    assert found.complete.tolist() == [True, False, True]
    np.testing.assert_equal(
        found.filled(), [[1, 0, 100, 1, 0, 0], [0, 1, 120, 0, 1, 1], [1, 0, 140, 1, 0, 0]]
    )


@pytest.mark.parametrize(
    ("values", "yes"), [(["0", "1"], "1"), (["No", "Yes"], "Yes"), (["FALSE"], "true"), (["1", "2"], None)]
)
def test_only_plain_pairs_say_which_value_is_yes(values, yes):
    assert value_for_yes(values) == yes
