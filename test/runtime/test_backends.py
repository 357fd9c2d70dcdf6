import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from helpers import SAMPLE
from hough_pose import Estimator, Frame, InputError
from hough_pose.backends.onnx_runner import OnnxRunner
from hough_pose.models.manifest import SHIPPED_MODEL


def test_the_cpu_path_imports_no_torch_ros_or_trainer(tmp_path):
    program = (
        "import sys; from hough_pose_ros.cli import main; assert main(sys.argv[1:]) == 0;"
        "assert not {'torch', 'scipy', 'rclpy', 'hough_pose_train'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, "estimate", SAMPLE, "-o", tmp_path / "heads.csv"], check=True)


@pytest.mark.parametrize(
    ("device", "cause"), [("cuda:99", "is not there|needs (torch|safetensors)"), ("gpu", "must be auto, cpu")]
)
def test_a_missing_device_is_a_clear_error(device, cause):
    with pytest.raises(InputError, match=cause):
        Estimator(device=device)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def from_the_future(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("depth_refine.onnx", flip_a_bit, "damaged"),
        ("depth_search.onnx", lambda path: path.write_bytes(path.read_bytes()[:1000]), "damaged"),
        ("depth_search.onnx", lambda path: path.unlink(), "No such file"),
        ("manifest.json", lambda path: path.unlink(), "No such file"),
        ("manifest.json", lambda path: path.write_text("{"), "damaged"),
        ("manifest.json", lambda path: path.write_text('{"format_version": 1, "modalities": {}}'), "lacks 'depth'"),
        ("manifest.json", from_the_future, "format 99"),
    ],
)
def test_a_damaged_model_names_the_file_and_the_cause(tmp_path, name, damage, cause):
    model = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    damage(model / name)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        Estimator(model)


def test_the_shipped_depth_networks_saw_synthetic_data_only(estimator):
    for stage in estimator.model.modalities["depth"].values():
        assert [one["data"]["biwi_frames"] for one in stage.training["history"]] == [0] * len(stage.training["history"])


def test_a_batch_of_unlike_frames_gives_each_one_s_heads_from_shared_network_calls(frames, rgbd, photo, monkeypatch):
    estimator, sizes, run = Estimator(), [], OnnxRunner._run
    batch = [*frames[:3], rgbd, Frame(color=photo), Frame(color=photo[:9])]
    alone = [[head.position for head in estimator.estimate(frame)] for frame in batch]
    monkeypatch.setattr(
        OnnxRunner, "_run", lambda self, inputs: sizes.append(len(inputs.get("ranges", ()))) or run(self, inputs)
    )
    for heads, expected in zip(estimator.estimate_batch(batch), alone, strict=True):
        np.testing.assert_allclose([head.position for head in heads], expected, atol=1e-3)
    assert max(sizes) == 4
    with pytest.raises(InputError, match="float depth"):
        estimator.estimate_batch([frames[0], Frame(frames[0].depth.astype(float), frames[0].depth_camera)])
