"""Data echoing (Choi et al., 2019): a GPU trains faster than workers make examples, so it sees each a few times."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from hough_pose_train.tasks.task import Task, Varying

Batch = dict[str, Tensor]
_POOL_BATCHES = 200  # so that an example's repeats lie hundreds of steps apart


def echoed(fresh: Iterator[Batch], repeats: int, task: Task[Any]) -> Iterator[Batch]:
    """For each fresh batch, `repeats` batches drawn from the latest ones, on the device that they are on."""
    pool: Batch = {}
    for count, batch in enumerate(fresh):
        if not pool:
            pool = {key: value.new_empty((_POOL_BATCHES, *value.shape)) for key, value in batch.items()}
        for key, value in batch.items():
            pool[key][count % _POOL_BATCHES] = value
        yield batch
        for _ in range(repeats - 1):
            rows = torch.randint(min(count + 1, _POOL_BATCHES) * len(value), (len(value),), device=value.device)
            echo = {key: values.flatten(0, 1)[rows] for key, values in pool.items()}
            yield task.vary(echo) if isinstance(task, Varying) else echo
