"""Scheduling and association, on scripted detections."""

import numpy as np
import pytest

from helpers import degrees_between
from hough_pose import Camera, Frame, Tracker
from hough_pose.estimation.estimator import FrameDetections
from hough_pose.geometry.face import FACING_CAMERA
from hough_pose.settings import Settings
from hough_pose.tracking.association import Viewpoint, associate
from scripted import ScriptedEstimator, blank_frame, heads_at


def ids_over(stamps, script, has_depth=True):
    tracker = Tracker(ScriptedEstimator(script))
    return [[head.id for head in tracker.update(blank_frame(stamp, has_depth))] for stamp in stamps]


def searches_in(seconds, script, settings=None):
    tracker = Tracker(estimator := ScriptedEstimator(script), settings=settings)
    for number in range(30 * seconds):
        tracker.update(blank_frame(number / 30))
    return estimator.searches


def test_a_tracked_head_is_spared_most_searches_and_nearly_all_thorough_ones():
    searches = searches_in(6, lambda stamp: heads_at((0, 0, 1)))
    assert np.diff([stamp for stamp, _ in searches]) == pytest.approx(0.3)
    assert np.diff([stamp for stamp, is_thorough in searches if is_thorough]) == pytest.approx([2.1, 2.1])


def test_the_search_period_is_a_setting():
    assert len(searches_in(3, lambda stamp: heads_at((0, 0, 1)), Settings(search_period=0.99))) == 3


@pytest.mark.parametrize(("kind", "step"), [("color", 30), ("depth", 300)])
def test_an_empty_view_is_searched_when_it_changes_and_thoroughly_three_times_a_second(kind, step):
    rng, tracker = np.random.default_rng(0), Tracker(estimator := ScriptedEstimator(lambda stamp: heads_at()))
    for number in range(30):
        image = rng.normal(4 * step, step / 8, (480, 640))
        image[200:220, 300:320] -= 3 * step * (number >= 14)
        images = {kind: image.astype("u1" if kind == "color" else "u2")}
        tracker.update(Frame(**images, depth_camera=Camera(500, 500, 320, 240, 640, 480), stamp=number / 30))
    assert [(round(30 * stamp), is_thorough) for stamp, is_thorough in estimator.searches] == [
        (0, True), (9, True), (14, False), (23, True),
    ]  # fmt: skip


def test_a_head_that_jumps_out_of_its_crop_is_searched_for_at_once():
    assert ids_over(np.arange(6) / 30, lambda stamp: heads_at((0.2 * (stamp > 0.1), 0, 1))) == [["h1"]] * 6


@pytest.mark.parametrize(("other", "returns_as"), [((0, 0, 1), "h2"), ((0.8, 0, 1), "h3")])
def test_an_id_outlasts_two_seconds_only_behind_another_person(other, returns_as):
    def script(stamp):
        return heads_at(other) if 0.5 < stamp < 2.5 else heads_at(other, (0, 0, 2))

    assert ids_over(np.arange(90) / 30, script)[-1] == ["h1", returns_as]


def test_a_leap_does_not_fling_the_prediction_out_of_reach():
    """Colour's range leaps when a face is half hidden."""

    def script(stamp):
        return heads_at() if 0.09 < stamp < 0.7 else heads_at((0, 0, 5 + min(stamp, 2 / 30) * 36))

    assert ids_over(np.arange(25) / 30, script, has_depth=False)[-1] == ["h1"]


def test_a_stamp_that_is_a_little_late_changes_no_id():
    assert ids_over([1.0, 1.1, 1.05, 1.15, 0.5], lambda stamp: heads_at((0, 0, 1))) == [["h1"]] * 4 + [["h2"]]


@pytest.mark.parametrize(("period", "last_id"), [(2, "h1"), (4, "h3")])
def test_a_slow_camera_keeps_its_ids_and_one_that_paused_does_not(period, last_id):
    assert ids_over(np.arange(3.0) * period, lambda stamp: heads_at((0, 0, 1)))[-1] == [last_id]


@pytest.mark.parametrize(
    ("place", "is_range_rough", "rows"),
    [((0, 0, 3.6), True, {0: 0}), ((0, 0, 3.6), False, {}), ((0.6, 0, 3), True, {})],
)
def test_the_gate_is_long_only_along_the_ray_of_a_colour_camera(place, is_range_rough, rows):
    assert associate(np.array([place]), [np.array([0, 0, 3.0])], [0.25], Viewpoint(np.zeros(3), is_range_rough)) == rows


def test_the_nearest_pairs_are_matched_first():
    places, expected = np.array([(0.2, 0, 1), (0.01, 0, 1)]), np.array([(0, 0, 1), (0.3, 0, 1)])
    assert associate(places, expected, [0.25] * 2, Viewpoint(np.zeros(3), False)) == {0: 1, 1: 0}


def test_people_who_pass_each_other_unseen_keep_their_ids():
    def script(stamp):
        return heads_at() if 0.75 < stamp < 1.25 else heads_at((stamp - 1, 0, 2), (1 - stamp, 0, 2.15))

    assert ids_over(np.arange(45) / 30, script)[-1] == ["h1", "h2"]


def test_slow_frames_average_both_flips_however_their_difference_changes():
    class Lopsided(ScriptedEstimator):
        def follow(self, frame, proposals, flip):
            return FrameDetections(heads=heads_at((0, 0, 1), yaw=flip * 10 * frame.stamp)[: len(proposals)])

        def search(self, frame, known, is_thorough):
            return known if len(known.heads) else super().search(frame, known, is_thorough)

    tracker = Tracker(Lopsided(lambda stamp: heads_at((0, 0, 1))))
    for stamp in np.arange(6) / 4:
        (head,) = tracker.update(blank_frame(stamp))
        assert degrees_between(head.rotation, FACING_CAMERA) < 0.01
