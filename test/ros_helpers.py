import struct
import time
from array import array

import cv2
import numpy as np
import rclpy
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hough_pose_ros.play import wait_until

PATIENCE = 20
POSE, HEADS, LANDMARKS, MARKERS, IMAGE = (
    f"/head_pose/{name}" for name in ("pose", "heads", "landmarks", "markers", "image")
)
DIAGNOSTICS = "/diagnostics"
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def eventually(condition):
    assert wait_until(condition, PATIENCE)


def wait_for_subscribers(*publishers):
    eventually(lambda: all(publisher.get_subscription_count() for publisher in publishers))
    time.sleep(0.5)


def call(node, kind, service, **fields):
    client = node.create_client(kind, service)
    assert client.wait_for_service(PATIENCE)
    answer = client.call_async(kind.Request(**fields))
    rclpy.spin_until_future_complete(node, answer, timeout_sec=PATIENCE)
    return answer.result()


def xyz(point):
    return np.array([point.x, point.y, point.z])


def matrix(quaternion):
    return Rotation.from_quat([*xyz(quaternion), quaternion.w]).as_matrix()


def header_of(stamp, frame_id="camera"):
    return Header(stamp=Time(seconds=stamp).to_msg(), frame_id=frame_id)


def image_of(pixels, stamp=1.0, encoding="16UC1", padding=0, frame_id="camera"):
    rows = np.pad(np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    return Image(
        header=header_of(stamp, frame_id),
        height=pixels.shape[0] * 2 // 3 if "nv" in encoding else pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array("B", rows.tobytes()),
    )


def compressed(pixels, kind, stamp=1.0, terms=(0, 0)):
    prefix = struct.pack("<iff", 0, *terms) if "compressedDepth" in kind else b""
    data = prefix + cv2.imencode(".jpg" if "jpeg" in kind else ".png", pixels)[1].tobytes()
    return CompressedImage(header=header_of(stamp), format=kind, data=array("B", data))


def every_color_encoding(rgb):
    """By name, a function from a stamp to a message."""
    height, width, _ = rgb.shape
    y, u, v = np.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420).ravel(), [height * width, height * width * 5 // 4])
    y, u, v = y.reshape(height, width), u.reshape(height // 2, -1), v.reshape(height // 2, -1)
    chroma = np.dstack([u, v]).reshape(height // 2, width)
    arrays = {
        "rgb8": rgb,
        "bgr8": rgb[..., ::-1],
        "rgba8": cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA),
        "bgra8": cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA),
        "rgb16": (rgb.astype(np.uint16) * 257).astype(">u2"),
        "mono8": cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY),
        "yuv422": np.dstack([chroma.repeat(2, 0), y]),
        "yuv422_yuy2": np.dstack([y, chroma.repeat(2, 0)]),
        "nv12": np.vstack([y, chroma]),
        "nv21": np.vstack([y, np.dstack([v, u]).reshape(height // 2, width)]),
    }
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        channels = np.tile(np.reshape(["rgb".index(letter) for letter in pattern], (2, 2)), (height // 2, width // 2))
        arrays[f"bayer_{pattern}8"] = np.take_along_axis(rgb, channels[..., None], 2)[..., 0]
    return {name: lambda stamp, name=name: image_of(arrays[name], stamp, name, padding=4) for name in arrays}


def info_of(camera, **fields):
    return CameraInfo(width=camera.width, height=camera.height, k=camera.matrix.ravel(), **fields)


def tf_of(parent, child, pose, stamp=0.0):
    shift = Vector3(**dict(zip("xyz", pose[:3, 3].tolist(), strict=True)))
    turn = Quaternion(**dict(zip("xyzw", Rotation.from_matrix(pose[:3, :3]).as_quat().tolist(), strict=True)))
    transform = Transform(translation=shift, rotation=turn)
    return TFMessage(
        transforms=[TransformStamped(header=header_of(stamp, parent), child_frame_id=child, transform=transform)]
    )


def start_camera(driver, qos=10, topic="depth/image", kind=Image, info_topic=None):
    info_topic = info_topic or "".join(topic.rpartition("/")[:2]) + "camera_info"
    publishers = driver.create_publisher(kind, topic, qos), driver.create_publisher(CameraInfo, info_topic, qos)
    wait_for_subscribers(*publishers)
    return publishers


def answer(heard, *sendings, topic=HEADS):
    """Publishes each message with its publisher, and gives the node's next message."""
    count = len(heard[topic])
    for publisher, message in sendings:
        publisher.publish(message)
    eventually(lambda: len(heard[topic]) > count)
    return heard[topic][count]


def head_counts(heard):
    return [len(message.heads) for message in heard[HEADS]]


def statuses(heard):
    return [message.status[0] for message in heard[DIAGNOSTICS]]


def figure(heard, key):
    return next((one.value for status in statuses(heard)[-1:] for one in status.values if one.key == key), None)
