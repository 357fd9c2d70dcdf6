"""The one training loop. Its schedule follows the clock, so a run ends on time on any machine."""

from __future__ import annotations

import json
import time
from pathlib import Path

import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from hough_pose_train.data.dataset import Dataset
from hough_pose_train.training.batches import Batches
from hough_pose_train.training.checkpoint import checkpoint_path
from hough_pose_train.training.color_refine_task import ColorRefineTask
from hough_pose_train.training.color_search_task import ColorSearchTask
from hough_pose_train.training.recipe import Recipe
from hough_pose_train.training.refine_task import RefineTask
from hough_pose_train.training.search_task import SearchTask
from hough_pose_train.training.state import TrainingState
from hough_pose_train.training.task import Task

_TASKS: dict[str, Task] = {"depth_search": SearchTask(), "depth_refine": RefineTask(), "color_search": ColorSearchTask(), "color_refine": ColorRefineTask()}
_CHECKPOINT_SECONDS = 60
_WARM_UP_STEPS, _DECAY_SHARE = 100, 0.6
_BAR = "{l_bar}{bar}| {remaining} left{postfix}"


def _has_fast_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def train_stage(recipe: Recipe, name: str, data: Dataset, run: Path, device: torch.device, workers: int) -> None:
    """Trains until the stage's share of the minutes is spent, counting what its checkpoint already had."""
    stage, path, state = recipe.stages[name], checkpoint_path(run, name), TrainingState(recipe, name, device)
    if path.exists():
        state.restore(path)
    budget, task = recipe.minutes * 60 * stage.share, _TASKS[stage.network]
    stream = Batches(task, data, stage.batch_size, (recipe.seed, state.step))
    batches, inputs = iter(DataLoader(stream, None, num_workers=workers)), list(state.network.example_inputs())
    began, saved_at = time.monotonic() - state.seconds, state.seconds
    recent: list[dict[str, float]] = []
    with tqdm(desc=name, total=budget, initial=min(state.seconds, budget), mininterval=5, bar_format=_BAR) as bar:
        while state.seconds < budget:
            batch = {key: value.to(device) for key, value in next(batches).items()}
            # Not under torch.compile: in torch 2.13 its CPU gradients for the search network are wrong.
            with torch.autocast(device.type, torch.bfloat16, _has_fast_bfloat16(device)):
                outputs = state.network(*(batch[key] for key in inputs))
            losses = task.losses(outputs, batch)
            pace = min((state.step + 1) / _WARM_UP_STEPS, 1, (1 - state.seconds / budget) / _DECAY_SHARE)
            state.descend(torch.stack(list(losses.values())).sum(), stage.learning_rate * pace, data.summary)

            recent.append({key: value.item() for key, value in losses.items()})
            state.seconds = time.monotonic() - began
            bar.update(min(state.seconds, budget) - bar.n)
            if state.seconds - saved_at > _CHECKPOINT_SECONDS or state.seconds >= budget:
                state.save(path)
                means = {key: round(sum(one[key] for one in recent) / len(recent), 4) for key in losses}
                bar.set_postfix(means)
                with (run / f"{name}-losses.jsonl").open("a") as log:
                    print(json.dumps({"step": state.step, "seconds": round(state.seconds), **means}), file=log)
                recent, saved_at = [], state.seconds
