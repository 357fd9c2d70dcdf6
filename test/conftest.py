import os

import pytest

from helpers import SAMPLE, write_biwi
from hough_pose import Estimator
from hough_pose.sources.recording import open_recordings
from hough_pose_ros.loopback import loopback_environment

os.environ.update(loopback_environment())


@pytest.fixture(scope="session")
def estimator():
    return Estimator()


@pytest.fixture(scope="session")
def frames():
    return [record.frame for record in open_recordings(SAMPLE)[0].records]


@pytest.fixture
def biwi(tmp_path, frames):
    return write_biwi(tmp_path / "Biwi é" / "01", frames[:4], with_color=True)
