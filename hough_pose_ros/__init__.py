"""The ROS 2 node around hough_pose, and the `hough-pose` command."""

from pkgutil import extend_path

# In a checkout, the generated `msg` package is built into another folder of this name.
__path__ = extend_path(__path__, __name__)
