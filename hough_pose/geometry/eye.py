"""One eye, as the eye network sees it: upright, and mirrored if it is a left one."""

import numpy as np

WIDTH, HEIGHT = 48, 32
PITCH = 0.001  # metres a pixel; an iris is 12 across

LANDMARKS = np.array([[36, 37, 38, 39, 40, 41, 68], [45, 44, 43, 42, 47, 46, 69]])
"""Of the right and the left eye: the outer corner, the upper lid, the inner corner, the lower lid, and the iris."""

CORNERS, UPPER_LID, LOWER_LID, IRIS = [0, 3], [1, 2], [5, 4], 6

# The eyeball, as metres across and down in the picture. The values make portraits look at their camera. They are
# shorter downwards, since the corners follow an eye that looks up or down.
IRIS_ARM = np.array([0.01, 0.0075])  # from the eyeball's centre to where the cornea shows the iris
CORNERS_ARM = np.array([0.007, 0.0045])  # and to the line between the corners
EYEBALL_OFFSET = np.array([-0.0013, -0.0016])  # of its centre from the middle of the corners, seen from the front
