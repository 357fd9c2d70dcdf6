"""Stand-ins for the networks, so that tracking and detection are tested on detections that are known."""

import numpy as np

from hough_pose import Camera, Frame
from hough_pose.detection.detections import SHAPE, Detections
from hough_pose.estimation.describe import describe
from hough_pose.estimation.estimator import FrameDetections
from hough_pose.geometry.face import FACING_CAMERA, MEAN_LANDMARKS, SKULL_CENTRE
from hough_pose.geometry.rotations import about_axis

CAMERA = Camera(8, 8, 3.5, 3.5, 8, 8)


def heads_at(*places, yaw=0.0, logit=5.0, **fields):
    """With their skulls' centres at the places, facing the camera but for `yaw` degrees."""
    rotation = about_axis(1, np.radians(yaw)) @ FACING_CAMERA
    position = np.reshape(places, (-1, 3)) - rotation @ SKULL_CENTRE
    fields = {"covariance": np.eye(6) * 1e-4} | fields
    found = Detections.of(
        len(position), refine_logit=logit, search_logit=0, position=position, rotation=rotation, **fields
    )
    found.points[:, SHAPE] = MEAN_LANDMARKS
    return found


def blank_frame(stamp, has_depth=True):
    return Frame(np.zeros((8, 8), np.uint16) if has_depth else None, CAMERA, np.zeros((8, 8), np.uint8), stamp=stamp)


class ScriptedEstimator:
    """Sees the heads that `script` gives for a frame's stamp, and notes each search."""

    describe = staticmethod(describe)

    def __init__(self, script, looks=lambda stamp, found: [None] * len(found)):
        self.script, self.looks, self.searches = script, looks, []

    def views(self, frame, found):
        return self.looks(frame.stamp, found)

    def follow(self, frame, proposals, flip):
        present = self.script(frame.stamp)
        gaps = [np.linalg.norm(present.skull_centre - one.skull_centre, axis=1) for one in proposals]
        return FrameDetections(heads=present[sorted({int(gap.argmin()) for gap in gaps if gap.min(initial=9) < 0.1})])

    def search(self, frame, known, is_thorough):
        self.searches.append((frame.stamp, is_thorough))
        return FrameDetections(heads=self.script(frame.stamp))
