import itertools
import struct
import time
from array import array

import cv2
import numpy as np
import rclpy
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hough_pose_ros.play import wait_until

PATIENCE = 60  # seconds; only a failing test waits it out, and a busy machine needs much of it
POSE, HEADS, LANDMARKS, MARKERS, IMAGE, CLOUD, ATTENTION = (
    f"/head_pose/{name}" for name in ("pose", "heads", "landmarks", "markers", "image", "cloud", "attention")
)
DIAGNOSTICS = "/diagnostics"
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_FRAME_NUMBERS = itertools.count()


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


def change_state(driver, transition):
    return call(driver, ChangeState, "/head_pose/change_state", transition=Transition(id=transition)).success


def restart(driver, heard):
    """Gives a shared node a clean slate, in a fraction of the time that a new process takes."""
    assert change_state(driver, Transition.TRANSITION_DEACTIVATE)
    eventually(lambda: not driver.count_publishers(HEADS))
    assert change_state(driver, Transition.TRANSITION_ACTIVATE)
    eventually(lambda: driver.count_publishers(HEADS))
    for messages in heard.values():
        messages.clear()
    return heard


def feed(heard, send, until, topic=HEADS):
    """Calls `send` with the stamps of a 30 Hz camera, which waits a while for each answer if the machine is busy."""
    deadline = time.monotonic() + PATIENCE
    while not until():
        assert time.monotonic() < deadline
        count = len(heard[topic])
        send(1 + next(_FRAME_NUMBERS) / 30)
        time.sleep(1 / 30)
        wait_until(lambda count=count: len(heard[topic]) > count, 1)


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
        height=len(pixels) * 2 // {"nv12": 3, "nv21": 3, "nv24": 6}.get(encoding, 2),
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


def rvl(depth, encoding="16UC1", terms=(0, 0), stamp=1.0):
    numbers, previous, pixels = [], 0, depth.ravel().tolist()
    for is_reading, run in itertools.groupby([0, *pixels], bool):
        values = list(run)
        numbers.append(len(values) - (not numbers))
        for value in values if is_reading else ():
            numbers.append(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
    numbers += [0] * (not pixels[-1])
    octal = (f"{number:o}"[::-1] for number in numbers)
    nibbles = "".join("".join(f"{int(digit) + 8:x}" for digit in digits[:-1]) + digits[-1] for digits in octal)
    words = np.frombuffer(bytes.fromhex(nibbles + "0" * (-len(nibbles) % 8)), ">u4").astype("<u4")
    data = struct.pack("<iffII", 0, *terms, *depth.shape[::-1]) + words.tobytes()
    return CompressedImage(header=header_of(stamp), format=f"{encoding}; compressedDepth rvl", data=array("B", data))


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
    arrays["nv24"] = np.vstack([y, np.dstack([u, v]).repeat(2, 0).repeat(2, 1).reshape(2 * height, width)])
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        channels = np.tile(np.reshape(["rgb".index(letter) for letter in pattern], (2, 2)), (height // 2, width // 2))
        arrays[f"bayer_{pattern}8"] = np.take_along_axis(rgb, channels[..., None], 2)[..., 0]
    return {name: lambda stamp, name=name: image_of(arrays[name], stamp, name, 4 * (name != "nv24")) for name in arrays}


def info_of(camera, frame_id="", **fields):
    return CameraInfo(
        header=Header(frame_id=frame_id), width=camera.width, height=camera.height, k=camera.matrix.ravel(), **fields
    )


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


def warns(heard, text):
    return any(text in status.message and status.level == status.WARN for status in statuses(heard))


def is_healthy(heard):
    return [(status.level, status.message) for status in statuses(heard)[-1:]] == [(b"\0", "running")]


def nearest(message):
    return min(message.heads, key=lambda head: head.pose.pose.position.z)


def place(message):
    return xyz(nearest(message).pose.pose.position)


def figure(heard, key):
    return next((one.value for status in statuses(heard)[-1:] for one in status.values if one.key == key), None)
