"""Random numbers and fields for a batch of pictures, shaped to broadcast over (picture, plane, y, x)."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

SIDE = 128
PIXEL_MM = 1.4


class Draws:
    """Each call draws anew, from PyTorch's seeded generator, on its default device."""

    def __init__(self, pictures: int) -> None:
        self.pictures = pictures

    def between(self, low: float | Tensor, high: float | Tensor) -> Tensor:
        return low + (high - low) * torch.rand(self.pictures, 1, 1, 1)

    def about(self, spread: float) -> Tensor:
        return spread * torch.randn(self.pictures, 1, 1, 1)

    def chance(self, probability: float) -> Tensor:
        """1 or 0."""
        return (self.between(0, 1) < probability).float()

    def field(self, grain_mm: float, planes: int = 1) -> Tensor:
        """Smooth noise, with an SD near 1, whose blobs are about `grain_mm` across."""
        knots = math.ceil(SIDE * PIXEL_MM / grain_mm) + 1
        spread = _cubic_weights(knots)
        return 1.15 * spread @ (torch.randn(self.pictures, planes, knots, knots) @ spread.T)

    def plane(self, warp_mm: float) -> tuple[Tensor, Tensor]:
        """Each pixel's place in mm, in a plane that is shifted, turned, mirrored, stretched and warped."""
        steps = (torch.arange(SIDE) - (SIDE - 1) / 2) * PIXEL_MM
        x, y = turned(steps + self.about(16), steps[:, None] + self.about(16), self.between(0, math.tau))
        x, y = x * self.about(0.05).exp(), y * self.about(0.05).exp() * (2 * self.chance(0.5) - 1)
        x, y = turned(x, y, self.between(0, math.tau))
        warp = self.between(0, warp_mm)
        return x + warp * self.field(40), y + warp * self.field(40)


@cache
def _cubic_weights(knots: int) -> Tensor:
    """(SIDE, knots). Two products with this are much faster than interpolating each field."""
    return functional.interpolate(
        torch.eye(knots)[None, None], (SIDE, knots), mode="bicubic", align_corners=True
    )[0, 0]


def turned(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    return x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()


def inside(distance_mm: Tensor) -> Tensor:
    """How much of a pixel lies where a signed distance is negative."""
    return (0.5 - distance_mm / PIXEL_MM).clamp(0, 1)


def paint(picture: Tensor, distance_mm: Tensor, brightness: Tensor) -> Tensor:
    return picture + inside(distance_mm) * (brightness - picture)
