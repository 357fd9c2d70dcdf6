"""An endless stream of a task's examples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch.utils.data import IterableDataset, get_worker_info

from hough_pose_train.data.dataset import Dataset
from hough_pose_train.training.task import Task


@dataclass
class Batches(IterableDataset[dict[str, np.ndarray]]):
    task: Task
    data: Dataset
    size: int
    seed: tuple[int, ...]

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        worker = get_worker_info()
        rng = np.random.default_rng([*self.seed, worker.id if worker else 0])
        while True:
            examples = [self.task.example(rng, self.data) for _ in range(self.size)]
            yield {key: np.stack([example[key] for example in examples], dtype=np.float32) for key in examples[0]}
