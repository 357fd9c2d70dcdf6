from dataclasses import replace

import numpy as np
import pytest

from helpers import nearest_first
from hough_pose import Frame, InputError


@pytest.mark.parametrize(("units_per_mm", "kind"), [(5, np.uint16), (4, np.uint16), (1000, np.int32)])
def test_depth_in_other_units_gives_the_same_heads(estimator, frames, units_per_mm, kind):
    plain = frames[0]
    scaled = Frame(plain.depth.astype(kind) * units_per_mm, plain.depth_camera, depth_scale=0.001 / units_per_mm)
    expected, found = (nearest_first(estimator.estimate(frame)) for frame in (plain, scaled))
    assert len(found) == 2
    np.testing.assert_allclose([head.position for head in found], [head.position for head in expected], atol=0.001)


def test_the_scale_is_applied_once_and_only_to_integers(frames):
    depth, camera = frames[0].depth, frames[0].depth_camera
    copied = replace(Frame(depth * 5, camera, depth_scale=0.0002), stamp=1.0)
    np.testing.assert_allclose(copied.depth, depth / 1000, rtol=1e-6)
    assert Frame(depth, camera, depth_scale=np.float32(0.001)).depth is depth


@pytest.mark.parametrize("scale", [0, -0.001, 5000, float("nan")])
def test_an_impossible_scale_is_refused(frames, scale):
    with pytest.raises(InputError, match="depth_scale is metres for a unit"):
        replace(frames[0], depth_scale=scale)
