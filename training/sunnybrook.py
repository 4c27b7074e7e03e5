"""The real pictures: the Sunnybrook Cardiac Data (Radau et al. 2009, CC0), whose labels are partial.

A pixel's target is the set of classes that it may have, one bit for each. The right ventricle is never
contoured, and the wall only at end-diastole. Labels are 1 for the cavity and 2 for the wall.

`sunnybrook-slices/slices.npz` has `image` and `labels`, each (slice, 256, 256). `sunnybrook` and
`sunnybrook-2` have a `subjects.csv`, and for each `subject` a whole cine
NAME_4d.nii.gz, base first, with NAME_ED_seg.nii.gz.
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import nibabel
import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from training.draws import Draws

OTHER, CAVITY, WALL, RIGHT = 1, 2, 4, 8
_SIDE, _PIXEL_MM = 256, 1.37
_NEAR_MM = 65

Slice = tuple[np.ndarray, np.ndarray, np.ndarray, float]
"""A picture, its pixels' classes, a mask of the left cavity there or nearby, and how often to draw it."""


def _from(mask: np.ndarray) -> np.ndarray:
    return ndimage.distance_transform_edt(~mask) * _PIXEL_MM


def _classes(labels: np.ndarray) -> np.ndarray:
    away = _from(labels > 0)
    classes = OTHER + RIGHT * (away < _NEAR_MM)
    if not (labels == 2).any():
        classes = np.where(away < 3, OTHER + WALL, classes + WALL * (away < 26))
    return np.select([labels == 1, labels == 2], [CAVITY, WALL], classes)


def _contoured(folder: Path) -> Iterator[Slice]:
    data = np.load(folder / "sunnybrook-slices" / "slices.npz")
    for picture, labels in zip(data["image"], data["labels"], strict=True):
        if (labels == 1).any():
            yield picture, _classes(labels), labels == 1, 1.0


def _whole_cines(folder: Path) -> Iterator[Slice]:
    """Every other frame of the slices beyond the contours, and every fourth of the rest."""
    for table in (folder / "sunnybrook" / "subjects.csv", folder / "sunnybrook-2" / "subjects.csv"):
        for row in csv.DictReader(table.read_text().splitlines()):
            cine, labels = (
                np.asarray(nibabel.load(table.with_name(f"{row['subject']}_{part}.nii.gz")).dataobj)
                for part in ("4d", "ED_seg")
            )
            margin = (_SIDE - len(cine)) // 2
            contoured = np.flatnonzero(labels.any((0, 1)))
            for level in range(cine.shape[2]):
                nearest = contoured[np.abs(contoured - level).argmin()]
                cavity = np.pad(labels[..., nearest] == 1, margin)
                away = _from(cavity)
                classes = OTHER + RIGHT * (away < _NEAR_MM)
                if level == nearest:
                    classes, step, weight = classes + CAVITY * (away < 5) + WALL * (away < 20), 4, 0.25
                elif level < nearest:
                    step, weight = 2, 1.0
                else:
                    classes, step, weight = classes + WALL * (away < 12) * (level == nearest + 1), 2, 0.5
                for frame in range(level % step, cine.shape[3], step):
                    yield np.pad(cine[:, :, level, frame], margin), classes, cavity, weight


class Sunnybrook:
    """All slices, on the default device, from which patches are drawn."""

    def __init__(self, folder: Path) -> None:
        pictures, classes, cavities, weights = zip(*_contoured(folder), *_whole_cines(folder), strict=True)
        near = [_from(cavity) < _NEAR_MM for cavity in cavities]
        scaled = [each / np.percentile(each[mask], 99) for each, mask in zip(pictures, near, strict=True)]
        self.pictures = torch.tensor(np.stack(scaled)[:, None], dtype=torch.float32)
        self.near = torch.tensor(np.stack(near)[:, None])
        self.given = torch.tensor(np.stack(classes)[:, None], dtype=torch.uint8)
        self.classes = self.given
        self.weights = torch.tensor(weights)
        middles = (
            np.array([ndimage.center_of_mass(each) for each in cavities]) - (_SIDE - 1) / 2
        ) * _PIXEL_MM
        radii = np.sqrt(np.sum(cavities, axis=(1, 2)) / np.pi) * _PIXEL_MM
        self.circles = torch.tensor(np.column_stack([middles, radii]), dtype=torch.float32)

    def patches(
        self, draw: Draws, place: tuple[Tensor, Tensor], astray: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Pictures, their classes and the heart's region. The share `astray` lies anywhere in the body."""
        chosen = torch.multinomial(self.weights, draw.pictures, replacement=True)
        row, column, radius = self.circles[chosen].T.reshape(3, -1, 1, 1, 1)
        zoom = draw.between(0.82, 1.25) + draw.chance(0.1) * draw.between(0, 0.35)
        x, y = place[0] * zoom, place[1] * zoom
        # Shrinking the cavity thickens the wall, as hypertrophy and systole do. Swelling it thins the wall.
        pinch = draw.chance(0.4) * draw.between(-0.25, 0.7)
        pinch = 1 + pinch * (-(x**2 + y**2) / (2 * (0.85 * radius + 2) ** 2)).exp()
        away = draw.chance(astray)
        x = x * pinch + torch.lerp(column, draw.between(-120, 120), away)
        y = y * pinch + torch.lerp(row, draw.between(-120, 120), away)
        grid = torch.stack([x[:, 0], y[:, 0]], -1) / (_SIDE * _PIXEL_MM / 2)
        pictures = functional.grid_sample(self.pictures[chosen], grid, "bicubic", align_corners=False)
        masks = torch.cat([self.classes[chosen], self.near[chosen]], 1).float()
        classes, near = functional.grid_sample(masks, grid, "nearest", align_corners=False).split(1, 1)
        return pictures, classes.long().clamp(min=OTHER), near

    @torch.no_grad()
    def fill_in(self, network: torch.nn.Module) -> None:
        """Where the contours leave a choice, take the network's own answer if it is confident."""
        filled = []
        for pictures, given in zip(self.pictures.split(32), self.given.split(32), strict=True):
            pictures = pictures.clamp(0, 1.5)
            found = sum(
                network(pictures.flip(axes)).softmax(1).flip(axes) for axes in ((), (2,), (3,), (2, 3))
            )
            found = (found + 1e-6) * allowed(given)
            sure, label = (found / found.sum(1, keepdim=True)).max(1, keepdim=True)
            filled.append(torch.where(sure > 0.75, 2**label, given).to(torch.uint8))
        self.classes = torch.cat(filled)


def allowed(classes: Tensor) -> Tensor:
    """(picture, 1, y, x) bits, as (picture, class, y, x) ones and zeros."""
    return ((classes >> torch.arange(4).view(1, 4, 1, 1)) & 1).float()
