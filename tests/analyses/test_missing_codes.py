"""A code for missing never enters a model as a number."""

import numpy as np
import pytest

from myocohort.inputs.table.missing_codes import likely_codes
from tests.analyses.tables import inspected

USED = 'groups.covariates = "bnp"\n'


@pytest.mark.parametrize(
    ("others", "nines", "codes"),
    [
        ([20, 300, 2500], [-99], [-99]),
        ([0, 1, 1, 0], [9], [9]),
        ([1, 2, 5], [9, 99], [9, 99]),
        ([4, 11, 12], [9, 999.9], [999.9]),
        ([-25, -20, -14], [-9, -99, 99], [-99, 99]),
        (["F", "M", "F"], ["9"], [9]),
        ([20, 300, 800], [999] * 3, [999]),
        ([20, 300, 800], [999], []),
        ([60, 66, 75], [99, 9], []),
        ([-12, 3, 20], [-9], []),
    ],
)
def test_a_run_of_nines_is_a_code_if_it_is_far_off(others, nines, codes):
    assert likely_codes([*others, *nines]) == codes


def test_measurements_are_seldom_taken_for_codes():
    random = np.random.default_rng(0)
    columns = [
        random.normal(mean, sd, (300, 30)).round() for mean, sd in ((60, 15), (80, 14), (5, 2), (0, 6))
    ]
    assert np.mean([bool(likely_codes(each.tolist())) for each in np.concatenate(columns)]) < 0.005


def test_a_code_is_refused_until_its_column_is_declared(tmp_path):
    columns = {"bnp": [80, 120, -99, 400], "change": [3, -99, 1, 2], "age": 50}
    (fault,) = inspected(tmp_path, USED, **columns)[1]
    assert (fault.cause, "bnp = [-99]" in fault.remedy) == ("code for missing", True)
    for codes, read in (("[-99]", None), ('"-99.0"', None), ("[]", -99)):
        study, faults = inspected(tmp_path, f"{USED}[missing]\nBNP = {codes}", **columns)
        assert not faults
        assert (study.subjects[2].covariates["bnp"], study.subjects[1].covariates["change"]) == (read, -99)


def test_known_columns_and_words_can_be_declared_too(tmp_path):
    columns = {"age": [999, 50, 60, 70], "sex": [1, 2, 1, 9], "bnp": ["not done", 1, 2, 3]}
    assert {each.cause for each in inspected(tmp_path, **columns)[1]} == {"wrong age", "code for missing"}
    study, faults = inspected(tmp_path, 'missing = {age = 999, sex = 9, bnp = "Not done"}', **columns)
    assert not faults
    first, last = study.subjects[0], study.subjects[3]
    assert (first.age, first.covariates["bnp"], last.sex, last.covariates["bnp"]) == (None, None, None, 3)
