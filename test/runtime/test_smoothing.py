"""The flips' correction and the smoother, on scripted detections."""

import numpy as np
import pytest

from helpers import degrees_between
from hough_pose.detection.detections import OUTLINE
from hough_pose.geometry.rotations import about_vector
from hough_pose.tracking.flips import FlipCorrection
from hough_pose.tracking.smoothing import Smoother
from scripted import heads_at

AHEAD = (0, 0, 1)


def errors(yaws, noise=0.5, mirror_bias=1.0, starts_with_both=False):
    """Degrees by which the filter misses each true yaw."""
    rng, correction, smoother, result = np.random.default_rng(0), FlipCorrection(), Smoother(), []
    for number, yaw in enumerate(yaws):
        flip = (-1) ** number
        found = heads_at(AHEAD, yaw=yaw + mirror_bias * flip)
        found.rotation = about_vector(np.radians(rng.normal(0, noise / 3**0.5, 3))) @ found.rotation
        opposite = heads_at(AHEAD, yaw=yaw - mirror_bias) if starts_with_both and not number else None
        smoothed = smoother(correction(found, flip, opposite), 1 / 30, np.zeros(3))
        result.append(degrees_between(smoothed.rotation[0], heads_at(AHEAD, yaw=yaw).rotation[0]))
    return np.array(result)


def test_a_still_head_is_steadied_even_though_mirrored_passes_differ():
    assert np.sqrt((errors(np.zeros(200))[40:] ** 2).mean()) < 0.15


def test_both_flips_of_the_first_frame_leave_no_swing_at_all():
    assert errors(np.zeros(20), noise=0, starts_with_both=True).max() < 1e-3


@pytest.mark.parametrize("amplitude", [3, 10, 40])
def test_a_turning_head_is_followed_within_the_noise(amplitude):
    assert errors(amplitude * np.sin(np.arange(200) / 8))[20:].mean() < 0.7


def test_a_sudden_turn_is_followed_at_once():
    first, *later = errors(np.repeat([0, 20], 60), mirror_bias=0)[60:]
    assert first < 4 and max(later) < 1


def test_the_noise_of_a_colour_camera_s_range_hides_no_movement_across_the_view():
    rng, smoother, lags = np.random.default_rng(0), Smoother(), []
    for number in range(150):
        x = 0.02 * np.sin(number / 8)
        ray = np.array([x, 0, 1])
        found = heads_at(ray * rng.normal(1, 0.02), covariance=np.diag([1e-6, 1e-6, 4e-3, 1e-4, 1e-4, 1e-4]))
        found.points[:, OUTLINE] = 0
        across, _, ahead = smoother(found, 1 / 30, np.zeros(3)).skull_centre[0]
        lags.append(abs(across / ahead - x))
    assert np.mean(lags[20:]) < 0.001
