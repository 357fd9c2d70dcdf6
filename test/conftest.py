import os
import signal
from dataclasses import replace

import numpy as np
import pytest

from helpers import PHOTO, SAMPLE, photo_at, sample_truth, write_biwi
from hough_pose import Camera, Estimator
from hough_pose.geometry.rotations import about_axis, rigid
from hough_pose.sources.images import read_color
from hough_pose.sources.recording import open_recordings
from hough_pose_ros.loopback import loopback_environment

os.environ.update(loopback_environment())


@pytest.fixture(autouse=True)
def heeds_ctrl_c():
    """A shell's background jobs ignore it, and so would the commands under test."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def estimator():
    return Estimator()


@pytest.fixture(scope="session")
def frames():
    return [record.frame for record in open_recordings(SAMPLE)[0].records]


@pytest.fixture
def biwi(tmp_path, frames):
    return write_biwi(tmp_path / "Biwi é" / "01", frames[:4], with_color=True)


@pytest.fixture(scope="session")
def photo():
    return read_color(PHOTO)


@pytest.fixture(scope="session")
def rgbd(estimator, frames):
    """Two people in depth. An unregistered colour camera of another size shows a face where the nearer one's is."""
    camera, color_from_depth = Camera(700, 700, 319.5, 239.5, 640, 480), rigid(about_axis(1, 0.02), (0.05, 0, 0))
    position = color_from_depth[:3] @ np.r_[sample_truth()[0][0][1], 1]
    color = photo_at(estimator, camera, position)
    return replace(frames[0], color=color, color_camera=camera, color_from_depth=color_from_depth)
