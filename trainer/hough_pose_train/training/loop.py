"""The one training loop. Its schedule follows the clock, so a run ends on time on any machine."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, IterableDataset
from tqdm import tqdm

from hough_pose.errors import InputError
from hough_pose.networks import build_network
from hough_pose_train.data.dataset import Dataset
from hough_pose_train.training.checkpoint import checkpoint_path, load_checkpoint, save_checkpoint
from hough_pose_train.training.optimizer import Optimizer
from hough_pose_train.training.recipe import Recipe
from hough_pose_train.training.refine_task import RefineTask
from hough_pose_train.training.search_task import SearchTask
from hough_pose_train.training.task import Task

_TASKS: dict[str, Task] = {"depth_search": SearchTask(), "depth_refine": RefineTask()}
_CHECKPOINT_SECONDS = 60
_WARM_UP_STEPS, _DECAY_SHARE = 100, 0.6
_AVERAGE_EVERY, _AVERAGE_DECAY = 8, 0.98


@dataclass
class Batches(IterableDataset[dict[str, np.ndarray]]):
    task: Task
    data: Dataset
    size: int
    seed: tuple[int, ...]

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        worker = torch.utils.data.get_worker_info()
        rng = np.random.default_rng([*self.seed, worker.id if worker else 0])
        while True:
            examples = [self.task.example(rng, self.data) for _ in range(self.size)]
            yield {key: np.stack([example[key] for example in examples], dtype=np.float32) for key in examples[0]}


def _has_fast_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def train_stage(recipe: Recipe, name: str, data: Dataset, run: Path, device: torch.device, workers: int) -> None:
    """Trains until the stage's share of the minutes is spent, counting what its checkpoint already had."""
    stage, path = recipe.stages[name], checkpoint_path(run, name)
    torch.manual_seed(recipe.seed)
    network = build_network(stage.network, stage.arguments)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY), use_buffers=True)
    optimizer = Optimizer(network, stage.weight_decay)
    step, seconds, history = 0, 0.0, []
    if path.exists():
        state = load_checkpoint(path)
        if (state["stage"]["network"], state["stage"]["arguments"]) != (stage.network, stage.arguments):
            raise InputError(f"{path} holds another network, {state['stage']['arguments']}; choose another --out")
        network.load_state_dict(state["network"])
        average.load_state_dict(state["average"])
        optimizer.load_state_dict(state["optimizer"])
        step, seconds, history = state["step"], state["seconds"], state["history"]

    budget, task = recipe.minutes * 60 * stage.share, _TASKS[stage.network]
    batches = iter(DataLoader(Batches(task, data, stage.batch_size, (recipe.seed, step)), None, num_workers=workers))
    # Not torch.compile: in torch 2.13 its gradients for the search network are wrong.
    inputs = list(network.example_inputs())
    if not history or history[-1]["data"] != data.summary:
        history.append({"data": data.summary, "examples": 0})
    totals: Counter[str] = Counter()
    began, saved_at, saved_step = time.monotonic() - seconds, seconds, step
    with tqdm(
        desc=name,
        total=budget,
        initial=min(seconds, budget),
        mininterval=5,
        bar_format="{l_bar}{bar}| {remaining} left{postfix}",
    ) as bar:
        while seconds < budget:
            batch = {key: value.to(device) for key, value in next(batches).items()}
            with torch.autocast(device.type, torch.bfloat16, _has_fast_bfloat16(device)):
                outputs = network(*(batch[key] for key in inputs))
            losses = task.losses(outputs, batch)
            network.zero_grad()
            torch.stack(list(losses.values())).sum().backward()
            step += 1
            if torch.nn.utils.clip_grad_norm_(network.parameters(), 5).isfinite():
                optimizer.step(
                    stage.learning_rate * min(step / _WARM_UP_STEPS, 1, (1 - seconds / budget) / _DECAY_SHARE)
                )
            if step % _AVERAGE_EVERY == 1:
                if step * (1 - _AVERAGE_DECAY) < 4 * _AVERAGE_EVERY:
                    average.n_averaged.zero_()  # early weights are far worse than the newest
                average.update_parameters(network)

            totals.update({key: value.item() for key, value in losses.items()})
            history[-1]["examples"] += stage.batch_size
            seconds = time.monotonic() - began
            bar.update(min(seconds, budget) - bar.n)
            if seconds - saved_at > _CHECKPOINT_SECONDS or seconds >= budget:
                means = {key: round(total / (step - saved_step), 4) for key, total in totals.items()}
                bar.set_postfix(means)
                states = {
                    "network": network.state_dict(),
                    "average": average.state_dict(),
                    "optimizer": optimizer.state_dict(),
                }
                about = {"modality": recipe.modality, "stage": asdict(stage), "seed": recipe.seed, "history": history}
                save_checkpoint(path, {**states, **about, "step": step, "seconds": seconds})
                with (run / f"{name}-losses.jsonl").open("a") as log:
                    print(json.dumps({"step": step, "seconds": round(seconds), **means}), file=log)
                totals, saved_at, saved_step = Counter(), seconds, step
