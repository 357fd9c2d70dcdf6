"""Both launch files under the real `ros2 launch`, which the ROS wheels lack."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from hough_pose_ros.msg import HeadArray

from helpers import ROOT, SAMPLE, sample_truth
from hough_pose_ros.cli import main
from hough_pose_ros.harness import recording
from ros_helpers import HEADS, PATIENCE, eventually, feed, image_of, info_of, place, start_camera

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch is not installed")


@contextmanager
def launched(name, *arguments):
    heard = {HEADS: []}
    command = ["ros2", "launch", ROOT / "launch" / name, *arguments]
    with (
        recording({HEADS: (HeadArray, heard[HEADS].append)}),
        subprocess.Popen(command, start_new_session=True) as launch,
    ):
        try:
            yield heard, launch
        finally:
            if launch.poll() is None:
                os.killpg(launch.pid, signal.SIGINT)  # as Ctrl-C does


@pytest.fixture(scope="module")
def replay_arguments(tmp_path_factory):
    bag = tmp_path_factory.mktemp("launch") / "bag"
    assert main(["bag", str(SAMPLE), str(bag)]) == 0
    has_rviz = subprocess.run(["ros2", "pkg", "prefix", "rviz2"], capture_output=True).returncode == 0
    return f"bag:={bag}", f"rviz:={not has_rviz}"  # a missing RViz must do no harm, and a present one needs a screen


def test_a_preset_takes_its_info_topic_and_depth_scale_from_the_launch_arguments(driver, frames):
    arguments = "camera:=orbbec", "depth_info_topic:=/calibration", "depth_scale:=0.00025"
    with launched("head_pose.launch.py", *arguments) as (heard, _):
        images, infos = start_camera(driver, topic="camera/depth/image_raw", info_topic="calibration")
        infos.publish(info_of(frames[0].depth_camera))
        feed(heard, lambda stamp: images.publish(image_of(frames[0].depth * 4, stamp)), until=lambda: heard[HEADS])
    assert np.linalg.norm(place(heard[HEADS][0]) - sample_truth()[0][0][1]) < 0.008


def test_the_replay_finds_the_bags_heads_and_leaves_nothing_running(driver, replay_arguments):
    with launched("biwi_replay.launch.py", *replay_arguments) as (heard, launch):
        eventually(lambda: any(len(message.heads) == 2 for message in heard[HEADS]))
    assert launch.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(launch.pid, 0)


def test_the_replay_ends_when_the_node_cannot_start(driver, replay_arguments, capfd):
    with launched("biwi_replay.launch.py", *replay_arguments, "model:=nowhere") as (_, launch):
        launch.wait(PATIENCE)
    assert "nowhere/manifest.json" in capfd.readouterr().out
