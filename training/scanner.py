"""What a scanner and an export do to a picture, and sequences that are no bright-blood cine."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from training.draws import SIDE, Draws


def _scaled(pictures: Tensor) -> Tensor:
    """By each picture's 99th percentile, as the product scales them."""
    top = pictures[..., ::2, ::2].flatten(1).topk(SIDE**2 // 400).values[:, -1]
    return pictures / top.clamp(min=1e-3).view(-1, 1, 1, 1)


def _blurred(pictures: Tensor, pixels: Tensor) -> Tensor:
    kernel = (-0.5 * (torch.arange(-3, 4) / pixels) ** 2).exp()
    kernel = kernel / kernel.sum(-1, keepdim=True)
    padded = functional.pad(pictures.transpose(0, 1), (3, 3, 3, 3), mode="replicate")
    rows = functional.conv2d(padded, kernel, groups=len(pictures))
    return functional.conv2d(rows, kernel.transpose(2, 3), groups=len(pictures)).transpose(0, 1)


def field_of_view(draw: Draws) -> Tensor:
    """The pixels that a crop or the scanner's field of view leaves."""
    steps = torch.arange(SIDE) - SIDE / 2
    rows, columns = ((axis + draw.about(6)).abs() < draw.between(40, 170) for axis in (steps, steps[:, None]))
    return rows & columns


def acquired(draw: Draws, pictures: Tensor, in_view: Tensor) -> Tensor:
    """With a coil's shading, dark bands, ghosts, blur or sharpening, noise, a cut edge, and any window."""
    pictures = _scaled(pictures.clamp(min=0)) * (draw.between(0, 0.3) * draw.field(110)).exp()
    pictures = pictures * (1 - draw.chance(0.12) * draw.between(0, 0.7) * (-60 * draw.field(120) ** 2).exp())
    pictures = pictures + draw.chance(0.15) * draw.between(0, 0.1) * pictures.roll(37, 2)
    # Fast flow smears a band of the picture along the direction of phase encoding.
    band = (-(((torch.arange(SIDE) - draw.between(30, 98)) / draw.between(4, 16)) ** 2)).exp()
    ripples = draw.field(4)[..., :1] * draw.field(25) + 0.5 * draw.field(5)
    pictures = pictures + draw.chance(0.12) * draw.between(0, 0.25) * band * ripples * (0.3 + pictures)
    soft = _blurred(pictures, draw.between(0.3, 1.1))
    pictures = torch.lerp(soft, pictures, draw.chance(0.35) * draw.between(1, 2))
    noise = 0.07 * draw.between(0, 1) ** 2.5
    pictures = torch.hypot(pictures + noise * draw.field(2), noise * torch.randn_like(pictures))
    pictures = _scaled(pictures * in_view) ** draw.about(0.22).exp() * draw.about(0.2).exp()
    saturated = draw.chance(0.3)
    ceiling = torch.lerp(draw.between(1.5, 1.5), draw.between(0.55, 1), saturated)
    return torch.minimum(pictures, ceiling) / torch.lerp(torch.ones_like(ceiling), ceiling, saturated)


def other_sequences(draw: Draws, pictures: Tensor) -> Tensor:
    """The same anatomy with dark blood, or under a grid of tags."""
    pictures = _scaled(pictures).clamp(0, 1)
    x, y = draw.plane(2)
    period = draw.between(5, 10) / math.pi
    tags = ((x / period).sin() * torch.lerp((y / period).sin(), torch.ones_like(y), draw.chance(0.3))).abs()
    dark_blood = (1 - pictures) * (pictures / draw.between(1e-3, 0.15)).clamp(max=1) ** draw.chance(0.5)
    dark_blood = dark_blood * (1 - draw.chance(0.5) * (pictures > draw.between(0.5, 0.8)))
    return torch.lerp(dark_blood, pictures * tags, draw.chance(0.35))
