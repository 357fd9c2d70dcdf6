"""What earlier releases stored still opens. Each release's own code, from the history, writes the files."""

import io
import os
import subprocess
import sys
import tarfile

import numpy as np
import pytest

from helpers import PHOTO_CAMERA, ROOT, SAMPLE, degrees_between, nearest_first, sample_truth
from hough_pose import Estimator, Frame, Tracker
from hough_pose.sources.recording import open_recordings
from hough_pose_train.cli import main
from hough_pose_train.training.checkpoint import checkpoint_path, load_checkpoint

RELEASES = {"0.1.0": "20bee69", "0.2.0": "3741b98"}
# The run stops before its export, which takes most of the time and which today's code is about to repeat.
TRAIN = """
import sys, hough_pose_train.training.run as run
from hough_pose_train.cli import main
run.export_model = lambda *arguments, **options: None
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    folders = ["hough_pose", "hough_pose_ros", "trainer"]
    archive = subprocess.run(["git", "archive", RELEASES[request.param], *folders], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the checkout lacks the history")
    folder = tmp_path_factory.mktemp(request.param)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def run_in(release, program, *arguments):
    environment = os.environ | {"PYTHONPATH": f"{release}:{release}/trainer"}
    subprocess.run([sys.executable, "-c", program, *map(str, arguments)], cwd=release, env=environment, check=True)


def test_its_model_finds_the_heads_and_faces(release, frames, photo, astronaut):
    estimator = Estimator(release / "hough_pose/shipped_model")
    for head, (rotation, _) in zip(nearest_first(estimator.estimate(frames[0])), sample_truth()[0], strict=True):
        assert degrees_between(head.rotation, rotation) < 8
    if "color" in estimator.detectors:
        (head,) = Tracker(estimator).update(Frame(color=photo, color_camera=PHOTO_CAMERA))
        assert np.abs(head.pixels - astronaut.pixels).mean() < 1.5
        assert len(estimator.estimate(Frame(color=np.rot90(photo)))) == 1


def test_its_bag_gives_every_frame(release, frames, tmp_path):
    run_in(
        release, "import sys; from hough_pose_ros.cli import main; sys.exit(main())", "bag", SAMPLE, tmp_path / "bag"
    )
    for record, frame in zip(open_recordings(tmp_path / "bag")[0].records, frames, strict=True):
        np.testing.assert_array_equal(record.frame.depth, frame.depth)


def test_its_run_resumes_under_the_same_command(release, biwi, photo_sets, tmp_path):
    recipe, data = (
        ("color", photo_sets) if (release / "hough_pose/networks/color_refine.py").exists() else ("depth", biwi)
    )
    command = ["train", recipe, f"--data={data}", f"--out={tmp_path}/run"]
    command += [f"--set=stages.{stage}.batch_size=2" for stage in ("search", "refine")]
    run_in(release, TRAIN, *command, "--minutes=0.002")
    before = load_checkpoint(path := checkpoint_path(tmp_path / "run", "refine"))
    floats = [f"--set=stages.{stage}.int8=false" for stage in ("search", "refine")]
    assert main([*command, *floats, f"--minutes={before['seconds'] / 25}"]) == 0
    assert load_checkpoint(path)["step"] > before["step"]
    assert list(Estimator(tmp_path / "run/model").detectors) == [recipe]
