"""Head pose by Hough Networks: image patches vote, and mean-shift finds the heads."""

from hough_pose.errors import InputError
from hough_pose.estimation.estimator import Estimator
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.head import Head
from hough_pose.tracking.tracker import Tracker

__all__ = ["Camera", "Estimator", "Frame", "Head", "InputError", "Tracker"]
