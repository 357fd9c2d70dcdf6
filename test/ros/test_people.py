import subprocess
import sys

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from hough_pose_ros.msg import Event, PersonArray
from tf2_msgs.msg import TFMessage

from helpers import PHOTO_CAMERA, ROOT
from hough_pose import Frame
from hough_pose.geometry.rotations import about_axis, rigid
from hough_pose.sources.panning import panned
from hough_pose_ros.harness import recording
from ros_helpers import (
    LATCHED,
    eventually,
    feed,
    image_of,
    info_of,
    matrix,
    start_camera,
    tf_of,
    wait_for_subscribers,
    xyz,
)

PEOPLE, EVENTS = "/head_pose/people", "/head_pose/events"
PARAMETERS, TOPICS = ["target_frame:=base_link"], {PEOPLE: PersonArray, EVENTS: Event}
OPTICAL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


@pytest.fixture
def mounted(heard, driver):
    """A camera that looks half a radian to the robot's left."""
    static = driver.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(tf_of("base_link", "camera", rigid(about_axis(2, 0.5) @ OPTICAL, (0, 0, 1))))
    wait_for_subscribers(static)
    return heard


def test_people_come_nearest_first_with_the_camera_s_angles_and_events_follow_them(mounted, driver, frames, estimator):
    images, infos = start_camera(driver)
    infos.publish(info_of(frames[0].depth_camera))
    feed(mounted, lambda stamp: images.publish(image_of(frames[0].depth, stamp)), lambda: mounted[PEOPLE], PEOPLE)
    message, expected = mounted[PEOPLE][0], sorted(estimator.estimate(frames[0]), key=lambda head: head.position[2])
    assert message.header.frame_id == "base_link"
    assert message.people[0].looks_by == "head" and np.isnan(message.people[0].gaze.x)
    np.testing.assert_allclose(
        [(one.yaw, one.pitch, one.roll) for one in message.people], [one.angles for one in expected], atol=0.06
    )

    def kinds():
        return [event.kind for event in mounted[EVENTS] if event.id == message.people[0].head.id and not event.target]

    feed(mounted, lambda stamp: images.publish(image_of(frames[0].depth * 0, stamp)), lambda: "left" in kinds(), PEOPLE)
    assert kinds() == ["entered", "left"]


def test_the_gaze_is_in_the_target_frame_and_the_gaze_frame_follows_it(mounted, driver, photo, estimator):
    images, infos = start_camera(driver, topic="color/image")
    infos.publish(info_of(PHOTO_CAMERA))
    transforms = []
    with recording({"/tf": (TFMessage, transforms.append)}):
        feed(mounted, lambda stamp: images.publish(image_of(photo, stamp, "rgb8")), lambda: len(transforms) > 4, PEOPLE)
    (expected,), (person,) = (
        estimator.estimate(Frame(color=photo, color_camera=PHOTO_CAMERA)),
        mounted[PEOPLE][-1].people,
    )
    np.testing.assert_allclose(xyz(person.gaze), about_axis(2, 0.5) @ OPTICAL @ expected.gaze, atol=0.04)
    np.testing.assert_allclose((person.gaze_yaw, person.gaze_pitch), expected.gaze_angles, atol=0.04)
    assert (person.looks_by, person.right_eye_openness > 0.5, person.left_eye_openness > 0.5) == ("eyes", True, True)
    face, gaze = (matrix(one.transform.rotation) for one in transforms[-1].transforms)
    np.testing.assert_allclose((face @ gaze)[:, 2], xyz(person.gaze), atol=0.005)


def test_the_example_robot_turns_to_whoever_looks_at_it_and_stops_at_their_nod(mounted, driver, photo):
    images, infos = start_camera(driver, topic="color/image")
    infos.publish(info_of(PHOTO_CAMERA))
    frame, commands = Frame(color=photo, color_camera=PHOTO_CAMERA), []

    def nod(stamp):
        """A camera that tilts, with no `fixed_frame` to say so, sees the same rotation as a nod."""
        images.publish(image_of(panned(frame, about_axis(0, 0.09 * np.sin(stamp * 12))).color, stamp, "rgb8"))

    with (
        recording({"/cmd_vel": (Twist, commands.append)}),
        subprocess.Popen([sys.executable, ROOT / "examples/greeter.py"], stderr=subprocess.PIPE, text=True) as robot,
    ):
        try:
            feed(
                mounted,
                lambda stamp: images.publish(image_of(photo, stamp, "rgb8")),
                lambda: any(one.angular.z for one in commands),
            )
            assert commands[-1].angular.z == pytest.approx(0.5, abs=0.05)
            feed(mounted, nod, lambda: robot.poll() is not None)
        finally:
            robot.kill()
        assert "said yes" in robot.stderr.read()
    eventually(lambda: "nod" in [event.kind for event in mounted[EVENTS]])
