import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from helpers import degrees_between
from hough_pose.geometry.face import FACING_CAMERA
from hough_pose.networks.pose_votes import PoseVotes, six_d, strongest_mode


def turned(yaw):
    return FACING_CAMERA @ Rotation.from_euler("z", yaw, degrees=True).as_matrix()


def mode_of(yaws, beliefs):
    """`yaws` has a row for each sector and a column for each patch."""
    rotations = six_d(torch.tensor(np.array([[[turned(yaw) for yaw in row] for row in yaws]])))
    zeros = torch.zeros(*rotations.shape[:3], 3, dtype=rotations.dtype)
    mode = strongest_mode(PoseVotes(torch.tensor([beliefs]).log(), rotations, zeros, zeros[..., :2]))
    return mode.rotation[0].numpy(), mode.support.item()


def test_an_ambiguous_view_gives_one_mode_and_not_the_mean_of_two():
    rotation, support = mode_of([[10] * 8, [90] * 8, [170] * 8, [-90] * 8], [0.45, 1e-6, 0.55, 1e-6])
    assert degrees_between(rotation, turned(170)) < 0.5
    assert support == pytest.approx(0.55, abs=0.01)


def test_neighbouring_sectors_that_agree_outvote_a_stronger_single_one():
    rotation, _ = mode_of([[44] * 8, [46] * 8, [180] * 8, [-90] * 8], [0.3, 0.3, 0.4, 1e-6])
    assert degrees_between(rotation, turned(45)) < 0.5


def test_stray_votes_do_not_pull_the_mode():
    rotation, _ = mode_of([[20] * 6 + [130, 150], [90] * 8, [180] * 8, [-90] * 8], [1, 1e-6, 1e-6, 1e-6])
    assert degrees_between(rotation, turned(20)) < 1
