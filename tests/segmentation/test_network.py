"""A user's network is held to the documented inputs and outputs."""

import numpy as np
import pytest

from myocohort.errors import InputError
from myocohort.segmentation.network import Network


def field(number, content):
    return bytes([8 * number + 2, len(content)]) + content


def stacking(copies):
    """An ONNX model, in protobuf by hand, whose answer is its picture so many times over."""
    along_classes = field(5, field(1, b"axis") + b"\x18\x01\xa0\x01\x02")
    node = field(1, b"x") * copies + field(2, b"y") + field(4, b"Concat") + along_classes
    given, answer = (field(1, name) + field(2, field(1, b"\x08\x01")) for name in (b"x", b"y"))
    graph = field(1, node) + field(2, b"g") + field(11, given) + field(12, answer)
    return b"\x08\x08" + field(7, graph) + field(8, b"\x10\x11")


@pytest.mark.parametrize(
    ("model", "fault"), [(b"", "cannot run"), (stacking(3), "shape"), (stacking(4), "not probabilities")]
)
def test_what_answers_otherwise_is_refused(model, fault):
    with pytest.raises(InputError, match=fault):
        Network(model).probabilities(np.ones((1, 40, 30)), np.array([1.0, 2.0]))
