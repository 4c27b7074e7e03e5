"""A two-dimensional U-Net (Ronneberger et al. 2015), and its file for ONNX Runtime."""

import copy
import io
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from training.draws import SIDE

_WIDTHS = (16, 32, 64, 96, 160)


def _block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        *(
            nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        ),
        *(
            nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        ),
    )


class UNet(nn.Module):
    """(picture, 1, y, x) to the logits of four classes. The sides are multiples of 16."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(_block(*pair) for pair in pairwise((1, *_WIDTHS)))
        self.narrow = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in pairwise(_WIDTHS[::-1]))
        self.up = nn.ModuleList(_block(width, width) for width in _WIDTHS[-2::-1])
        self.classify = nn.Conv2d(_WIDTHS[0], 4, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        levels = [self.down[0](pictures)]
        for block in self.down[1:]:
            levels.append(block(functional.max_pool2d(levels[-1], 2)))
        features = levels.pop()
        for narrow, block in zip(self.narrow, self.up, strict=True):
            features = block(levels.pop() + functional.interpolate(narrow(features), scale_factor=2.0))
        return self.classify(features)


def export(network: UNet, file: Path) -> None:
    """Write the network with its softmax. Weights are stored in 16 bits, and computed with in 32."""
    whole = nn.Sequential(copy.deepcopy(network), nn.Softmax(1)).cpu().eval()
    written, axes = io.BytesIO(), {0: "picture", 2: "y", 3: "x"}
    torch.onnx.export(
        *(whole, (torch.zeros(1, 1, SIDE, SIDE, device="cpu"),), written),
        input_names=["pictures"],
        output_names=["probabilities"],
        dynamic_axes={"pictures": axes, "probabilities": axes},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(written.getvalue())
    for weights in model.graph.initializer:
        name = weights.name
        weights.CopyFrom(
            numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), f"{name}.half")
        )
        model.graph.node.insert(
            0, helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
        )
    onnx.save(model, file)
