"""A camera that moves in odom, while TF stops, jumps or runs on another clock."""

import numpy as np
import pytest
from hough_pose_ros.msg import AttentionArray
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage

from helpers import sample_truth
from hough_pose.geometry.rotations import rigid
from hough_pose.sources.messages import seconds
from ros_helpers import (
    ATTENTION,
    CLOUD,
    HEADS,
    answer,
    eventually,
    image_of,
    info_of,
    nearest,
    place,
    start_camera,
    tf_of,
    warns,
)

PARAMETERS = ["fixed_frame:=odom", "target_frame:=odom", "attention_targets:=[screen]", "inputs:=depth"]
PARAMETERS += ["attention_dwell:=0"]
TOPICS = {CLOUD: PointCloud2, ATTENTION: AttentionArray}
ROTATION, POSITION = sample_truth()[0][0]


class Robot:
    """The person rides along, so a pose's x says where the node took the camera to be."""

    def __init__(self, heard, driver, frame):
        self.heard, self.frame, self.tf = heard, frame, driver.create_publisher(TFMessage, "/tf", 1000)
        self.images, infos = start_camera(driver)
        eventually(self.tf.get_subscription_count)
        infos.publish(info_of(frame.depth_camera))

    def move(self, x, stamp):
        self.tf.publish(tf_of("odom", "camera", rigid(np.eye(3), (x, 0, 0)), stamp))

    def see(self, stamp):
        """The cloud says that the frame is done, even when its poses are withheld."""
        answer(self.heard, (self.images, image_of(self.frame.depth, stamp)), topic=CLOUD)

    def path(self, last_stamp):
        """By stamp, the camera's x."""
        eventually(lambda: self.heard[HEADS] and seconds(self.heard[HEADS][-1].header.stamp) > last_stamp - 1e-6)
        assert {message.header.frame_id for message in self.heard[HEADS]} == {"odom"}
        return {round(seconds(one.header.stamp), 2): place(one)[0] - POSITION[0] for one in self.heard[HEADS]}

    def ids(self):
        return {nearest(message).id for message in self.heard[HEADS]}


@pytest.fixture
def robot(heard, driver, frames):
    return Robot(heard, driver, frames[0])


def test_while_tf_has_stopped_poses_are_withheld_and_afterwards_the_ids_go_on(robot):
    stamps = np.arange(100, 400, 12) / 100
    for stamp in stamps:
        if not 1.5 < stamp < 3.5:
            robot.move(stamp, stamp)
        robot.see(stamp)
    eventually(lambda: warns(robot.heard, "poses are withheld: TF from 'odom' to 'camera' is"))
    assert robot.path(stamps[-1]) == pytest.approx({at: at for at in stamps if not 1.5 < at < 3.5}, abs=0.03)
    assert len(robot.ids()) == 1


def test_no_pose_is_published_before_tf_links_the_target_frame(robot):
    robot.see(1.0)
    eventually(lambda: warns(robot.heard, "poses are withheld: no TF links 'camera' and 'odom'"))
    robot.move(2, 1.1)
    robot.see(1.1)
    assert robot.path(1.1) == pytest.approx({1.1: 2}, abs=0.01)


def test_tf_on_a_clock_two_seconds_ahead_gives_no_pose(robot):
    for stamp in np.arange(1, 4, 0.2):
        robot.move(stamp, stamp + 2)
        robot.see(stamp)
    eventually(lambda: warns(robot.heard, "2.0 s ahead of the image, so the clocks differ"))
    assert not robot.heard[HEADS]


def test_tf_that_is_a_little_ahead_is_used_with_a_warning(robot):
    for stamp in np.arange(1, 1.65, 0.1):
        robot.move(stamp, stamp)
    robot.see(1.0)
    eventually(lambda: warns(robot.heard, "TF to 'odom' is 0.6 s ahead of the images"))
    assert robot.path(1.0) == pytest.approx({1.0: 1.0}, abs=0.01)


def test_unstamped_images_take_the_newest_transform(robot):
    for x in (0.5, 1.5, 2.5):
        robot.move(x, 10 + x)
        robot.see(0)
    eventually(lambda: warns(robot.heard, "the depth images are unstamped") and len(robot.heard[HEADS]) == 3)
    assert robot.path(0) == pytest.approx({0: 2.5}, abs=0.05)


def test_a_jump_is_not_extrapolated_and_changes_no_id(robot):
    for number, x in enumerate([0, 0, 1, *[None] * 6, 1]):
        if x is not None:
            robot.move(x, 1 + number * 0.04)
        robot.see(1 + number * 0.04)
    assert robot.path(1.36) == pytest.approx({1: 0, 1.04: 0, 1.08: 1, 1.12: 1, 1.16: 1, 1.36: 1}, abs=0.01)
    assert len(robot.ids()) == 1


def test_the_cameras_link_is_read_from_a_busy_tf_and_interpolated(robot):
    for number in range(500):
        others = [tf_of("x" * (1 + number % 9), "y" * length, np.eye(4), 1).transforms[0] for length in (1, 6)]
        stamp = 1 + number / 1000
        own = tf_of("odom", "camera", rigid(np.eye(3), (10 * stamp, 0, 0)), stamp).transforms * (number % 100 == 0)
        robot.tf.publish(TFMessage(transforms=[others[0], *own, others[1]]))
    robot.tf.publish(serialize_message(tf_of("odom", "camera", np.eye(4), 1.35))[:40])
    robot.see(1.35)
    assert robot.path(1.35) == pytest.approx({1.35: 13.5}, abs=0.01)


def test_a_stale_attention_target_is_left_out(robot):
    screen = rigid(np.eye(3), POSITION + ROTATION[:, 0])
    for target_stamp, stamp in ((100, 700), (701, 701)):
        robot.tf.publish(tf_of("odom", "screen", screen, target_stamp))
        robot.move(0, stamp)
        robot.see(stamp)
    eventually(lambda: warns(robot.heard, "target 'screen' is left out") and len(robot.heard[ATTENTION]) == 2)
    assert [any(one.target for one in message.heads) for message in robot.heard[ATTENTION]] == [False, True]
