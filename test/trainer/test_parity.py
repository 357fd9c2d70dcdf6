"""torch against ONNX Runtime, both in full precision, and the shipped 8-bit graphs against both."""

from dataclasses import replace
from functools import cache

import numpy as np
import onnxruntime
import pytest
import torch

from helpers import degrees_between, nearest_first
from hough_pose import Estimator
from hough_pose.backends import open_runner
from hough_pose.backends.torch_runner import TorchRunner, load_weights
from hough_pose.models.manifest import Model
from hough_pose.models.registry import components_of, is_attribute
from hough_pose.networks import build_network
from hough_pose_train.export.graph import to_onnx

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))
SHIPPED = Model.open()


def float_graph(stage):
    network = build_network(stage.network, stage.arguments)
    network.load_state_dict(load_weights(SHIPPED, stage))
    session = onnxruntime.InferenceSession(to_onnx(network, stage.outputs))
    return lambda **inputs: dict(zip(stage.outputs, session.run(None, inputs), strict=True))


def estimator_on(runner_of):
    estimator = Estimator()
    for modality, named in SHIPPED.modalities.items():
        stages = [stage for stage in named.values() if not is_attribute(stage.network)]
        (component,) = components_of(modality, [stage.network for stage in stages])
        settings = {key: value for stage in stages for key, value in stage.settings.items()}
        estimator.detectors[modality] = component.build(*map(runner_of, stages), **settings)
    return estimator


@cache
def reference():
    return estimator_on(float_graph)


def assert_agrees(estimator, rgbd, frames, degrees, share_of_range):
    for frame in (*frames[::10], rgbd, replace(rgbd, depth=None)):
        pairs = list(zip(*(nearest_first(one.estimate(frame)) for one in (estimator, reference())), strict=True))
        assert pairs
        for head, expected in pairs:
            assert degrees_between(head.rotation, expected.rotation) < degrees
            np.testing.assert_allclose(head.landmarks, expected.landmarks, atol=share_of_range * expected.position[2])


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_torch_agrees_with_onnx_runtime(rgbd, frames, device):
    assert_agrees(
        estimator_on(lambda stage: TorchRunner(SHIPPED, stage, device, half=False)), rgbd, frames, 0.1, 3.5e-4
    )


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_each_device_s_quick_precision_stays_close(rgbd, frames, device):
    assert_agrees(Estimator(device=device), rgbd, frames, 2, 0.008)


@pytest.mark.parametrize("name", ["eyes", "appearance"])
def test_the_per_face_graphs_agree_with_torch(name):
    stage = SHIPPED.modalities["color"][name]
    inputs = {key: value.numpy() for key, value in build_network(name, stage.arguments).example_inputs().items()}
    expected = TorchRunner(SHIPPED, stage, "cpu", half=False)(**inputs)
    for key, values in open_runner(SHIPPED, stage, "cpu", 1)(**inputs).items():
        np.testing.assert_allclose(values, expected[key], atol=1e-3, rtol=1e-3)
