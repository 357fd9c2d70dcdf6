import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, RegionOfInterest

from hough_pose import Camera, InputError
from hough_pose.sources.messages import camera_of, depth_frame
from ros_helpers import image_of, info_of

CAMERA = Camera(500, 500, 319.5, 239.5, 640, 480)


@pytest.mark.parametrize(
    ("encoding", "kind"), [("16UC1", "<u2"), ("mono16", ">u2"), ("32FC1", "<f4"), ("32FC1", ">f4")]
)
@pytest.mark.parametrize("padding", [0, 3])
def test_depth_is_read_in_any_byte_order_and_with_padded_rows(encoding, kind, padding):
    depth = np.random.default_rng(0).integers(1, 5000, (480, 640)).astype(kind)
    frame = depth_frame(image_of(depth, 2.5, encoding, padding), CAMERA)
    np.testing.assert_array_equal(frame.depth, depth)
    assert frame.stamp == 2.5


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [("encoding", "rgb8", "'rgb8'"), ("step", 100, "step of 100"), ("height", 481, "bytes"), ("width", 10**6, "limit")],
)
def test_a_malformed_image_names_its_fault(field, value, cause):
    image = image_of(np.zeros((480, 640), np.uint16))
    setattr(image, field, value)
    with pytest.raises(InputError, match=cause):
        depth_frame(image, CAMERA)


def test_a_calibration_for_another_resolution_is_scaled_only_if_the_shape_is_the_same():
    assert depth_frame(image_of(np.zeros((240, 320), np.uint16)), CAMERA).depth_camera == Camera(
        250, 250, 159.5, 119.5, 320, 240
    )
    with pytest.raises(InputError, match="848x480 but its CameraInfo is for 640x480"):
        depth_frame(image_of(np.zeros((480, 848), np.uint16)), CAMERA)


def test_camera_info_is_cropped_and_then_binned():
    region = RegionOfInterest(x_offset=120, y_offset=40, width=400, height=200)
    assert camera_of(info_of(CAMERA, roi=region, binning_x=2, binning_y=2)) == Camera(250, 250, 99.5, 99.5, 200, 100)


def test_an_uncalibrated_camera_is_refused():
    with pytest.raises(InputError, match="no intrinsics"):
        camera_of(CameraInfo(width=640, height=480))
