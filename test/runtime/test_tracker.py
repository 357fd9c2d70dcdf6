from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from helpers import degrees_between, nearest_first, sample_truth
from hough_pose import Head, Tracker
from hough_pose.behavior.nearest import NearestHead
from hough_pose.geometry.rotations import about_axis
from hough_pose.settings import Settings


def ids(heads):
    return [head.id for head in nearest_first(heads)]


def without_the_far_person(frame):
    return replace(frame, depth=frame.depth * (frame.depth < 1130))


def test_ids_last_and_poses_stay_right(estimator, frames):
    tracker = Tracker(estimator)
    results = [tracker.update(frame) for frame in frames]
    assert {tuple(ids(heads)) for heads in results} in ({("h1", "h2")}, {("h2", "h1")})
    errors = [
        degrees_between(head.rotation, rotation)
        for heads, truth in zip(results, sample_truth(), strict=True)
        for head, (rotation, _) in zip(nearest_first(heads), truth, strict=True)
    ]
    assert np.mean(errors) < 3


def test_frames_without_stamps_are_tracked(estimator, frames):
    tracker = Tracker(estimator)
    assert len({tuple(ids(tracker.update(replace(frame, stamp=None)))) for frame in frames[:8]}) == 1


def test_a_hidden_head_is_not_reported_and_keeps_its_id_for_a_second(estimator, frames):
    tracker, empty = Tracker(estimator, settings=Settings(remember_seconds=0)), np.zeros_like(frames[0].depth)
    before = ids(tracker.update(replace(frames[0], stamp=0.0)))
    assert tracker.update(replace(frames[0], depth=empty, stamp=0.5)) == []
    assert ids(tracker.update(replace(frames[1], stamp=1.0))) == before
    assert tracker.update(replace(frames[0], depth=empty, stamp=2.0)) == []
    assert not set(ids(tracker.update(replace(frames[1], stamp=3.0)))) & set(before)


def test_a_newcomer_is_found_within_three_tenths_of_a_second(estimator, frames):
    tracker = Tracker(estimator)
    assert ids(tracker.update(without_the_far_person(frames[0]))) == ["h1"]
    assert [ids(tracker.update(frame)) for frame in frames[1:10]][-1] == ["h1", "h2"]


def test_stamps_that_stand_still_do_not_hide_a_newcomer(estimator, frames):
    tracker = Tracker(estimator)
    tracker.update(without_the_far_person(frames[0]))
    assert ids(tracker.update(frames[0])) == ["h1", "h2"]


def test_time_running_backwards_starts_afresh(estimator, frames):
    tracker = Tracker(estimator)
    tracker.update(frames[20])
    assert sorted(ids(tracker.update(frames[0]))) == ["h3", "h4"]


def test_ids_hold_when_a_camera_with_a_known_pose_flips_over(estimator, frames):
    tracker, flipped = Tracker(estimator), np.eye(4)
    flipped[:3, :3] = about_axis(2, np.pi)
    before = ids(tracker.update(replace(frames[0], world_from_camera=np.eye(4))))
    assert (
        ids(tracker.update(replace(frames[1], depth=frames[1].depth[::-1, ::-1], world_from_camera=flipped))) == before
    )


def head_at(name, distance, face_visible=True):
    return Head(1.0, np.array([0, 0, distance]), np.eye(3), np.zeros(4), face_visible, id=name)


def test_the_nearest_head_is_kept_until_another_is_clearly_nearer():
    nearest = NearestHead()
    assert nearest.choose([]) is None
    assert nearest.choose([head_at("a", 1.0), head_at("b", 1.05)]).id == "a"
    assert nearest.choose([head_at("a", 1.0), head_at("b", 0.95)]).id == "a"
    assert nearest.choose([head_at("a", 1.0), head_at("b", 0.8)]).id == "b"
    assert nearest.choose([head_at("a", 3.0), head_at("b", 0.8, face_visible=False)]).id == "a"


@pytest.mark.parametrize("rate", [0.5, 2, 5, 12, 15, 30, 60])
@pytest.mark.parametrize("without", [{"depth": None}, {"color": None}, {}], ids=["colour", "depth", "both"])
def test_an_unchanging_image_gives_an_unchanging_pose_and_id_at_any_rate(estimator, rgbd, rate, without):
    tracker = Tracker(estimator)
    results = [nearest_first(tracker.update(replace(rgbd, stamp=number / rate, **without))) for number in range(22)]
    for before, after in pairwise(results):
        assert before and ids(before) == ids(after)
        assert (
            max(degrees_between(one.rotation, other.rotation) for one, other in zip(before, after, strict=True)) < 0.2
        )
