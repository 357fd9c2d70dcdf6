"""Runs a stage's network: ONNX Runtime on the CPU, and torch on CUDA."""

from __future__ import annotations

import re
from typing import Protocol

import numpy as np

from hough_pose.errors import InputError
from hough_pose.model import Model, Stage


class Runner(Protocol):
    def __call__(self, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """float32 batches in and out, under the network's names for them."""


def resolve_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InputError(f"device must be auto, cpu, cuda or cuda:N, not '{device}'")
    # The networks take well under a millisecond on a CPU, which is less than importing torch is worth.
    return "cpu" if device == "auto" else device


def open_runner(model: Model, stage: Stage, device: str, threads: int) -> Runner:
    if device == "cpu":
        from hough_pose.backends.onnx_runner import OnnxRunner

        return OnnxRunner(model, stage, threads)
    try:
        from hough_pose.backends.torch_runner import TorchRunner
    except ModuleNotFoundError as error:
        raise InputError(f"device '{device}' needs {error.name}: install hough_pose_ros[cuda]") from error
    return TorchRunner(model, stage, device)
