"""Nothing leaves the user's machine, and nothing is queued for that."""

import os
import subprocess
import sys

import pytest

from helpers import ROOT, SAMPLE

ESTIMATE = ["-m", "hough_pose_ros", "estimate", SAMPLE / "000_depth.png"]
TRAINER_FIRST = [
    "-c",
    "import sys, hough_pose_train.export.quantise, onnxruntime; onnxruntime.InferenceSession(sys.argv[1])",
    ROOT / "hough_pose/shipped_model/depth_search.onnx",
]


@pytest.mark.parametrize(("package", "arguments"), [("hough_pose", ESTIMATE), ("hough_pose_train", TRAINER_FIRST)])
def test_onnx_runtime_leaves_no_telemetry_in_the_home_folder(tmp_path, package, arguments):
    pytest.importorskip(package)
    environment = {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    assert list(tmp_path.iterdir()) == []
