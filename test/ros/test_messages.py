import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, RegionOfInterest

from hough_pose import Camera, InputError
from hough_pose.sources.messages import camera_of, color_of, depth_of, fitted, is_rectified
from ros_helpers import compressed, every_color_encoding, image_of, info_of, rvl

CAMERA = Camera(500, 500, 319.5, 239.5, 640, 480)


@pytest.mark.parametrize(
    ("encoding", "kind"), [("16UC1", "<u2"), ("mono16", ">u2"), ("32FC1", "<f4"), ("32FC1", ">f4")]
)
@pytest.mark.parametrize("padding", [0, 3])
def test_depth_is_read_in_any_byte_order_and_with_padded_rows(encoding, kind, padding):
    depth = np.random.default_rng(0).integers(1, 5000, (480, 640)).astype(kind)
    np.testing.assert_array_equal(depth_of(image_of(depth, 2.5, encoding, padding)), depth)


def test_every_colour_encoding_comes_out_as_rgb(photo):
    messages = {name: make(0.0) for name, make in every_color_encoding(photo).items() if name != "mono8"}
    for name, message in (messages | {"jpeg": compressed(photo[..., ::-1], "jpeg")}).items():
        assert np.abs(color_of(message) / (257 if name == "rgb16" else 1) - photo).mean() < 4, name


def test_random_damage_to_a_message_is_an_input_error_or_nothing(photo):
    rng, refused = np.random.default_rng(0), 0
    makers = [*every_color_encoding(photo[:16, :16]).values(), lambda _: image_of(np.ones((16, 16), np.uint16))]
    for _ in range(500):
        message, packed = rng.choice(makers)(0.0), compressed(np.ones((9, 9), np.uint16), "32FC1; compressedDepth")
        setattr(message, rng.choice(["width", "height", "step"]), int(rng.choice([0, 1, 3, 15, 17, 2**31])))
        packed.data[rng.integers(len(packed.data))] ^= 1 << int(rng.integers(8))
        for read, damaged in ((depth_of, message), (color_of, message), (depth_of, packed), (color_of, packed)):
            try:
                assert read(damaged).size
            except InputError:
                refused += 1
    assert 1000 < refused < 2000


def test_a_huge_compressed_image_is_refused_by_its_header():
    with pytest.raises(InputError, match="9000x1 is outside the limit"):
        color_of(compressed(np.zeros((1, 9000), np.uint8), "png"))


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [("encoding", "rgb8", "'rgb8'"), ("step", 100, "step of 100"), ("height", 481, "bytes"), ("width", 10**6, "limit")],
)
def test_a_malformed_image_names_its_fault(field, value, cause):
    image = image_of(np.zeros((480, 640), np.uint16))
    setattr(image, field, value)
    with pytest.raises(InputError, match=cause):
        depth_of(image)


def test_a_calibration_for_another_resolution_is_scaled_only_if_the_shape_is_the_same():
    assert fitted(CAMERA, 240, 320) == Camera(250, 250, 159.5, 119.5, 320, 240)
    with pytest.raises(InputError, match="848x480 but its CameraInfo is for 640x480"):
        fitted(CAMERA, 480, 848)


def test_camera_info_is_cropped_and_then_binned():
    region = RegionOfInterest(x_offset=120, y_offset=40, width=400, height=200)
    assert camera_of(info_of(CAMERA, roi=region, binning_x=2, binning_y=2)) == Camera(250, 250, 99.5, 99.5, 200, 100)


def test_an_uncalibrated_camera_is_refused():
    with pytest.raises(InputError, match="no intrinsics"):
        camera_of(CameraInfo(width=640, height=480))


@pytest.mark.parametrize("holes", [0, 0.3, 1])
def test_rvl_is_lossless(holes):
    rng = np.random.default_rng(0)
    depth = rng.integers(1, 2**16, (40, 50), np.uint16) * (rng.random((40, 50)) >= holes)
    np.testing.assert_array_equal(depth_of(rvl(depth)), depth)


def test_damaged_rvl_is_an_input_error_or_an_image():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        message = rvl(rng.integers(0, 3, (9, 9), np.uint16) * 900)
        message.data[rng.integers(len(message.data))] = rng.integers(256)
        del message.data[rng.choice([rng.integers(len(message.data)), 1000]) :]
        try:
            assert depth_of(message).shape == (9, 9)
        except InputError:
            refused += 1
    assert 150 < refused < 300


@pytest.mark.parametrize("count", [8, 12, 14])
def test_long_distortion_models_agree_with_opencv(count):
    terms = [0.2, -0.1, 0.002, -0.001, 0.01, 0.3, -0.05, 0.02, 0.004, -0.002, 0.003, 0.001, 0.02, -0.03][:count]
    camera = camera_of(info_of(CAMERA, d=terms, distortion_model="rational_polynomial"))
    points = np.c_[np.random.default_rng(0).uniform(-0.5, 0.5, (50, 2)), np.ones(50)]
    pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), CAMERA.matrix, np.array(terms))[0][:, 0]
    np.testing.assert_allclose(camera.project(points), pixels, atol=1e-6)
    np.testing.assert_allclose(camera.rays(pixels), points, atol=1e-4)


@pytest.mark.parametrize("terms", [[0.1, 0.2, 0.0, 0.0, 0.3, 0.4, 0.0, 0.0], [0.1, 0.2, 0.3, 0.4, 0.0]])
def test_a_fisheye_is_read_from_orbbecs_slots_and_from_padded_ones(terms):
    assert camera_of(info_of(CAMERA, d=terms, distortion_model="equidistant")).distortion == (0.1, 0.2, 0.3, 0.4)


def test_a_rectified_image_is_told_by_its_topic():
    rectified = ["/left/image_rect", "/rgb/image_rect_color/compressed", "/zed/rgb/color/rect/image"]
    assert list(filter(is_rectified, [*rectified, "/image_raw", "/direct/image_corrected"])) == rectified
