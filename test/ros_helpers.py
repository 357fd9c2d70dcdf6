import time
from array import array

import numpy as np
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from hough_pose_ros.play import wait_until

PATIENCE = 20


def eventually(condition):
    assert wait_until(condition, PATIENCE)


def wait_for_subscribers(*publishers):
    eventually(lambda: all(publisher.get_subscription_count() for publisher in publishers))
    time.sleep(0.5)


def xyz(point):
    return np.array([point.x, point.y, point.z])


def matrix(quaternion):
    return Rotation.from_quat([*xyz(quaternion), quaternion.w]).as_matrix()


def image_of(depth, stamp=1.0, encoding="16UC1", padding=0):
    rows = np.pad(depth.view(np.uint8), ((0, 0), (0, padding)))
    return Image(
        header=Header(stamp=Time(seconds=stamp).to_msg(), frame_id="camera"),
        height=depth.shape[0],
        width=depth.shape[1],
        encoding=encoding,
        is_bigendian=int(depth.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array("B", rows.tobytes()),
    )


def info_of(camera, **fields):
    return CameraInfo(width=camera.width, height=camera.height, k=camera.matrix.ravel(), **fields)
