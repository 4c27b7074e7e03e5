"""python -m training DATA FILE: train the segmenter on Sunnybrook and generated pictures, from a seed."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.anatomy import hearts, other_organs
from training.draws import Draws
from training.network import UNet, export
from training.scanner import acquired, field_of_view, other_sequences
from training.sunnybrook import OTHER, Sunnybrook, allowed

_BATCH = 96
_DRAWN_TOGETHER = 8 * _BATCH
_FILL_IN_AT = (0.3, 0.45, 0.6, 0.75)


def examples(real: Sunnybrook, count: int, generated: float) -> tuple[Tensor, Tensor]:
    """Pictures and their pixels' classes, shuffled. The share `generated` of them is drawn."""
    draw = Draws(round(count * generated))
    place = draw.plane(2)
    body, _, near = real.patches(draw, place, astray=0.5)
    surroundings = torch.lerp(body, other_organs(draw), torch.maximum(near, draw.chance(0.4)))
    drawn, labels = hearts(draw, surroundings, place)
    heartless = draw.chance(0.04).bool()
    drawn, labels = torch.where(heartless, surroundings, drawn), labels * ~heartless

    draw = Draws(count - draw.pictures)
    scanned, classes, _ = real.patches(draw, draw.plane(2.5), astray=0.17)
    pictures, classes = torch.cat([drawn, scanned]), torch.cat([2**labels, classes])

    draw = Draws(count)
    foreign, in_view = draw.chance(0.03).bool(), field_of_view(draw)
    pictures = acquired(draw, torch.where(foreign, other_sequences(draw, pictures), pictures), in_view)
    order = torch.randperm(count)
    return pictures[order], torch.where(foreign | ~in_view, OTHER, classes)[order]


def _batches(real: Sunnybrook, generated: float) -> Iterator[tuple[Tensor, Tensor]]:
    while True:
        pictures, classes = examples(real, _DRAWN_TOGETHER, generated)
        yield from zip(pictures.split(_BATCH), classes.split(_BATCH), strict=True)
        # Drawing a picture costs as much as learning from it, so each serves again, transposed.
        yield from zip(pictures.mT.split(_BATCH), classes.mT.split(_BATCH), strict=True)


def loss(logits: Tensor, classes: Tensor) -> Tensor:
    """Cross-entropy of the classes that a pixel may have, plus Dice's loss where it may have but one."""
    found, may = logits.float().softmax(1), allowed(classes)
    entropy = -((found * may).sum(1) + 1e-7).log().mean()
    known = may.sum(1, keepdim=True) == 1
    overlap, total = (found * may * known).sum((0, 2, 3)), ((found + may) * known).sum((0, 2, 3))
    return 4 * entropy + (1 - 2 * overlap / (total + 1))[1:].mean()


def train(real: Sunnybrook, steps: int, generated: float) -> UNet:
    network = UNet().to(memory_format=torch.channels_last)
    mean = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True).eval()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.06)
    fill_in_at, start = {round(share * steps) for share in _FILL_IN_AT}, time.monotonic()
    for step, (pictures, classes) in zip(range(steps), _batches(real, generated), strict=False):
        if step in fill_in_at:
            real.fill_in(mean)
        with torch.autocast(pictures.device.type, torch.bfloat16):
            logits = network(pictures.contiguous(memory_format=torch.channels_last))
        error = loss(logits, classes)
        optimiser.zero_grad()
        error.backward()
        optimiser.step()
        schedule.step()
        if step % 8 == 0:
            mean.update_parameters(network)
        if step % 500 == 0:
            print(
                f"step {step} of {steps}: loss {error.item():.3f}, {time.monotonic() - start:.0f} s",
                flush=True,
            )
    return mean.module


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder with sunnybrook, sunnybrook-2 and sunnybrook-slices"
    )
    parser.add_argument("file", type=Path, help="the ONNX file to write")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=5_000, help=f"of {_BATCH} pictures each")
    parser.add_argument(
        "--generated", type=float, default=0.6, help="the share of pictures that are generated"
    )
    parser.add_argument("--device", default="cpu", help="cpu, or cuda for a graphics card")
    given = parser.parse_args()
    torch.manual_seed(given.seed)
    torch.backends.cudnn.benchmark = True
    with torch.device(given.device):
        network = train(Sunnybrook(given.data), given.steps, given.generated)
    export(network, given.file)


if __name__ == "__main__":
    main()
