"""The face topics of a node in a namespace, as a client on the global topics hears them."""

import numpy as np
import pytest
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from helpers import PHOTO_CAMERA
from hough_pose import Frame
from hough_pose.geometry.rotations import about_axis
from hough_pose.sources.messages import color_of, seconds
from hough_pose.sources.panning import panned
from hough_pose_ros.harness import recording, running_node
from ros_helpers import LATCHED, eventually, feed, image_of, info_of, start_camera, tf_of

hri = pytest.importorskip("hri_msgs.msg")

TRACKED = "/humans/faces/tracked"
KINDS = {"roi": hri.NormalizedRegionOfInterest2D, "landmarks": hri.FacialLandmarks, "cropped": Image, "aligned": Image}


@pytest.fixture
def client(session):
    """The lists of ids, and the first face's messages."""
    face = {name: [] for name in KINDS}
    topics = {f"/humans/faces/h1_robot/{name}": (kind, face[name].append) for name, kind in KINDS.items()}
    arguments = ["-r", "__ns:=/robot", "-p", "faces_topic:=/humans/faces"]
    with running_node({TRACKED: hri.IdsList}, *arguments) as heard, recording(topics):
        yield heard, face


def test_the_topics_describe_the_face_through_a_gap_and_empty_when_the_camera_stops(client, driver, photo, estimator):
    (heard, face), frame = client, panned(Frame(color=photo, color_camera=PHOTO_CAMERA), about_axis(2, 0.4))
    images, infos = start_camera(driver, topic="robot/color/image")
    infos.publish(info_of(PHOTO_CAMERA))

    def listed(stamp, pixels=frame.color):
        message = image_of(pixels, stamp, "rgb8")
        images.publish(message)
        eventually(lambda: any(one.header.stamp == message.header.stamp for one in heard[TRACKED]))
        return next(one.ids for one in heard[TRACKED] if one.header.stamp == message.header.stamp)

    feed(heard, listed, until=lambda: all(face.values()), topic=TRACKED)
    (expected,), region, marks = estimator.estimate(frame), face["roi"][-1], face["landmarks"][-1]
    np.testing.assert_allclose([region.xmin, region.ymin, region.xmax, region.ymax], expected.box / 512, atol=0.015)
    np.testing.assert_allclose([(one.x, one.y) for one in marks.landmarks[17:]], expected.pixels[17:] / 512, atol=0.01)
    for name, tilt in (("cropped", -0.35), ("aligned", 0)):
        image = color_of(face[name][-1])
        assert (image.shape, face[name][-1].encoding) == ((128, 128, 3), "bgr8")
        assert image[..., 0].mean() > image[..., 2].mean() + 20  # skin is red
        (head,) = estimator.estimate(Frame(color=np.pad(image, ((40, 40), (40, 40), (0, 0)))))
        x, y = head.pixels[69] - head.pixels[68]
        assert np.arctan2(y, x) == pytest.approx(tilt, abs=0.1)

    blank, here = np.zeros_like(frame.color), ["h1_robot"]
    last = max(seconds(one.header.stamp) for one in heard[TRACKED])
    script = {0.1: frame.color, 0.2: blank, 1.0: blank, 1.1: frame.color, 2.0: blank, 2.4: blank, 2.9: frame.color}
    assert [listed(last + later, pixels) for later, pixels in script.items()] == [*[here] * 5, [], here]
    eventually(lambda: heard[TRACKED][-1].ids == [])


def test_in_rgbd_the_pictures_and_pixels_carry_the_colour_cameras_frame(client, driver, rgbd):
    (heard, face), static = client, driver.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(tf_of("rgb", "camera", rgbd.color_from_depth))
    (depths, depth_infos), (colors, color_infos) = (
        start_camera(driver, topic=f"robot/{name}/image") for name in ("depth", "color")
    )
    depth_infos.publish(info_of(rgbd.depth_camera, "camera"))
    color_infos.publish(info_of(rgbd.color_camera, "rgb"))

    def send(stamp):
        colors.publish(image_of(rgbd.color, stamp, "rgb8", frame_id="rgb"))
        depths.publish(image_of(rgbd.depth * (rgbd.depth < 1130), stamp))

    feed(heard, send, until=lambda: all(len(messages) > 2 for messages in face.values()), topic=TRACKED)
    assert {messages[-1].header.frame_id for messages in face.values()} == {"rgb"}
