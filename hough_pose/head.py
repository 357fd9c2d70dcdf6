"""One person's head in one frame."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from hough_pose.geometry.face import CENTRE, SKULL_CENTRE
from hough_pose.geometry.rotations import from_euler, transformed, turned_covariance

OPEN = 0.5
"""The openness that divides a shut eye from an open one."""

LONGEST_BLINK = 0.62  # seconds from open to open again; most take 0.1 to 0.4


@dataclass(eq=False)
class Head:
    """Metres and radians, in the optical frame of the depth camera, or without depth of the colour camera.

    What the model does not output is None.
    """

    score: float
    position: np.ndarray  # of the face frame's origin, the sellion
    rotation: np.ndarray  # columns: out of the face, to the person's left, up
    box: np.ndarray  # x0, y0, x1, y1 around the face, in the same image as `pixels`
    face_visible: bool
    covariance: np.ndarray | None = None  # x, y, z, then rotation about the fixed x, y and z
    landmarks: np.ndarray | None = None  # the 68-point scheme, then the right and left pupil
    pixels: np.ndarray | None = None  # in the colour image if there is one
    landmark_confidence: np.ndarray | None = None
    lfw_points: np.ndarray | None = None  # the paper's ten points, in the same image as `pixels`
    pose_class: int | None = None  # from -2, a profile that faces the image's right, to 2
    id: str = ""  # given by a Tracker
    # Yaw, pitch and roll from the line of sight to the camera. They stay as they are when the head is `moved`.
    angles: np.ndarray = field(default_factory=lambda: np.zeros(3))
    gaze: np.ndarray | None = None  # a unit vector from between the eyes
    gaze_confidence: float | None = None  # the chance that it is right within 10 degrees
    eye_openness: np.ndarray | None = None  # of the right and the left eye, from 0 to 1; NaN for one that is hidden
    mouth_openness: float | None = None  # from 0 to 1
    gesture: str = ""  # from a Tracker: "nod" or "shake" while one goes on
    looks_at_camera: bool = False
    target: str = ""  # the named place that it looks at, from a Pipeline

    @property
    def centre(self) -> np.ndarray:
        """The paper's and Biwi's head centre, 60 mm behind the nose tip."""
        return self.position + self.rotation @ CENTRE

    @property
    def middle(self) -> np.ndarray:
        """The middle of the whole head, between the ears."""
        return self.position + self.rotation @ SKULL_CENTRE

    @property
    def gaze_angles(self) -> np.ndarray | None:
        """The gaze's yaw and pitch, as `angles` has the head's."""
        if self.gaze is None:
            return None
        x, y, z = (from_euler(self.angles[::-1]) @ (self.gaze @ self.rotation)).tolist()
        return np.array([math.atan2(y, x), math.atan2(-z, math.hypot(x, y))])

    @property
    def looks_by(self) -> str:
        """What decided `looks_at_camera` and `target`: "eyes" or "head"."""
        return "head" if self.gaze is None else "eyes"

    def widest_eye(self) -> float | None:
        """The openness of the more open eye."""
        return None if self.eye_openness is None else float(np.fmax(*self.eye_openness))

    def moved(self, transform: np.ndarray) -> Head:
        """The same head in another frame. `transform` is 4x4, and takes points to that frame."""
        turn = transform[:3, :3]
        return replace(
            self,
            position=transformed(self.position, transform),
            rotation=turn @ self.rotation,
            covariance=turned_covariance(self.covariance, turn),
            gaze=None if self.gaze is None else turn @ self.gaze,
            landmarks=None if self.landmarks is None else transformed(self.landmarks, transform),
        )
