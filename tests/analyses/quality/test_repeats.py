"""Agreement within and between readers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from myocohort.analyses.quality.repeats import repeat_pairs
from myocohort.inputs.subject import Subject

OFFSET = {"A": 0, "B": -7.6}


@given(st.randoms(use_true_random=False))
def test_a_bias_between_readers_is_kept_from_that_within_one_in_any_order_of_rows(random):
    table = []
    for heart in range(6):
        first, *later = "BAA" if heart == 0 else "AAB"
        table += [Subject(f"{heart}", reader=first)]
        table += [Subject(f"{heart}-{n}", reader=each, repeat_of=f"{heart}") for n, each in enumerate(later)]
    random.shuffle(table)
    values = np.array([100 + 9 * int(each.name[0]) + OFFSET[each.reader] for each in table])
    found = {name: [values[a] - values[b] for a, b in pairs] for name, pairs in repeat_pairs(table).items()}
    assert found == {"within A": [0] * 6, "between B and A": pytest.approx([-7.6] * 6)}


def test_without_readers_repeats_go_by_their_rows():
    table = [Subject("a2", repeat_of="a"), Subject("a"), Subject("a3", repeat_of="a"), Subject("b")]
    assert repeat_pairs(table) == {"repeat_1": [(0, 1)], "repeat_2": [(2, 1)]}
