"""The CUDA back end. It also runs on the CPU, which is how its parity is tested without a GPU."""

from __future__ import annotations

import numpy as np
import safetensors.torch
import torch

from hough_pose.errors import InputError
from hough_pose.model import Model, Stage
from hough_pose.networks import build_network


def torch_device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device '{name}' is not there: torch {torch.__version__} sees {torch.cuda.device_count()} GPUs"
        )
    return device


def load_weights(model: Model, stage: Stage) -> dict[str, torch.Tensor]:
    return safetensors.torch.load(model.read(stage, "safetensors"))


class TorchRunner:
    def __init__(self, model: Model, stage: Stage, device: str) -> None:
        self._device, self._outputs = torch_device(device), stage.outputs
        self._network = build_network(stage.network, stage.arguments)
        self._network.load_state_dict(load_weights(model, stage))
        self._network.eval().to(self._device)

    def __call__(self, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        # TF32 convolutions would make a GPU's answers differ from the CPU's.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            outputs = self._network(
                **{name: torch.from_numpy(value).to(self._device) for name, value in inputs.items()}
            )
            return {name: outputs[name].cpu().numpy() for name in self._outputs}
