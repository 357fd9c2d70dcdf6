"""The one training loop. Its schedule follows the clock, so a run ends on time on any machine."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path

import torch

from hough_pose_train.data import TrainingData
from hough_pose_train.training.batches import Batches, batch_loader, stage_task
from hough_pose_train.training.checkpoint import checkpoint_path
from hough_pose_train.training.distributed import DistributedContext, has_fast_bfloat16
from hough_pose_train.training.echoing import Batch, echoed
from hough_pose_train.training.logger import TrainingLogger
from hough_pose_train.training.recipe import Recipe
from hough_pose_train.training.state import TrainingState

_CHECKPOINT_SECONDS = 60
_EXAMPLES_FOR_STATISTICS = 512


def train_stage(
    recipe: Recipe, name: str, data: TrainingData, run: Path, context: DistributedContext, workers: int
) -> None:
    """Trains until the stage's share of the minutes is spent, counting what its checkpoint already had."""
    stage, path, device = recipe.stages[name], checkpoint_path(run, name), context.device
    state, task = TrainingState(recipe, name, device), stage_task(stage.network, stage.loss_weights | stage.task)
    inputs = list(state.network.example_inputs())
    if path.exists():
        state.restore(path)
    elif not recipe.init and state.network.needs_statistics:
        sample = next(iter(Batches(task, data, _EXAMPLES_FOR_STATISTICS, (recipe.seed,))))
        state.network.measure_inputs(torch.from_numpy(sample[inputs[0]]).to(device))
    stream = Batches(task, data, stage.batch_size, (recipe.seed, state.step, context.rank))
    loader = batch_loader(stream, workers, pin_memory=device.type == "cuda")
    batches: Iterator[Batch] = (
        {key: value.to(device, non_blocking=True) for key, value in one.items()} for one in loader
    )
    batches = echoed(batches, stage.echoes, task) if stage.echoes > 1 else batches
    torch.backends.cudnn.benchmark = True  # every batch has the same shape
    network, budget = context.sharing(state.network), recipe.minutes * 60 * stage.share
    began, saved_at = time.monotonic() - state.seconds, state.seconds
    with closing(TrainingLogger(run, name, state.seconds, budget)) if context.is_main else nullcontext() as logger:
        while state.seconds < budget:
            batch = next(batches)
            # Not under torch.compile: in torch 2.13 its CPU gradients for the search network are wrong.
            with torch.autocast(device.type, torch.bfloat16, has_fast_bfloat16(device)):
                outputs = network(*(batch[key] for key in inputs))
                forgetting = state.forgetting(outputs, [batch[key] for key in inputs])
            losses = task.losses(outputs, batch) | forgetting
            state.descend(torch.stack(list(losses.values())).sum(), state.seconds / budget)
            state.count(stage.batch_size * context.size, data.summary)
            state.seconds = context.broadcast(time.monotonic() - began)
            if logger:
                logger.add(losses, state.seconds)
                if state.seconds - saved_at > _CHECKPOINT_SECONDS or state.seconds >= budget:
                    state.save(path)
                    logger.write(state.step, state.seconds, batch[inputs[0]])
                    saved_at = state.seconds
