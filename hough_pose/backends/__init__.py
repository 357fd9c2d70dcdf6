"""Runs a stage's network: ONNX Runtime on the CPU, and torch on CUDA."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from hough_pose.backends.runner import Runner
from hough_pose.errors import InputError
from hough_pose.models.manifest import Model, Stage

# ONNX Runtime stores a device id and queues uploads as it is imported, before any call could switch that off.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_MOST_PARAMETERS_FOR_A_CPU = 1_500_000
_NVIDIA_DRIVER = Path("/dev/nvidiactl")


def resolve_device(device: str, stages: Sequence[Stage]) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InputError(f"device must be auto, cpu, cuda or cuda:N, not '{device}'")
    if device != "auto":
        return device
    # A small network on one crop is done on a CPU before a GPU has launched its kernels and sent the answer back.
    is_heavy = any(stage.training.get("parameters", 0) > _MOST_PARAMETERS_FOR_A_CPU for stage in stages)
    if is_heavy and _NVIDIA_DRIVER.exists() and find_spec("torch") and find_spec("safetensors"):
        import torch

        return "cuda" if torch.cuda.is_available() else "cpu"
    return "cpu"


def open_runner(model: Model, stage: Stage, device: str, threads: int) -> Runner:
    if device == "cpu":
        from hough_pose.backends.onnx_runner import OnnxRunner

        return OnnxRunner(model, stage, threads)
    try:
        from hough_pose.backends.torch_runner import TorchRunner
    except ModuleNotFoundError as error:
        raise InputError(f"device '{device}' needs {error.name}: install hough_pose_ros[cuda]") from error
    return TorchRunner(model, stage, device)
