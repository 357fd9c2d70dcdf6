"""Angles, gestures, attention and events, on scripted detections."""

from itertools import pairwise

import numpy as np
import pytest

from command_helpers import hough_pose, rows_of
from helpers import PHOTO, SAMPLE
from hough_pose import InputError, Tracker
from hough_pose.behavior.attention import target_angles
from hough_pose.behavior.events import People
from hough_pose.estimation.describe import describe
from hough_pose.geometry.face import FACING_CAMERA
from hough_pose.geometry.rotations import about_axis, about_vector, looking_at, rigid
from hough_pose.settings import Settings
from hough_pose.sources.targets import read_targets
from hough_pose.tracking.gestures import GestureReader
from scripted import ScriptedEstimator, blank_frame, heads_at

AHEAD = (0, 0, 1)


@pytest.mark.parametrize("place", [AHEAD, (0.8, -0.5, 1)])
def test_angles_are_from_the_line_of_sight_and_stay_when_the_head_is_moved(place):
    found, (yaw, pitch, roll) = heads_at(place), (0.5, 0.2, -0.1)
    found.rotation = (
        looking_at(found.position[0]) @ FACING_CAMERA @ about_axis(2, yaw) @ about_axis(1, pitch) @ about_axis(0, roll)
    )
    (head,) = describe(blank_frame(0), found)
    assert head.moved(rigid(about_axis(0, 1), AHEAD)).angles == pytest.approx((yaw, pitch, roll))
    assert not head.looks_at_camera


@pytest.mark.parametrize(
    ("drop", "confidence", "openness"), [(0, 1, 0.03), (0.016, 1, 0.49), (0.06, 1, 1), (0, 0.1, None)]
)
def test_mouth_openness_goes_by_the_lips_while_they_are_seen(drop, confidence, openness):
    found = heads_at(AHEAD, landmark_confidence=confidence)
    found.points[:, 65:68, 2] -= drop
    assert describe(blank_frame(0), found)[0].mouth_openness == pytest.approx(openness, abs=0.01)


def gestures(angle, axis, rate=30, seconds=5, heading=0.0):
    """What is read from a head that turns about one of its own axes by `angle(t)` degrees, under 0.4 of noise."""
    rng, read = np.random.default_rng(0), GestureReader()
    start = about_axis(1, heading) @ FACING_CAMERA
    return [
        read(t, start @ about_axis(axis, np.radians(angle(t))) @ about_vector(np.radians(rng.normal(0, 0.4, 3))))
        for t in np.arange(rate * seconds) / rate
    ]


@pytest.mark.parametrize(("axis", "name"), [(1, "nod"), (2, "shake")])
@pytest.mark.parametrize("hertz", [1, 2, 4])
@pytest.mark.parametrize(("degrees", "rate", "heading"), [(8, 30, 0), (8, 60, 1.5), (40, 15, 3)])
def test_two_cycles_are_one_gesture_which_then_ends(axis, name, hertz, degrees, rate, heading):
    read = gestures(lambda t: degrees / 2 * np.sin(2 * np.pi * np.clip((t - 1) * hertz, 0, 2)), axis, rate, 5, heading)
    assert [now for before, now in pairwise(read) if now != before] == [name, ""]


@pytest.mark.parametrize(
    ("angle", "axis"),
    [
        (lambda t: np.interp(t, (1, 1.3), (0, 60)), 2),
        (lambda t: np.interp(t, (1, 1.3, 1.6), (0, 40, 0)), 2),
        (lambda t: np.interp(t, (1, 1.2, 2, 2.2, 3, 3.2), (0, 30, 30, 0, 0, 30)), 2),
        (lambda t: 40 * np.sin(t * 2.5), 1),
        (lambda t: 1.2 * np.sin(t * 15), 1),
        (lambda t: 10 * np.sin(t * 12), 0),
        (lambda t: 5 * np.sin(t * 70), 2),
    ],
    ids=["a turn", "a glance", "looks to and fro", "slow sweeps", "speech", "a wobble", "jitter"],
)
def test_other_movements_are_no_gesture(angle, axis):
    assert not any(gestures(angle, axis))


@pytest.mark.parametrize(("error", "expected"), [(3, {"", "shake"}), (14, {""})])
def test_swings_within_a_pose_s_own_error_are_no_gesture(error, expected):
    covariance = np.eye(6) * np.radians(error) ** 2 / 3
    tracker = Tracker(ScriptedEstimator(lambda t: heads_at(AHEAD, yaw=5 * np.sin(t * 12), covariance=covariance)))
    assert {tracker.update(blank_frame(stamp))[0].gesture for stamp in np.arange(60) / 30} == expected


@pytest.mark.parametrize("is_known", [True, False])
def test_a_camera_that_sways_makes_no_gesture_if_its_pose_is_given(is_known):
    def sway(stamp):
        return rigid(about_axis(0, 0.1 * np.sin(stamp * 12)), np.zeros(3))

    tracker, read = Tracker(ScriptedEstimator(lambda stamp: heads_at(AHEAD).moved(sway(stamp).T))), set()
    for stamp in np.arange(60) / 30:
        frame = blank_frame(stamp)
        frame.world_from_camera = sway(stamp) if is_known else None
        read |= {head.gesture for head in tracker.update(frame)}
    assert read == ({""} if is_known else {"", "nod"})


@pytest.mark.parametrize(
    ("logit", "frames", "reported"), [(5, 1, [1, 0, 0, 0]), (1, 2, [0, 0, 0, 0]), (1, 4, [0, 0, 1, 1])]
)
def test_a_doubtful_head_is_reported_from_its_third_frame_and_a_sure_one_at_once(logit, frames, reported):
    tracker = Tracker(ScriptedEstimator(lambda stamp: heads_at(AHEAD, logit=logit)[: int(stamp * 30 < frames - 0.5)]))
    assert [len(tracker.update(blank_frame(number / 30))) for number in range(4)] == reported


def events_of(yaw, targets=None, seconds=6):
    """For a person at 1 m who turns by `yaw(t)` degrees, and is away where that is None."""
    people, events = People(), []
    for stamp in np.arange(seconds * 30) / 30:
        heads = [] if yaw(stamp) is None else describe(blank_frame(stamp), heads_at(AHEAD, yaw=yaw(stamp)))
        for head in heads:
            head.id = "h1"
        events += people.update(stamp, heads, [target_angles(head, targets or {}) for head in heads], Settings())
    return [(event.kind, event.target, round(event.stamp, 1)) for event in events]


def test_a_look_that_trembles_at_the_limit_starts_and_ends_once():
    def yaw(t):
        return 60 if t > 3.99 else 0 if t < 1 else 18 + 3 * np.sin(4 * t)

    assert events_of(yaw) == [("entered", "", 0), ("look_started", "camera", 0.3), ("look_ended", "camera", 4.3)]


def test_a_head_that_sweeps_past_makes_no_look():
    assert events_of(lambda t: np.interp(t, (1, 1.6), (-60, 60))) == [("entered", "", 0)]


def test_the_camera_does_not_compete_with_a_target_and_leaving_ends_both_looks():
    events = events_of(lambda t: None if 0.99 < t < 4.99 else 0, {"screen": np.array([0, 0.1, 0])})
    looks = [("look_started", "camera"), ("look_started", "screen")]
    visit = [("entered", ""), *looks, ("look_ended", "camera"), ("look_ended", "screen"), ("left", "")]
    assert [event[:2] for event in events] == visit + visit[:3]
    assert events[5][2] == 2


def test_a_gap_of_under_a_second_is_no_event():
    assert events_of(lambda t: None if 1 < t < 1.9 else 90) == [("entered", "", 0)]


def test_estimate_writes_angles_targets_and_events(tmp_path):
    (tmp_path / "targets.yaml").write_text("=on: [0, 0, 0]\n01: [5, 5, 5]\n")
    options = "--track", "--targets", tmp_path / "targets.yaml", "--attention-angle", "60", "--attention-dwell", "0"
    assert (
        hough_pose("estimate", PHOTO, SAMPLE, *options, "-o", tmp_path / "a.csv", "-o", tmp_path / "a.jsonl").status
        == 0
    )
    row = rows_of(tmp_path / "a.csv")[0]
    assert (row["target"], row["looks_at_camera"], row["gesture"]) == ("'=on", "1", "")
    assert (
        max(abs(float(row[name])) for name in ("yaw", "pitch", "roll")) < 15 and 0 < float(row["mouth_openness"]) < 0.5
    )
    assert (tmp_path / "a.jsonl").read_text().count('"kind": "entered"') == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("screen: [0, 300, 0]", "in metres"),
        ("screen: [0, 0,3, 0]", "x, y, z"),
        ("screen: [0, nan, 0]", "x, y, z"),
        ("screen: {x: 0}", "x, y, z"),
        ("camera: [0, 0, 0]", "cannot be called"),
        ("screen 0 0 0", "each line"),
        ("screen: [0, 0", "not YAML"),
    ],
)
def test_a_bad_targets_file_is_named(tmp_path, text, cause):
    (tmp_path / "targets.yaml").write_text(text)
    with pytest.raises(InputError, match=f"targets.yaml.*{cause}"):
        read_targets(tmp_path / "targets.yaml")
