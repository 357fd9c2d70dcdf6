"""The face topics of ROS4HRI (REP-155). Only this module needs hri_msgs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from hri_msgs.msg import FacialLandmarks, IdsList, NormalizedPointOfInterest2D, NormalizedRegionOfInterest2D
from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from hough_pose import Camera, Head, InputError
from hough_pose.outputs.face_images import aligned_face, cropped_face
from hough_pose.tracking.track import MEMORY
from hough_pose_ros.conversions import to_image
from hough_pose_ros.tf_pipeline import StampedResult

_QUEUE = 10
_TOPICS = {"roi": NormalizedRegionOfInterest2D, "landmarks": FacialLandmarks, "cropped": Image, "aligned": Image}
_LEAST_CONFIDENCE = 0.1


class FaceTopics:
    def __init__(self, node: Node, base: str) -> None:
        self._node, self._base = node, base.rstrip("/")
        try:
            self._tracked = node.create_publisher(IdsList, f"{self._base}/tracked", _QUEUE)
        except NameValidationException as error:
            raise InputError(f"parameter 'faces_topic': {error}") from error
        self._publishers: dict[str, dict[str, Publisher]] = {}
        self._seen_at: dict[str, float] = {}

    def publish(self, result: StampedResult) -> None:
        faces, now = [head for head in result.heads if head.face_visible], result.frame.stamp or 0
        header, camera, color = result.image_header, result.image_camera, result.frame.color
        for head in faces:
            if head.id not in self._publishers:
                self._publishers[head.id] = {
                    name: self._node.create_publisher(kind, f"{self._base}/{head.id}/{name}", _QUEUE)
                    for name, kind in _TOPICS.items()
                }
            self._seen_at[head.id] = now
            makers: dict[str, Callable[[Head], Any]] = {
                "roi": lambda head: _to_region(header, head, camera),
                "landmarks": lambda head: _to_landmarks(header, head, camera),
                "cropped": lambda head: color is not None and _to_picture(header, cropped_face(color, head.box)),
                "aligned": lambda head: color is not None and _to_picture(header, aligned_face(color, head)),
            }
            for name, publisher in self._publishers[head.id].items():
                if publisher.get_subscription_count() and (message := makers[name](head)):
                    publisher.publish(message)
        # Clients take an id's absence for a departure, so it stays listed while the tracker remembers it.
        self._forget([name for name, seen_at in self._seen_at.items() if abs(now - seen_at) > MEMORY])
        self._tracked.publish(IdsList(header=result.header, ids=list(self._seen_at)))

    def clear(self, header: Header) -> None:
        if self._publishers:
            self._tracked.publish(IdsList(header=header))
        self._forget(list(self._publishers))

    def close(self) -> None:
        self._node.destroy_publisher(self._tracked)

    def _forget(self, names: list[str]) -> None:
        for name in names:
            del self._seen_at[name]
            for publisher in self._publishers.pop(name).values():
                self._node.destroy_publisher(publisher)


def _to_picture(header: Header, rgb: np.ndarray) -> Image:
    """libhri hands its clients the bytes as an OpenCV image, whatever the encoding says."""
    return to_image(header, rgb[..., ::-1], "bgr8")


def _to_region(header: Header, head: Head, camera: Camera) -> NormalizedRegionOfInterest2D:
    left, top, right, bottom = (head.box / ((camera.width, camera.height) * 2)).tolist()
    return NormalizedRegionOfInterest2D(header=header, xmin=left, ymin=top, xmax=right, ymax=bottom, c=head.score)


def _to_landmarks(header: Header, head: Head, camera: Camera) -> FacialLandmarks:
    message = FacialLandmarks(header=header, height=camera.height, width=camera.width)
    if head.pixels is not None and head.landmark_confidence is not None:
        places = (head.pixels / (camera.width, camera.height)).tolist()
        message.landmarks = [
            NormalizedPointOfInterest2D(x=x, y=y, c=confidence)
            if 0 <= x <= 1 and 0 <= y <= 1 and confidence > _LEAST_CONFIDENCE
            else NormalizedPointOfInterest2D()
            for (x, y), confidence in zip(places, head.landmark_confidence.tolist(), strict=True)
        ]
    return message
