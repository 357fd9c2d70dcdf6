import numpy as np
import pytest

from helpers import degrees_between
from hough_pose.estimation.measurement import Measurement
from hough_pose.geometry.rotations import about_axis, about_vector
from hough_pose.tracking.smoothing import Smoother


def errors(yaws, noise=0.5, mirror_bias=1.0):
    """Degrees by which the filter misses each true yaw."""
    rng, smoother, result = np.random.default_rng(0), None, []
    for number, yaw in enumerate(np.radians(yaws)):
        side = (-1) ** number if number else 0
        seen = about_vector(np.radians(rng.normal(0, noise / 3**0.5, 3))) @ about_axis(
            1, yaw + np.radians(mirror_bias) * side
        )
        found = Measurement(5, 0, np.array([0, 0, 1.0]), seen, handedness=side)
        smoother = smoother or Smoother(found)
        result.append(degrees_between(smoother(found, 1 / 30 * bool(number), np.zeros(3)).rotation, about_axis(1, yaw)))
    return np.array(result)


def test_a_still_head_is_steadied_even_though_mirrored_looks_differ():
    assert np.sqrt((errors(np.zeros(200))[40:] ** 2).mean()) < 0.15


@pytest.mark.parametrize("amplitude", [3, 10, 40])
def test_a_turning_head_is_followed_within_the_noise(amplitude):
    assert errors(amplitude * np.sin(np.arange(200) / 8))[20:].mean() < 0.7


def test_a_sudden_turn_is_followed_at_once():
    first, *later = errors(np.repeat([0, 20], 60), mirror_bias=0)[60:]
    assert first < 4 and max(later) < 1
