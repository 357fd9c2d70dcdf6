"""The CUDA back end. It also runs on the CPU, which is how its parity is tested without a GPU."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import safetensors.torch
import torch

from hough_pose.backends.runner import Arrays, Runner
from hough_pose.errors import InputError
from hough_pose.models.manifest import Model, Stage
from hough_pose.networks import build_network

Tensors = dict[str, torch.Tensor]
Layout = tuple[tuple[str, tuple[int, ...], str], ...]  # each input's name, shape and type

_WARM_UP_RUNS, _MOST_GRAPHS = 3, 16
_RUNS_BEFORE_A_GRAPH = 3  # photos of many sizes would each pay for one


def torch_device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device '{name}' is not there: torch {torch.__version__} sees {torch.cuda.device_count()} GPUs"
        )
    return device


def load_weights(model: Model, stage: Stage) -> Tensors:
    return safetensors.torch.load(model.read(stage, "safetensors"))


class TorchRunner(Runner):
    """On a GPU the convolutions run in half precision, unless `half` is off."""

    def __init__(self, model: Model, stage: Stage, device: str, half: bool = True) -> None:
        self._device, self._outputs = torch_device(device), stage.outputs
        self._is_half = half and self._device.type == "cuda"
        self._network = build_network(stage.network, stage.arguments)
        self._network.load_state_dict(load_weights(model, stage))
        self._network.eval().to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._recorded = lru_cache(_MOST_GRAPHS)(self._record)
        self._recent: deque[Layout] = deque(maxlen=2 * _MOST_GRAPHS)

    def _forward(self, inputs: Tensors) -> tuple[torch.Tensor, dict[str, torch.Size]]:
        """All outputs in one row, so that one transfer brings them back, and their shapes."""
        # TF32 convolutions would make a GPU's full precision differ from the CPU's.
        with (
            torch.no_grad(),
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
            torch.autocast("cuda", torch.float16, self._is_half, cache_enabled=False),
        ):
            outputs = self._network(**inputs)
        row = torch.cat([outputs[name].float().flatten() for name in self._outputs])
        return row, {name: outputs[name].shape for name in self._outputs}

    def _record(self, layout: Layout) -> Callable[[Arrays], Arrays]:
        """A CUDA graph for inputs of one shape. It launches hundreds of small kernels at once."""
        staged = {name: torch.from_numpy(np.ones(shape, kind)).pin_memory() for name, shape, kind in layout}
        inputs = {name: value.to(self._device) for name, value in staged.items()}
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UP_RUNS):
                row, shapes = self._forward(inputs)
        torch.cuda.synchronize()
        answer = torch.empty(len(row), pin_memory=True)
        with torch.cuda.graph(graph, stream=stream):
            row, _ = self._forward(inputs)

        def replay(arrays: Arrays) -> Arrays:
            for name, array in arrays.items():
                staged[name].numpy()[: len(array)] = array
                inputs[name].copy_(staged[name], non_blocking=True)
            graph.replay()
            answer.copy_(row, non_blocking=True)
            torch.cuda.current_stream().synchronize()
            return _unpacked(answer.clone(), shapes)

        return replay

    def _run(self, inputs: Arrays) -> Arrays:
        # Batches are padded to a power of two, so that a few graphs serve any number of heads.
        rows = len(next(iter(inputs.values())))
        size = 1 << (rows - 1).bit_length()
        layout = tuple((name, (size, *value.shape[1:]), value.dtype.str) for name, value in inputs.items())
        self._recent.append(layout)
        if self._device.type == "cuda" and self._recent.count(layout) >= _RUNS_BEFORE_A_GRAPH:
            with torch.cuda.device(self._device):
                return {name: value[:rows] for name, value in self._recorded(layout)(inputs).items()}
        row, shapes = self._forward({name: torch.tensor(value, device=self._device) for name, value in inputs.items()})
        return _unpacked(row.cpu(), shapes)


def _unpacked(row: torch.Tensor, shapes: dict[str, torch.Size]) -> Arrays:
    parts = row.split([shape.numel() for shape in shapes.values()])
    return {name: part.view(shape).numpy() for (name, shape), part in zip(shapes.items(), parts, strict=True)}
