"""Everything about a stage that changes as it trains."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from hough_pose.errors import InputError
from hough_pose.networks import build_network
from hough_pose_train.training.checkpoint import load_checkpoint, save_checkpoint
from hough_pose_train.training.optimizer import Optimizer
from hough_pose_train.training.recipe import Recipe

_AVERAGE_EVERY, _AVERAGE_DECAY, _AVERAGE_FROM = 8, 0.98, 1600  # earlier weights are far worse than the newest
_LARGEST_GRADIENT = 5.0


class TrainingState:
    def __init__(self, recipe: Recipe, name: str, device: torch.device) -> None:
        self._recipe, self._stage = recipe, recipe.stages[name]
        torch.manual_seed(recipe.seed)
        self.network = build_network(self._stage.network, self._stage.arguments)
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # The running average is what gets exported, so that a run stopped at a high rate still gives a steady model.
        self._average = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY), use_buffers=True)
        self._optimizer = Optimizer(self.network, self._stage.weight_decay)
        self._parts: dict[str, Any] = {"network": self.network, "average": self._average, "optimizer": self._optimizer}
        self.step, self.seconds = 0, 0.0
        self._history: list[dict[str, Any]] = []

    def descend(self, loss: torch.Tensor, learning_rate: float, data_summary: dict[str, int]) -> None:
        self.network.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), _LARGEST_GRADIENT).isfinite():
            self._optimizer.step(learning_rate)
        if self.step % _AVERAGE_EVERY == 0:
            if self.step < _AVERAGE_FROM:
                self._average.n_averaged.zero_()
            self._average.update_parameters(self.network)
        self.step += 1
        if not self._history or self._history[-1]["data"] != data_summary:
            self._history.append({"data": data_summary, "examples": 0})
        self._history[-1]["examples"] += self._stage.batch_size

    def save(self, path: Path) -> None:
        about = {"modality": self._recipe.modality, "seed": self._recipe.seed, "stage": asdict(self._stage)}
        progress = {"step": self.step, "seconds": self.seconds, "history": self._history}
        save_checkpoint(path, about | progress | {key: part.state_dict() for key, part in self._parts.items()})

    def restore(self, path: Path) -> None:
        saved = load_checkpoint(path)
        if saved["stage"]["arguments"] != self._stage.arguments:
            raise InputError(f"{path} holds another network, {saved['stage']['arguments']}; choose another --out")
        for key, part in self._parts.items():
            part.load_state_dict(saved[key])
        self.step, self.seconds, self._history = saved["step"], saved["seconds"], saved["history"]
