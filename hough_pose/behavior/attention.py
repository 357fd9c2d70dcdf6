"""Which of some named places a head faces."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from hough_pose.head import Head


def faced_target(head: Head, places: Mapping[str, np.ndarray], widest: float) -> tuple[str, float]:
    """The place nearest to the facing ray, or "" if that is over `widest` radians off, and the angle to it."""
    in_face = {name: ((place - head.position) @ head.rotation).tolist() for name, place in places.items()}
    angles = ((math.atan2(math.hypot(y, z), x), name) for name, (x, y, z) in in_face.items())
    angle, name = min(angles, default=(math.pi, ""))
    return name if angle <= widest else "", angle
