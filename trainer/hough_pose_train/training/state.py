"""Everything about a stage that changes as it trains."""

from __future__ import annotations

import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from hough_pose.backends.torch_runner import load_weights
from hough_pose.errors import InputError
from hough_pose_train.teacher import build_trainable
from hough_pose_train.training.checkpoint import load_checkpoint, save_checkpoint
from hough_pose_train.training.optimizer import OPTIMIZERS
from hough_pose_train.training.recipe import Recipe, open_model

_AVERAGE_EVERY, _AVERAGE_DECAY, _AVERAGE_FROM = 8, 0.98, 1600  # earlier weights are far worse than the newest
_LARGEST_GRADIENT = 5.0
_KEPT_OUTPUTS = {"shape": 100.0, "points": 200.0, "landmark_confidence": 1.0, "pose_class": 1.0}


class TrainingState:
    def __init__(self, recipe: Recipe, name: str, device: torch.device) -> None:
        self._recipe, self._stage = recipe, recipe.stages[name]
        self._device_name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
        torch.manual_seed(recipe.seed)
        self.network = build_trainable(self._stage.network, self._stage.arguments)
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._history: list[dict[str, Any]] = []
        self._learning_rate = self._stage.learning_rate * (recipe.fine_tuning_rate if recipe.init else 1)
        self._original = self._start_from(recipe.init, name) if recipe.init else None
        # The running average is what gets exported, so that a run stopped at a high rate still gives a steady model.
        self._average = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY), use_buffers=True)
        self._optimizer = OPTIMIZERS[self._stage.optimizer](self.network, self._stage.weight_decay)
        self._parts: dict[str, Any] = {"network": self.network, "average": self._average, "optimizer": self._optimizer}
        self.step, self.seconds = 0, 0.0

    def _start_from(self, model_name: str, name: str) -> torch.nn.Module | None:
        """The original, if it is to be preserved."""
        model = open_model(model_name)
        stage = model.modalities.get(self._recipe.modality, {}).get(name)
        ours = self.network.state_dict()  # which may have further layers
        theirs = load_weights(model, stage) if stage and stage.network == self._stage.network else {}
        if not stage or not theirs or any(key not in ours or ours[key].shape != theirs[key].shape for key in theirs):
            raise InputError(f"{model.folder} has no {self._stage.network} network with {self._stage.arguments}")
        self.network.load_state_dict(ours | theirs)
        self._history = stage.training["history"]
        if not self._recipe.preserve:
            return None
        for layer in self.network.modules():  # one short recording would skew their statistics
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.eval()
        return copy.deepcopy(self.network)

    def forgetting(self, outputs: dict[str, torch.Tensor], inputs: list[torch.Tensor]) -> dict[str, torch.Tensor]:
        """When fine-tuning, a loss that keeps the landmarks near the original's, since few recordings label them."""
        if self._original is None or not (kept := _KEPT_OUTPUTS.keys() & outputs.keys()):
            return {}
        with torch.no_grad():
            before = self._original(*inputs)
        changes = [(outputs[name] - before[name]).abs().mean() * _KEPT_OUTPUTS[name] for name in sorted(kept)]
        return {"forgetting": torch.stack(changes).sum()}

    def descend(self, loss: torch.Tensor, progress: float) -> None:
        self.network.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), _LARGEST_GRADIENT).isfinite():
            self._optimizer.step(self._learning_rate, self.step, progress)
        if self.step % _AVERAGE_EVERY == 0:
            if self.step < _AVERAGE_FROM:
                self._average.n_averaged.zero_()
            self._average.update_parameters(self.network)
        self.step += 1

    def count(self, examples: int, data_summary: dict[str, int]) -> None:
        if not self._history or self._history[-1]["data"] != data_summary:
            self._history.append({"data": data_summary, "examples": 0})
        self._history[-1]["examples"] += examples

    def save(self, path: Path) -> None:
        about = {key: getattr(self._recipe, key) for key in ("modality", "seed", "init", "fold", "without")}
        about |= {"stage": asdict(self._stage), "device": self._device_name}
        progress = {"step": self.step, "seconds": self.seconds, "history": self._history}
        save_checkpoint(path, about | progress | {key: part.state_dict() for key, part in self._parts.items()})

    def restore(self, path: Path) -> None:
        saved = load_checkpoint(path)
        for key, part in self._parts.items():
            part.load_state_dict(saved[key])
        self.step, self.seconds, self._history = saved["step"], saved["seconds"], saved["history"]
