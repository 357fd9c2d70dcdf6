"""The face frame of REP-155: origin at the sellion, x out of the face, y to the person's left, z up."""

import numpy as np

LANDMARK_COUNT = 70

FACING_CAMERA = np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]])
"""The rotation of an upright face that looks straight back along the optical axis."""

CENTRE = np.array([-0.037, 0.0, -0.038])
"""Biwi's head centre: 60 mm behind the mean face's nose tip, and 5 mm lower as on Biwi's sequence 01."""

SKULL_CENTRE = np.array([-0.075, 0.0, -0.01])
"""Between the ears, which can be told without knowing where the head faces."""

FACE_CENTRE = np.array([-0.03, 0.0, -0.03])
"""The point that lies in the middle of a face's box, from the front and from the side."""

FACE_HEIGHT = 0.18
"""From the hairline to the chin of the mean face. One camera cannot tell size from distance, so it assumes this."""

# fmt: off
MEAN_LANDMARKS = np.array([
    (-71.0, -73.5, -0.7), (-68.5, -72.7, -22.4), (-62.5, -69.3, -42.1), (-56.2, -65.4, -60.8), (-46.4, -57.0, -81.6),
    (-34.3, -42.7, -99.4), (-20.0, -30.4, -106.4), (-5.1, -15.0, -109.9), (-3.7, 0.0, -112.9), (-5.1, 15.0, -109.9),
    (-20.0, 30.4, -106.4), (-34.3, 42.7, -99.4), (-46.4, 57.0, -81.6), (-56.2, 65.4, -60.8), (-62.5, 69.3, -42.1),
    (-68.5, 72.7, -22.4), (-71.0, 73.5, -0.7), (-28.6, -57.9, 14.8), (-18.0, -49.2, 22.2), (-9.7, -38.0, 24.9),
    (-3.1, -24.1, 24.4), (-0.6, -11.7, 21.7), (-0.6, 11.7, 21.7), (-3.1, 24.1, 24.4), (-9.7, 38.0, 24.9),
    (-18.0, 49.2, 22.2), (-28.6, 57.9, 14.8), (0.0, 0.0, 0.0), (7.3, 0.0, -11.3), (15.5, 0.0, -21.4),
    (22.6, 0.0, -33.3), (1.1, -12.8, -48.9), (6.3, -6.1, -48.9), (8.3, 0.0, -49.6), (6.3, 6.1, -48.9),
    (1.1, 12.8, -48.9), (-21.7, -44.6, -3.1), (-14.1, -38.6, 1.3), (-12.3, -27.9, 1.5), (-15.5, -18.6, -4.7),
    (-13.6, -27.2, -6.6), (-15.5, -38.5, -7.1), (-15.5, 18.6, -4.7), (-12.3, 27.9, 1.5), (-14.1, 38.6, 1.3),
    (-21.7, 44.6, -3.1), (-15.5, 38.5, -7.1), (-13.6, 27.2, -6.6), (-5.7, -25.4, -72.8), (4.5, -16.9, -65.2),
    (9.4, -7.2, -61.7), (10.7, 0.0, -62.2), (9.4, 7.2, -61.7), (4.5, 16.9, -65.2), (-5.7, 25.4, -72.8),
    (0.9, 17.8, -78.0), (5.7, 10.4, -80.3), (7.8, 0.0, -81.2), (5.7, -10.4, -80.3), (0.9, -17.8, -78.0),
    (-6.5, -22.2, -72.1), (3.0, -10.0, -70.3), (5.0, 0.0, -70.5), (3.0, 10.0, -70.3), (-6.5, 22.2, -72.1),
    (2.5, 10.5, -71.3), (4.8, 0.0, -71.5), (2.5, -10.5, -71.3), (-19.7, -31.9, -2.9), (-19.7, 31.9, -2.9),
]) / 1000
"""ICT-FaceKit's mean face: the 68-point scheme, then the right and left pupil."""

MIRRORED_LANDMARKS = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40, 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
    69, 68,
]
"""Each landmark's counterpart on the other side of the face."""
# fmt: on

OUTWARDS = (MEAN_LANDMARKS - SKULL_CENTRE) * (1, 1, 0)
"""Roughly where the face looks at each landmark, as a unit vector."""
OUTWARDS /= np.linalg.norm(OUTWARDS, axis=1, keepdims=True)

NEAREST_TO_LFW = [36, 39, 48, 54, 57, 51, 42, 45, 31, 35]
"""The landmarks that lie nearest to the ten points of Dantone et al."""

POINT_COUNT = LANDMARK_COUNT + len(NEAREST_TO_LFW)
MEAN_POINTS = np.concatenate([MEAN_LANDMARKS, MEAN_LANDMARKS[NEAREST_TO_LFW]])
"""What colour networks find in an image: the landmarks, then the ten LFW points."""

MIRRORED_POINTS = np.r_[MIRRORED_LANDMARKS, LANDMARK_COUNT + np.array([7, 6, 3, 2, 4, 5, 1, 0, 9, 8])]
JAW, INNER_FACE = slice(0, 17), slice(17, 68)
POSE_CLASSES = (-2, -1, 0, 1, 2)
"""Dantone's, from a profile that faces the image's right to one that faces its left."""
