"""A per-face stage is a network, a task and one entry in the registry. This one reads how bright a face is."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from helpers import PHOTO_CAMERA
from hough_pose import Estimator, Frame, Tracker
from hough_pose.models import registry
from hough_pose.networks.layers import Network
from hough_pose_train.cli import main

RECIPE = """
{modality: color, minutes: 0.03, seed: 0, device: cpu, stages: {brightness: {network: brightness, arguments: {},
  settings: {white: 255}, share: 1, batch_size: 8, learning_rate: 0.3, weight_decay: 0, optimizer: adamw}}}
"""


class BrightnessNetwork(Network):
    outputs = ("brightness",)

    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.full((1,), 0.5))

    def example_inputs(self):
        return {"image": torch.randint(256, (2, 8, 8, 3), dtype=torch.uint8)}

    def forward(self, image):
        return {"brightness": image.float().mean((1, 2, 3)) / 255 * self.gain}


class BrightnessTask:
    def example(self, rng, data):
        image = np.full((8, 8, 3), rng.integers(256), np.uint8)
        return {"image": image, "truth": np.array(image.mean() / 255)}

    def losses(self, outputs, batch):
        return {"brightness": (outputs["brightness"] - batch["truth"]).square().mean()}


class Brightness:
    def __init__(self, network, white):
        self.network, self.white = network, white

    def __call__(self, frame, heads):
        crops = [frame.color[y : y + 8, x : x + 8] for x, y in (head.pixels[30].astype(int) for head in heads)]
        for head, crop, value in zip(heads, crops, self.network(image=np.array(crops))["brightness"], strict=True):
            head.brightness = value * self.white, crop.mean()


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(sys.modules, "brightness", SimpleNamespace(**globals()))
    networks = {"brightness": registry.NetworkEntry("brightness:BrightnessNetwork", "brightness:BrightnessTask")}
    registry.COMPONENTS.append(registry.Component("color", "brightness:Brightness", networks, is_attribute=True))
    yield
    registry.COMPONENTS.pop()


def test_a_registered_stage_trains_exports_and_runs_on_every_face(registered, photo_sets, tmp_path, photo, frames):
    (tmp_path / "recipe.yaml").write_text(RECIPE)
    assert main(["train", str(tmp_path / "recipe.yaml"), f"--data={photo_sets}", f"--out={tmp_path}/run"]) == 0
    assert main(["export", f"{tmp_path}/run", "--onto=shipped", f"--out={tmp_path}/model"]) == 0
    estimator, frame = Estimator(tmp_path / "model"), Frame(color=photo, color_camera=PHOTO_CAMERA)
    for (head,) in (estimator.estimate(frame), Tracker(estimator).update(frame)):
        assert head.brightness[0] == pytest.approx(head.brightness[1], rel=0.2)
    assert [hasattr(head, "brightness") for head in estimator.estimate(frames[0])] == [False, False]
