"""The node gives what the library gives, for frames sent one by one and for a bag played by its own command."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from hough_pose_ros.msg import HeadArray, LandmarksArray
from PIL import Image as Picture
from rclpy.node import Node
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from helpers import REAL_DATA, SAMPLE, degrees_between, nearest_first, needs_real_data
from hough_pose import Tracker
from hough_pose.sources.bag import read_captures
from hough_pose.sources.messages import seconds
from hough_pose_ros.cli import main
from hough_pose_ros.harness import running_node
from ros_helpers import (
    HEADS,
    IMAGE,
    LANDMARKS,
    MARKERS,
    PATIENCE,
    POSE,
    eventually,
    image_of,
    info_of,
    matrix,
    start_camera,
    xyz,
)

COMMAND = [sys.executable, "-m", "hough_pose_ros"]


def assert_pose(position, orientation, head):
    np.testing.assert_allclose(xyz(position), head.position, atol=1e-6)
    assert degrees_between(matrix(orientation), head.rotation) < 1e-3


@needs_real_data
def test_a_biwi_bag_played_at_30_hz_gives_the_poses_of_the_library(session, tmp_path, estimator):
    """A busy machine makes the node skip frames, so the library's tracker is given those that it answered."""
    assert main(["bag", str(REAL_DATA / "biwi-restored/11"), str(tmp_path / "bag")]) == 0
    frames = {one.frame.stamp: one.frame for one, _ in read_captures(tmp_path / "bag")}
    with running_node({HEADS: HeadArray}) as heard:
        subprocess.run([*COMMAND, "play", tmp_path / "bag", f"--wait={PATIENCE}"], check=True, timeout=300)
        eventually(lambda: heard[HEADS] and seconds(heard[HEADS][-1].header.stamp) == max(frames))
    tracker = Tracker(estimator)
    for message in heard[HEADS]:
        (sent,), (head,) = message.heads, tracker.update(frames[seconds(message.header.stamp)])
        assert_pose(sent.pose.pose.position, sent.pose.pose.orientation, head)


@pytest.fixture(scope="module")
def sample_replay(session, frames, estimator):
    """Each topic's messages, beside what the library's tracker finds. A frame is sent once the last is answered."""
    topics = {
        POSE: PoseStamped,
        HEADS: HeadArray,
        LANDMARKS: LandmarksArray,
        MARKERS: MarkerArray,
        IMAGE: Image,
        "/tf": TFMessage,
    }
    tracker, expected, driver = Tracker(estimator), {}, Node("driver")
    with running_node(topics) as heard:
        images, infos = start_camera(driver)
        infos.publish(info_of(frames[0].depth_camera))
        for number, frame in enumerate(frames):
            images.publish(message := image_of(frame.depth, 1 + number / 30, frame_id="depth_optical_frame"))
            stamp = seconds(message.header.stamp)
            expected[stamp] = tracker.update(replace(frame, stamp=stamp))
            eventually(lambda: all(len(messages) == len(expected) for messages in heard.values()))
    driver.destroy_node()
    return {topic: list(zip(messages, expected.items(), strict=True)) for topic, messages in heard.items()}


@pytest.mark.parametrize("topic", [POSE, HEADS, LANDMARKS, IMAGE])
def test_every_frame_is_answered_with_its_own_stamp_and_frame(sample_replay, topic):
    for message, (stamp, _) in sample_replay[topic]:
        assert (seconds(message.header.stamp), message.header.frame_id) == (stamp, "depth_optical_frame")


def test_the_pose_is_that_of_the_nearest_head(sample_replay):
    for message, (_, heads) in sample_replay[POSE]:
        assert_pose(message.pose.position, message.pose.orientation, nearest_first(heads)[0])


def test_heads_and_landmarks_carry_the_values_of_the_library(sample_replay):
    for (message, (_, heads)), (landmarks, _) in zip(sample_replay[HEADS], sample_replay[LANDMARKS], strict=True):
        for sent, marks, head in zip(message.heads, landmarks.heads, heads, strict=True):
            assert (sent.id, marks.id, sent.face_visible) == (head.id, head.id, head.face_visible)
            assert_pose(sent.pose.pose.position, sent.pose.pose.orientation, head)
            np.testing.assert_allclose(
                [sent.score, *xyz(sent.centre), *sent.box], [head.score, *head.centre, *head.box]
            )
            np.testing.assert_allclose(sent.pose.covariance, head.covariance.ravel())
            np.testing.assert_allclose([xyz(point) for point in marks.points], head.landmarks)
            np.testing.assert_allclose(np.c_[marks.pixel_x, marks.pixel_y], head.pixels, atol=1e-3)
            np.testing.assert_allclose(marks.confidence, head.landmark_confidence, atol=1e-6)


def test_tf_has_a_face_frame_and_a_gaze_frame_whose_z_points_out_of_the_face(sample_replay):
    for message, (stamp, heads) in sample_replay["/tf"]:
        transforms = {one.child_frame_id: one for one in message.transforms}
        assert {seconds(one.header.stamp) for one in message.transforms} == {stamp}
        for head in heads:
            face, gaze = transforms[f"face_{head.id}"], transforms[f"gaze_{head.id}"]
            assert (face.header.frame_id, gaze.header.frame_id) == ("depth_optical_frame", face.child_frame_id)
            assert_pose(face.transform.translation, face.transform.rotation, head)
            np.testing.assert_allclose(matrix(gaze.transform.rotation), [[0, 0, 1], [-1, 0, 0], [0, -1, 0]], atol=1e-9)


def test_markers_replace_the_last_ones_and_sit_on_the_heads(sample_replay):
    for message, (_, heads) in sample_replay[MARKERS]:
        clear, *markers = message.markers
        assert clear.action == Marker.DELETEALL
        assert len({(marker.ns, marker.id) for marker in message.markers}) == 1 + 5 * len(heads)
        assert [marker.text.split()[0] for marker in markers if marker.ns == "id"] == [head.id for head in heads]
        for marker, head in zip((marker for marker in markers if marker.ns == "axes"), heads, strict=True):
            assert_pose(marker.pose.position, marker.pose.orientation, head)


def test_the_demo_prints_poses_and_saves_an_animation(tmp_path):
    command = [*COMMAND, "demo", SAMPLE, "--output", tmp_path / "demo.gif"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout
    (answered,) = re.findall(r"answered (\d+) of 40 frames", printed)  # a busy machine skips some
    assert len(re.findall(r" h\d+ ", printed)) == 2 * int(answered) > 2
    with Picture.open(tmp_path / "demo.gif") as animation:
        assert animation.n_frames > 1
