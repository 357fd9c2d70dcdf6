import struct

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from helpers import biwi_depth_bytes, sample_truth
from hough_pose import InputError
from hough_pose.geometry.face import CENTRE, FACING_CAMERA
from hough_pose.sources.biwi import BiwiSequence, read_calibration, read_depth, read_pose


@pytest.mark.parametrize("seed", range(10))
def test_depth_survives_the_round_trip_and_every_truncation_is_caught(tmp_path, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "frame_00001_depth.bin"
    depth = rng.integers(1, 9000, (5, 7), np.uint16) * (rng.random((5, 7)) < seed / 9)
    content = biwi_depth_bytes(depth)
    path.write_bytes(content)
    np.testing.assert_array_equal(read_depth(path), depth)
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"frame_00001_depth\.bin.*truncated"):
            read_depth(path)


@pytest.mark.parametrize(
    ("integers", "cause"),
    [((10**5, 10**5), "limit"), ((-4, 4), "limit"), ((4, 4, 17, 0), "damaged"), ((4, 4, 2, -1), "damaged")],
)
def test_an_impossible_header_or_run_is_refused(tmp_path, integers, cause):
    (tmp_path / "depth.bin").write_bytes(struct.pack(f"<{len(integers)}i", *integers))
    with pytest.raises(InputError, match=cause):
        read_depth(tmp_path / "depth.bin")


def test_a_sequence_gives_frames_colour_and_poses(biwi, frames):
    sequence = BiwiSequence(biwi)
    frame, (rotation, position) = sequence.frame(4, ("depth", "color")), sequence.pose(4)
    assert sequence.numbers == [3, 4, 5, 6]
    assert (frame.stamp, frame.depth_camera) == (4 / 30, frames[0].depth_camera)
    assert frame.color[0, 0].tolist() == [200, 100, 0]
    assert frame.color_from_depth[:3, 3].tolist() == [-0.025, 0, 0]
    np.testing.assert_allclose(rotation, sample_truth()[1][0][0], atol=1e-6)
    np.testing.assert_allclose(position, sample_truth()[1][0][1], atol=1e-6)


def test_a_binary_pose_is_pitch_yaw_and_roll(tmp_path):
    np.array([10, 20, 900, 5, 30, -15], "<f4").tofile(tmp_path / "pose.bin")
    rotation, position = read_pose(tmp_path / "pose.bin")
    np.testing.assert_allclose(rotation, Rotation.from_euler("ZYX", [-15, 30, 5], True).as_matrix() @ FACING_CAMERA)
    np.testing.assert_allclose(position + rotation @ CENTRE, [0.01, 0.02, 0.9])


def test_a_missing_calibration_is_named(biwi):
    (biwi / "depth.cal").unlink()
    with pytest.raises(InputError, match=r"depth\.cal: the calibration is missing"):
        BiwiSequence(biwi)


def test_file_names_may_have_any_letter_case(biwi):
    for path in list(biwi.iterdir()):
        path.rename(path.with_name(path.name.upper()))
    assert BiwiSequence(biwi).frame(3, ("color",)).color is not None


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t") + "\n\n",
        lambda text: text.replace(" ", ", "),
        lambda text: "# depth camera\n" + text.replace(" ", ";").replace("\n\n", "\n"),
    ],
)
def test_a_calibration_reads_the_same_however_it_was_saved(biwi, frames, resave):
    path = biwi / "depth.cal"
    path.write_bytes(resave(path.read_text()).encode())
    assert read_calibration(path)[0] == frames[0].depth_camera


@pytest.mark.parametrize(
    ("resave", "cause"),
    [
        (lambda text: text[:40].encode(), "expected 27 numbers"),
        (lambda text: text.replace(".", ",").encode(), "not a comma"),
        (lambda text: text.replace("525.0", "fx").encode(), "'fx'"),
        (lambda text: text.replace("525.0", "0").encode(), "positive focal"),
        (lambda text: text.replace("1 0 0", "2 0 0").encode(), "not a rotation"),
        (lambda text: text.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_calibration_names_the_file_and_the_cause(biwi, resave, cause):
    path = biwi / "depth.cal"
    path.write_bytes(resave(path.read_text()))
    with pytest.raises(InputError, match=f"depth.cal.*{cause}"):
        read_calibration(path)
