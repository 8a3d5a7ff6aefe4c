"""Train the network, and write it as ONNX. docs/model.md gives the whole recipe.

python -m training.train OUT.onnx --seedlings DIR --field DIR... --simulated DIR --backdrops DIR...
"""

import time
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.network import LEVEL_SPREAD, MEAN_LEVEL
from training.canvas import SIDE, Dice
from training.model import PlantNetwork, log_odds
from training.pictures import Labelled, pictures_in, split
from training.scenes import Sources, patch

BATCH = 12
_HARD = 14  # a stalk is a few pixels, and without it a plant falls apart
Folder = Annotated[Path, typer.Option(exists=True)]
Folders = Annotated[list[Path], typer.Option(exists=True)]


def batch(sources: Sources, dice: Dice) -> tuple[Tensor, ...]:
    patches = [patch(sources, dice) for _ in range(BATCH)]
    rgb, plant, known, hard = (
        torch.from_numpy(np.stack([getattr(each, part) for each in patches]).astype(np.float32))
        for part in ("rgb", "plant", "known", "hard")
    )
    return (rgb.permute(0, 3, 1, 2) - MEAN_LEVEL) / LEVEL_SPREAD, plant.clamp(0, 1), known, hard


def loss(odds: Tensor, plant: Tensor, known: Tensor, hard: Tensor) -> Tensor:
    """Cross-entropy, and each patch's overlap, so that a few thin blades count as a canopy does."""
    entropy = functional.binary_cross_entropy_with_logits(odds, plant, known * (1 + _HARD * hard))
    found = odds.sigmoid()
    shared, total = ((each * known).sum((1, 2)) for each in (found * plant, found**2 + plant**2))
    return 2 * entropy + (1 - (2 * shared + 100) / (total + 100)).mean()


def write_onnx(network: PlantNetwork, out: Path) -> None:
    network.fixed_ends = [weights.detach() for weights in network.ends()]
    sides = {0: "tiles", 2: "rows", 3: "columns"}
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 3, SIDE, SIDE),),
        out,
        input_names=["rgb"],
        output_names=["rules"],
        dynamic_axes={"rgb": sides},
        dynamo=False,
    )


def main(
    out: Path,
    seedlings: Folder,
    field: Folders,
    simulated: Folder,
    backdrops: Folders,
    steps: int = 6000,
    rate: float = 3e-3,
    seed: int = 0,
    bfloat16: Annotated[bool, typer.Option(help="Quicker, if the processor has it.")] = False,
    start: Annotated[Path | None, typer.Option(help="Weights to go on from, such as ours.")] = None,
) -> None:
    def for_training(folder: Path) -> list[Labelled]:
        return [Labelled.read(path) for path in split(pictures_in(folder / "images"))[0]]

    cv2.setNumThreads(1)
    torch.manual_seed(seed)
    dice = Dice(np.random.PCG64(seed))
    sources = Sources(
        for_training(seedlings),
        [for_training(folder) for folder in field],
        [Labelled.read(path) for path in pictures_in(simulated / "images")],
        [[decode_rgb(path.read_bytes()) for path in pictures_in(folder)] for folder in backdrops],
    )
    network = PlantNetwork()
    if start:
        network.start_from(start, torch.cat([batch(sources, dice)[0] for _ in range(4)]))
    else:
        network.start_from_imagenet()
    network.to(memory_format=torch.channels_last)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    fresh = [*network.rises.parameters(), *network.rule.parameters()]
    pretrained = [each for each in network.parameters() if all(each is not new for new in fresh)]
    optimiser = torch.optim.AdamW([{"params": fresh}, {"params": pretrained}], fused=True)
    rates = [rate, rate / 5]  # any faster, and it forgets what it learned on ImageNet
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, steps, pct_start=0.05, cycle_momentum=False
    )
    began, losses = time.monotonic(), []
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        rgb, *labels = batch(sources, dice)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            rules = network(rgb)
        (error := loss(log_odds(rules, rgb), *labels)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        schedule.step()
        losses.append(error.item())
        average.update_parameters(network)
        if step % 250 == 0 or step == steps:
            seconds = time.monotonic() - began
            print(f"step {step}: loss {np.mean(losses[-250:]):.4f}, {seconds:.0f} s", flush=True)
            write_onnx(average.module, out)


if __name__ == "__main__":
    typer.run(main)
