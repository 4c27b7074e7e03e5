"""The reference group is plain, or it is asked for."""

import pytest

from myocohort.cohort.reference import reference_group
from tests.analyses.tables import inspected


@pytest.mark.parametrize(
    "groups",
    [
        ["Healthy", "Controlled hypertension"],
        ["healthy_volunteers", "Normal EF", "Amyloid"],
        ["NOR", "DCM", "HCM"],
        ["Age-matched controls", "patients"],
        ["the only one"],
    ],
)
def test_the_plainly_healthy_group_is_the_reference(tmp_path, groups):
    study, faults = inspected(tmp_path, group=groups)
    assert (reference_group(study), faults) == (groups[0], [])


@pytest.mark.parametrize("groups", [["A", "B"], ["Control", "Healthy"], ["Controlled", "Uncontrolled"]])
def test_otherwise_a_run_asks(tmp_path, groups):
    _, faults = inspected(tmp_path, group=groups)
    assert [each.cause for each in faults] == ["no reference group"]
    study, faults = inspected(tmp_path, f'[groups]\nreference = "{groups[1].lower()}"', group=groups)
    assert (reference_group(study), faults) == (groups[1], [])
