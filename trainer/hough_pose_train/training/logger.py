"""What a run tells about itself: a progress bar, a file of losses, and TensorBoard's curves and pictures."""

from __future__ import annotations

import json
from pathlib import Path

import torch
from tensorboardX import SummaryWriter
from torch import Tensor
from tqdm import tqdm

_BAR = "{l_bar}{bar}| {remaining} left{postfix}"
_PICTURES = 16


class TrainingLogger:
    def __init__(self, run: Path, stage: str, seconds: float, budget: float) -> None:
        self._log, self._budget = run / f"{stage}-losses.jsonl", budget
        self._board = SummaryWriter(str(run / "tensorboard" / stage))
        self._bar = tqdm(desc=stage, total=budget, initial=min(seconds, budget), mininterval=5, bar_format=_BAR)
        self._recent: list[Tensor] = []
        self._names: list[str] = []

    def add(self, losses: dict[str, Tensor], seconds: float) -> None:
        self._names = list(losses)
        self._recent.append(torch.stack(list(losses.values())).detach())  # reading them now would stall a GPU
        self._bar.update(min(seconds, self._budget) - self._bar.n)

    def write(self, step: int, seconds: float, images: Tensor) -> None:
        averages = torch.stack(self._recent).nanmean(0).tolist()
        means, self._recent = {name: round(mean, 4) for name, mean in zip(self._names, averages, strict=True)}, []
        self._bar.set_postfix(means)
        with self._log.open("a") as log:
            print(json.dumps({"step": step, "seconds": round(seconds), **means}), file=log)
        for name, mean in means.items():
            self._board.add_scalar(f"loss/{name}", mean, step)
        self._board.add_images("examples", _shown(images[:_PICTURES].float().cpu()), step, dataformats="NHWC")
        self._board.flush()

    def close(self) -> None:
        self._bar.close()
        self._board.close()


def _shown(images: Tensor) -> Tensor:
    """RGB from 0 to 1, each stretched by its own spread, which suits depth and colour alike."""
    images = images.reshape(*images.shape[:3], -1).expand(-1, -1, -1, 3)
    centred = images - images.flatten(1).median(1).values[:, None, None, None]
    spread = centred.abs().flatten(1).median(1).values.clamp(min=0.03)[:, None, None, None]
    return (0.5 + centred / (6 * spread)).clamp(0, 1)
