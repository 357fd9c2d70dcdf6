import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from helpers import degrees_between, nearest_first, photo_at, sample_truth
from hough_pose import Estimator, Frame, InputError, Tracker
from hough_pose.geometry.rotations import about_vector, rigid
from hough_pose.models.manifest import SHIPPED_MODEL


def test_one_person_is_one_head_placed_by_depth_with_the_landmarks_of_colour(estimator, rgbd):
    near, far = nearest_first(estimator.estimate(rgbd))
    (by_color,), by_depth = estimator.estimate(replace(rgbd, depth=None)), estimator.estimate(replace(rgbd, color=None))
    assert np.linalg.norm(near.position - sample_truth()[0][0][1]) < 0.012
    gaps, by_eye_crops = np.abs(near.pixels - by_color.pixels), [37, 38, 43, 44, 68, 69]
    assert np.delete(gaps, by_eye_crops, 0).max() < 0.01 and gaps.max() < 0.5
    assert np.trace(near.covariance) < np.trace(nearest_first(by_depth)[0].covariance)
    assert near.lfw_points is not None and far.lfw_points is None


def test_in_the_dark_depth_carries_on(estimator, rgbd):
    dark, alone = (estimator.estimate(replace(rgbd, color=color)) for color in (rgbd.color * 0, None))
    assert [degrees_between(one.rotation, other.rotation) for one, other in zip(dark, alone, strict=True)] == [0, 0]


def test_where_depth_has_a_hole_colour_carries_on_in_the_depth_frame_with_the_same_id(estimator, rgbd):
    tracker, holed = Tracker(estimator), replace(rgbd, depth=rgbd.depth * (rgbd.depth > 1130))
    names = {nearest_first(tracker.update(replace(frame, stamp=None)))[0].id for frame in [rgbd, holed, holed, rgbd]}
    assert len(names) == 1
    assert np.linalg.norm(nearest_first(estimator.estimate(holed))[0].position - sample_truth()[0][0][1]) < 0.04


@pytest.mark.parametrize(
    ("seems_at", "lies_at", "half_width"),
    [(1, 1, 9), (2.5, 2.5, 9), (1, 3, 9), (2, 0.6, 9), (0.8, 0.8, 0.11)],
    ids=["poster", "far poster", "billboard", "phone", "tablet"],
)
def test_a_picture_of_a_face_is_not_a_head(estimator, frames, seems_at, lies_at, half_width):
    camera = frames[0].depth_camera
    rays, color = camera.all_rays(), photo_at(estimator, camera, (0, -0.03, seems_at))
    depth = lies_at / (1 + 0.3 * rays[..., 0]) + np.random.default_rng(0).normal(
        0, 0.0015 * lies_at**2, color.shape[:2]
    )
    depth[np.abs(rays[..., :2]).max(2) * lies_at > half_width] = 3
    assert len(estimator.estimate(Frame(color=color, color_camera=camera))) == 1
    assert estimator.estimate(Frame(depth, camera, color)) == []


def test_a_real_face_that_the_depth_networks_miss_takes_its_range_from_depth(rgbd, monkeypatch):
    estimator = Estimator()
    monkeypatch.setattr(estimator.detectors["depth"], "search", lambda sight: [])
    true = sample_truth()[0][0][1]
    seen_at = (rgbd.color_from_depth[:3] @ np.r_[true, 1]) * 1.2  # a small face
    (head,) = estimator.estimate(replace(rgbd, color=photo_at(estimator, rgbd.color_camera, seen_at)))
    assert np.linalg.norm(head.position - true) < 0.02


def test_depth_inputs_never_read_the_colour_weights(tmp_path, rgbd, photo):
    model = shutil.copytree(SHIPPED_MODEL, tmp_path / "model", ignore=shutil.ignore_patterns("color_*"))
    estimator = Estimator(model, inputs="depth")
    assert [head.lfw_points for head in estimator.estimate(rgbd)] == [None, None]
    with pytest.raises(InputError, match="reads only depth"):
        estimator.estimate(Frame(color=photo))


@pytest.mark.filterwarnings("error")
def test_wild_calibrations_give_finite_heads_or_an_input_error(estimator, rgbd):
    rng, tracker, heads = np.random.default_rng(0), Tracker(estimator), []

    def wild(camera):
        focal, shift = camera.fx * 10.0 ** rng.choice([-5, -2, -1, 0, 0, 0, 2, 6]), rng.choice([0, 0, 900, -1e5])
        terms = rng.normal(0, 10.0 ** rng.integers(-2, 2), 5) * rng.integers(2)
        return replace(camera, fx=focal, fy=focal, cx=camera.cx + shift, distortion=terms)

    for number in range(160):
        between = rigid(about_vector(rng.normal(0, rng.choice([0.01, 2]), 3)), rng.normal(0, rng.choice([0.05, 50]), 3))
        changes = [{"depth": None}, {"color_from_depth": between}, {"depth_camera": wild(rgbd.depth_camera)}]
        camera, stamp = wild(rgbd.color_camera), number // 3 + number % 3 / 30
        with suppress(InputError):
            heads += tracker.update(replace(rgbd, color_camera=camera, stamp=stamp, **changes[number // 3 % 3]))
    assert len(heads) > 50
    assert all(
        np.isfinite(np.r_[head.position, head.box, head.pixels.ravel(), head.covariance.ravel()]).all()
        for head in heads
    )
