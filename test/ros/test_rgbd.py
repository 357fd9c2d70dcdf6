"""A depth and a colour camera, of which one is late, dead, unstamped or uncalibrated."""

import itertools
import time

import numpy as np
import pytest
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from helpers import sample_truth
from ros_helpers import (
    HEADS,
    IMAGE,
    LATCHED,
    feed,
    image_of,
    info_of,
    is_healthy,
    nearest,
    place,
    start_camera,
    tf_of,
    wait_for_subscribers,
    warns,
)

TOPICS = {IMAGE: Image}


class Rig:
    def __init__(self, driver, frame):
        self.frame, self.static = frame, driver.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.depths, self.depth_infos = start_camera(driver)
        self.colors, self.color_infos = start_camera(driver, topic="color/image")

    def link(self):
        self.static.publish(tf_of("rgb", "camera", self.frame.color_from_depth))
        wait_for_subscribers(self.static)

    def color(self, stamp, mark=0):
        pixels = self.frame.color.copy()
        pixels[-1, -1] = mark
        self.color_infos.publish(info_of(self.frame.color_camera, "rgb"))
        self.colors.publish(image_of(pixels, stamp, "rgb8", frame_id="rgb"))

    def depth(self, stamp):
        self.depth_infos.publish(info_of(self.frame.depth_camera, "camera"))
        self.depths.publish(image_of(self.frame.depth, stamp))

    def both(self, stamp):
        self.color(stamp)
        self.depth(stamp)


@pytest.fixture
def rig(heard, driver, rgbd):
    rig = Rig(driver, rgbd)
    rig.link()
    return rig


def is_fused(heard):
    """Only depth sees the second person, and the picture is the colour camera's if colour was used."""
    return (
        heard[IMAGE] and heard[HEADS] and heard[IMAGE][-1].header.frame_id == "rgb" and len(heard[HEADS][-1].heads) == 2
    )


def test_colour_waits_for_the_extrinsics_and_its_picture_carries_its_own_frame(heard, driver, rgbd):
    rig = Rig(driver, rgbd)
    feed(heard, rig.depth, until=lambda: heard[IMAGE])
    feed(heard, rig.both, until=lambda: warns(heard, "running on depth alone: no TF links 'camera' and 'rgb'"))
    assert {(image.header.frame_id, image.width) for image in heard[IMAGE]} == {("camera", 480)}
    rig.link()
    feed(heard, rig.both, until=lambda: is_fused(heard) and is_healthy(heard))
    assert (heard[IMAGE][-1].width, heard[HEADS][-1].header.frame_id) == (640, "camera")


@pytest.mark.parametrize(
    ("survivor", "warning"), [("color", "colour alone: no depth"), ("depth", "depth alone: no colour")]
)
def test_a_dead_stream_is_named_and_the_frame_pixels_and_id_stay(heard, rig, survivor, warning):
    feed(heard, rig.depth, until=lambda: heard[HEADS])
    feed(heard, rig.both, until=lambda: is_fused(heard))
    before = heard[HEADS][-1]
    feed(heard, getattr(rig, survivor), until=lambda: warns(heard, warning))
    after = heard[HEADS][-1]
    assert (after.header.frame_id, nearest(after).id) == ("camera", nearest(before).id)
    assert np.abs(nearest(after).box - nearest(before).box).max() < 35
    assert np.linalg.norm(place(after) - sample_truth()[0][0][1]) < 0.04


@pytest.mark.parametrize("is_announced", [False, True])
def test_the_frame_and_the_id_survive_depth_that_starts_late(heard, rig, rgbd, is_announced):
    if is_announced:
        rig.depth_infos.publish(info_of(rgbd.depth_camera, "camera"))
    feed(heard, rig.color, until=lambda: heard[HEADS])
    feed(heard, rig.both, until=lambda: is_fused(heard))
    frame_id, to_results = ("camera", np.eye(4)) if is_announced else ("rgb", rgbd.color_from_depth)
    assert {(one.header.frame_id, nearest(one).id) for one in heard[HEADS]} == {(frame_id, nearest(heard[HEADS][0]).id)}
    assert np.linalg.norm(place(heard[HEADS][-1]) - to_results[:3] @ np.r_[sample_truth()[0][0][1], 1]) < 0.03


def test_missing_depth_calibration_is_named_while_colour_answers(heard, rig, rgbd):
    def send(stamp):
        rig.color(stamp)
        rig.depths.publish(image_of(rgbd.depth, stamp))

    feed(heard, send, until=lambda: heard[HEADS] and warns(heard, "waiting for CameraInfo on /depth/camera_info"))
    assert heard[HEADS][-1].header.frame_id == "camera"


@pytest.mark.parametrize(("offset", "warning"), [(-0.2, "0.2 s behind"), (0.5, "0.5 s ahead of")])
def test_colour_that_is_late_or_on_another_clock_is_named_with_its_delay(heard, rig, offset, warning):
    def send(stamp):
        rig.color(stamp + offset)
        rig.depth(stamp)

    feed(
        heard, send, until=lambda: warns(heard, f"running on depth alone: the colour stamps are {warning} the depth's")
    )


def test_unstamped_images_are_paired_as_they_arrive(heard, rig):
    """Each colour image has its number in a corner, which the annotated image keeps."""
    numbers = itertools.count(1)

    def send(_):
        rig.color(0, mark=next(numbers) % 256)
        rig.depth(0)

    feed(heard, send, until=lambda: is_fused(heard) and warns(heard, "the colour images are unstamped"))
    feed(heard, send, lambda: (heard[IMAGE][-1].data[-1] + 1) % 256 == next(numbers) % 256, topic=IMAGE)


def test_stamps_that_are_off_the_nodes_clock_are_named(heard, rig):
    feed(heard, lambda _: rig.depth(time.time() + 20), until=lambda: warns(heard, "s ahead of the node's clock"))
    feed(heard, lambda _: rig.depth(time.time() - 20), until=lambda: warns(heard, "s behind the node's clock"))
