"""An endless stream of a task's examples."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from hough_pose.errors import InputError
from hough_pose.models.registry import network_entry
from hough_pose_train.data import TrainingData
from hough_pose_train.tasks.task import Example, Task
from hough_pose_train.teacher import TEACHER

_MOST_FAULTS_IN_A_ROW = 200


def stage_task(network: str, options: Mapping[str, Any]) -> Task[Any]:
    kind: Callable[..., Task[Any]] = resolve_name(network_entry("color_refine" if network == TEACHER else network).task)
    try:
        return kind(**options)
    except TypeError as error:
        raise InputError(f"the {network} network's task has no weights or options {dict(options)}: {error}") from error


@dataclass
class Batches(IterableDataset[Example]):
    task: Task[Any]
    data: TrainingData
    size: int
    seed: tuple[int, ...]
    _named: set[str] = field(default_factory=set)

    def __iter__(self) -> Iterator[Example]:
        worker = get_worker_info()
        rng = np.random.default_rng([*self.seed, worker.id if worker else 0])
        while True:
            examples = [self._example(rng) for _ in range(self.size)]
            kinds = {key: np.uint8 if value.dtype == np.uint8 else np.float32 for key, value in examples[0].items()}
            yield {key: np.stack([example[key] for example in examples], dtype=kind) for key, kind in kinds.items()}

    def _example(self, rng: Generator) -> Example:
        for _ in range(_MOST_FAULTS_IN_A_ROW):
            try:
                return self.task.example(rng, self.data)
            except InputError as error:
                if (fault := str(error)) not in self._named:
                    self._named.add(fault)
                    logging.getLogger("hough_pose").warning("skipping a sample: %s", fault)
        raise InputError(f"no sample is usable; the last one: {fault}")


def batch_loader(batches: IterableDataset[Example], workers: int, pin_memory: bool = False) -> DataLoader[Example]:
    return DataLoader(batches, None, num_workers=workers, pin_memory=pin_memory, worker_init_fn=_start_worker)


def _start_worker(_worker_id: int) -> None:
    """A worker from a fork server inherits no settings, and OpenCV would start a thread a core in each."""
    cv2.setNumThreads(1)
