"""Joins the network calls of several frames into batches, so that the code for one frame needs no batched twin."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Arrays = dict[str, np.ndarray]
Network = Callable[[Arrays], Arrays]
Item = TypeVar("Item")
Answer = TypeVar("Answer")

_this_thread = threading.local()


class _Meeting:
    """Each item has a thread. Once all that are left wait for a network, the last to arrive runs the batches."""

    def __init__(self, members: int) -> None:
        self._members, self._lock = members, threading.Lock()
        self._waiting: list[tuple[Network, Arrays, Future[Arrays]]] = []

    def call(self, network: Network, inputs: Arrays) -> Arrays:
        answer: Future[Arrays] = Future()
        with self._lock:
            self._waiting.append((network, inputs, answer))
            self._run_if_complete()
        return answer.result()

    def leave(self) -> None:
        with self._lock:
            self._members -= 1
            self._run_if_complete()

    def _run_if_complete(self) -> None:
        if len(self._waiting) < self._members:
            return
        alike = defaultdict(list)
        for network, inputs, answer in self._waiting:
            alike[network, tuple(value.shape[1:] for value in inputs.values())].append((inputs, answer))
        self._waiting = []
        for (network, _), calls in alike.items():
            try:
                outputs = network({name: np.concatenate([one[name] for one, _ in calls]) for name in calls[0][0]})
            except Exception as error:  # raised again in each thread, which would otherwise wait for ever
                for _, answer in calls:
                    answer.set_exception(error)
                continue
            start = 0
            for inputs, answer in calls:
                rows = slice(start, start := start + len(next(iter(inputs.values()))))
                answer.set_result({name: value[rows] for name, value in outputs.items()})


def call_network(network: Network, inputs: Arrays) -> Arrays:
    meeting = getattr(_this_thread, "meeting", None)
    return meeting.call(network, inputs) if meeting else network(inputs)


def in_batches(job: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    meeting = _Meeting(len(items))

    def attend(item: Item) -> Answer:
        _this_thread.meeting = meeting
        try:
            return job(item)
        finally:
            meeting.leave()

    with ThreadPoolExecutor(max(len(items), 1)) as threads:
        return list(threads.map(attend, items))
