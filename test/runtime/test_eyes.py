"""Irises, lids and gaze on the photo and on real clips; holding and blinks on scripted heads."""

import csv
import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from command_helpers import hough_pose, records_of, rows_of
from helpers import PHOTO, PHOTO_CAMERA, REAL_DATA, needs_real_data
from hough_pose import Estimator, Frame, Tracker
from hough_pose.behavior.attention import looks_at_camera, target_angles
from hough_pose.behavior.blinks import Blinks
from hough_pose.estimation.describe import describe
from hough_pose.geometry.rotations import about_axis, rigid
from hough_pose.settings import Settings
from hough_pose.tracking.gaze import GazeFilter
from scripted import blank_frame, heads_at

PUPILS = np.array([(203.4, 101.0), (246.5, 103.5)])  # the darkest spots of the astronaut's eyes


def head_in(estimator, image, camera=PHOTO_CAMERA):
    (head,) = estimator.estimate(Frame(color=np.ascontiguousarray(image), color_camera=camera))
    return head


def degrees(first, second):
    return math.degrees(math.acos(min(first @ second, 1)))


def test_the_astronaut_looks_into_the_camera_with_open_eyes(estimator, photo):
    head = head_in(estimator, photo)
    np.testing.assert_allclose(head.pixels[68:], PUPILS, atol=1.2)
    assert degrees(head.gaze, -head.position / np.linalg.norm(head.position)) < 8
    assert (head.looks_by, head.looks_at_camera) == ("eyes", True)
    assert head.eye_openness.min() > 0.8 and head.gaze_confidence > 0.6


def test_irises_that_move_to_the_image_s_right_turn_the_gaze_to_the_person_s_left(estimator, photo):
    rows, columns = np.mgrid[:512, :512].astype(np.float32)
    pull = sum(np.exp(-(((columns - x) / 7.5) ** 4) - ((rows - y) / 5) ** 4) for x, y in PUPILS.tolist())
    before, after = (head_in(estimator, one) for one in (photo, cv2.remap(photo, columns - 2.5 * pull, rows, 1)))
    np.testing.assert_allclose(after.pixels[68:] - before.pixels[68:], [(2.2, 0)] * 2, atol=0.8)
    assert after.gaze[0] - before.gaze[0] > 0.1 and after.gaze_angles[0] - before.gaze_angles[0] > 0.1


def test_the_gaze_turns_with_the_camera(estimator, photo):
    upright = head_in(estimator, photo)
    turned = head_in(estimator, np.rot90(photo), replace(PHOTO_CAMERA, cx=PHOTO_CAMERA.cy, cy=511 - PHOTO_CAMERA.cx))
    assert degrees(turned.gaze, about_axis(2, -math.pi / 2) @ upright.gaze) < 3


def test_in_rgbd_the_irises_and_the_gaze_are_those_of_the_colour_camera(estimator, rgbd):
    both = next(head for head in estimator.estimate(rgbd) if head.gaze is not None)
    alone = head_in(estimator, rgbd.color, rgbd.color_camera)
    np.testing.assert_allclose(both.pixels[68:], alone.pixels[68:], atol=1)
    assert np.linalg.norm(both.landmarks[68:].mean(0) - both.position) < 0.03
    assert degrees(rgbd.color_from_depth[:3, :3] @ both.gaze, alone.gaze) < 15  # the depth is of another head


def test_a_hidden_eye_is_nan_and_the_other_gives_the_gaze(estimator, photo, tmp_path):
    covered = cv2.rectangle(photo.copy(), (150, 85), (217, 115), (40, 90, 160), -1)
    head = head_in(estimator, covered)
    assert np.isnan(head.eye_openness[0]) and head.eye_openness[1] > 0.5
    assert head.gaze is not None and head.landmark_confidence[68] == 0
    cv2.imwrite(str(tmp_path / "a.png"), covered[..., ::-1])
    line = json.loads(hough_pose("estimate", tmp_path / "a.png").out, parse_constant=pytest.fail)
    assert line["heads"][0]["eye_openness"][0] is None


@pytest.mark.parametrize("case", ["sunglasses", "too small", "turned off", "depth"])
def test_nothing_is_said_of_eyes_that_cannot_be_read(estimator, photo, frames, case):
    frame = frames[0] if case == "depth" else Frame(color=photo.copy())
    for x, y in PUPILS.astype(int).tolist() if case == "sunglasses" else ():
        cv2.ellipse(frame.color, (x, y + 2), (18, 13), 0, 0, 360, (25, 20, 20), -1, cv2.LINE_AA)
    if case == "too small":
        frame = Frame(color=cv2.resize(photo, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA))
    head = (Estimator(inputs="color", eyes=False) if case == "turned off" else estimator).estimate(frame)[0]
    assert (head.gaze, head.gaze_confidence, head.eye_openness, head.looks_by) == (None, None, None, "head")


def test_the_tables_have_the_gaze_in_degrees(tmp_path):
    assert hough_pose("estimate", PHOTO, "-o", tmp_path / "a.csv", "-o", tmp_path / "a.jsonl").status == 0
    (row,), (head,) = rows_of(tmp_path / "a.csv"), json.loads((tmp_path / "a.jsonl").read_text())["heads"]
    assert [float(row["gaze_yaw"]), float(row["gaze_pitch"])] == pytest.approx(
        np.degrees(head["gaze_angles"]), abs=0.01
    )
    assert [float(row[f"{side}_eye_openness"]) for side in ("right", "left")] == head["eye_openness"]
    assert hough_pose("estimate", PHOTO, "--no-eyes").lines[0]["heads"][0]["gaze"] is None


def scripted(head_yaw=0, gaze_yaw=None, openness=1.0):
    (head,) = describe(blank_frame(0), heads_at((0, 0, 1), yaw=head_yaw))
    head.eye_openness = None if openness is None else np.array([openness, math.nan])
    if gaze_yaw is not None:
        head.gaze, head.gaze_confidence = about_axis(1, math.radians(gaze_yaw)) @ (0, 0, -1), 1.0
    return head


@pytest.mark.parametrize(
    ("head_yaw", "gaze_yaw", "expected"), [(40, 3, True), (0, 17, False), (15, None, True), (25, None, False)]
)
def test_the_eyes_decide_a_look_at_the_camera_in_a_narrower_cone_than_the_head(head_yaw, gaze_yaw, expected):
    assert looks_at_camera(scripted(head_yaw, gaze_yaw), Settings()) == expected


def test_targets_and_gaze_angles_go_by_the_gaze_in_any_frame():
    head = scripted(40, -30)
    moved = head.moved(rigid(about_axis(0, 1), (1, 2, 3)))
    assert target_angles(moved, {"door": moved.position + moved.gaze})["door"] == pytest.approx(0, abs=1e-6)
    assert moved.gaze_angles == pytest.approx(head.gaze_angles)
    assert np.degrees(head.gaze_angles) == pytest.approx((30, 0), abs=3.5)


@pytest.mark.parametrize(("shut_frames", "is_held"), [(6, True), (40, False)])
def test_the_gaze_holds_through_a_blink_and_not_through_a_rest(shut_frames, is_held):
    steady, heads = GazeFilter(), [scripted(0, 10), scripted(0, 30, 0.7)]
    heads += [scripted(0, None, 0.1) for _ in range(shut_frames)]
    for number, head in enumerate(heads):
        steady(number / 30, head, None)
    assert degrees(heads[1].gaze, heads[0].gaze) < 0.01  # a falling lid is no glance
    assert degrees(heads[-1].gaze, heads[0].gaze) < 0.01 if is_held else heads[-1].gaze is None


def test_a_fixation_is_steadied_and_a_saccade_is_not_delayed():
    steady, heads = GazeFilter(), [scripted(0, yaw) for yaw in (0, 2, 30)]
    for number, head in enumerate(heads):
        steady(number / 30, head, None)
    assert 0.3 < degrees(heads[1].gaze, heads[0].gaze) < 1 and degrees(heads[2].gaze, heads[0].gaze) > 29.9


@pytest.mark.parametrize(
    ("openness", "count"),
    [
        ([1, 0.6, 0.1, 0.2, 0.6, 1, 1, 0.3, 1], 2),
        ([1, *[0.1] * 30, 1], 0),
        ([1, *[0.45, 0.55] * 20], 0),
        ([0.1, 0.1, 1, None, 1], 0),
    ],
    ids=["two blinks", "a rest", "a squint", "first seen shut"],
)
def test_blinks(openness, count):
    blinks = Blinks()
    assert sum(blinks(number / 30, value) for number, value in enumerate(openness)) == count


@needs_real_data
def test_the_irises_follow_real_glances(estimator):
    tracker, path = Tracker(estimator), REAL_DATA / "clips/glances.mp4"
    heads = [tracker.update(record.frame)[0] for record in records_of(path)]
    rows = list(csv.DictReader(path.with_suffix(".csv").read_text().splitlines()))
    theirs = np.array([float(row["right_iris_x"]) for row in rows])
    ours, yaws = np.transpose(
        [(heads[int(row["frame"])].pixels[68, 0], heads[int(row["frame"])].gaze[0]) for row in rows]
    )
    assert np.polyfit(theirs, ours, 1)[0] == pytest.approx(1, abs=0.2)
    assert np.corrcoef(theirs, yaws)[0, 1] > 0.9


@needs_real_data
def test_real_closed_eyes_are_shut_and_their_lids_meet(estimator):
    heads = [estimator.estimate(one.frame) for one in records_of(REAL_DATA / "stills/closed-eyes")[:30]]
    shut = [found[0] for found in heads if found and found[0].eye_openness is not None and found[0].widest_eye() < 0.5]
    assert len(shut) >= 24
    assert np.median([np.linalg.norm(head.pixels[38] - head.pixels[40]) for head in shut]) < 2
