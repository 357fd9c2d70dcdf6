import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hough_pose import Camera, InputError
from hough_pose.geometry import crop, face
from hough_pose.geometry.rotations import angle_between, looking_at, quaternion
from hough_pose.geometry.search_grid import search_grid

LENSES = {
    "ideal": ((), "plumb_bob"),
    "plumb_bob": ((0.09, -0.27, 0.002, -0.001, 0.1), "plumb_bob"),
    "rational": ((5.2, 3.4, 5e-5, -4e-5, 0.17, 5.53, 5.1, 0.92), "rational_polynomial"),
    "fisheye": ((-0.01, 0.04, -0.04, 0.007), "equidistant"),
}


@pytest.fixture(params=LENSES)
def camera(request):
    return Camera(420, 430, 325, 236, 640, 480, *LENSES[request.param])


def test_projection_agrees_with_opencv(camera):
    points = np.random.default_rng(0).uniform((-0.7, -0.5, 1), (0.7, 0.5, 3), (200, 1, 3))
    project = cv2.fisheye.projectPoints if camera.distortion_model == "equidistant" else cv2.projectPoints
    expected, _ = project(points, np.zeros(3), np.zeros(3), camera.matrix, np.array(camera.distortion or [0.0] * 4))
    np.testing.assert_allclose(camera.project(points), expected, atol=1e-6)


def test_rays_project_back_to_their_pixels(camera):
    pixels = np.random.default_rng(0).uniform(0, (639, 479), (500, 2))
    np.testing.assert_allclose(camera.project(camera.rays(pixels)), pixels, atol=0.01)


def test_points_outside_the_view_do_not_fold_back_into_the_image():
    camera = Camera(500, 500, 320, 240, 640, 480, (-0.3, 0, 0, 0))
    outside = np.array([(1.8, 0, 1), (0, -1.75, 1), (0.1, 0.1, -1)])
    assert not camera.contains(camera.project(outside)).any()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"fx": 0}, "positive focal"),
        ({"cy": np.nan}, "finite"),
        ({"width": 10**6}, "limit"),
        ({"distortion": (1, 2)}, "2 coefficients"),
        ({"distortion": (1, 0, 0, 0), "distortion_model": "omni"}, "omni"),
    ],
)
def test_a_bad_calibration_names_its_fault(fields, cause):
    with pytest.raises(InputError, match=cause):
        Camera(**{"fx": 500, "fy": 500, "cx": 320, "cy": 240, "width": 640, "height": 480} | fields)


def test_coefficients_padded_with_zeros_are_accepted():
    assert Camera(300, 300, 320, 240, 640, 480, [0.1, 0, 0, 0, 0], "equidistant").distortion == (0.1, 0, 0, 0)


def test_a_focal_length_in_millimetres_is_refused():
    with pytest.raises(InputError, match="in pixels"):
        search_grid(Camera(3.6, 3.6, 320, 240, 640, 480))


def test_a_face_looking_into_the_camera_has_the_quaternion_of_rep_155():
    assert quaternion(face.FACING_CAMERA) == pytest.approx([0.5, 0.5, -0.5, 0.5])


def test_the_mean_face_is_in_the_face_frame():
    marks = face.MEAN_LANDMARKS
    assert marks[27] == pytest.approx([0, 0, 0])
    assert marks[:, 0].argmax() == 30, "the nose tip is foremost"
    assert marks[:, 2].argmin() == 8, "the chin is lowest"
    assert marks[68, 1] < 0 < marks[69, 1], "the right pupil comes first"
    np.testing.assert_allclose(marks[face.MIRRORED_LANDMARKS] * (1, -1, 1), marks, atol=1e-4)


def test_rotation_helpers_agree_with_scipy():
    rng = np.random.default_rng(0)
    first, second = (Rotation.from_quat(rng.normal(size=(50, 4))) for _ in range(2))
    np.testing.assert_allclose(angle_between(first.as_matrix(), second.as_matrix()), (first.inv() * second).magnitude())
    for point in rng.uniform((-2, -2, 0.2), 2, (20, 3)):
        turn = looking_at(point)
        np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-12)
        np.testing.assert_allclose(turn[:, 2], point / np.linalg.norm(point))


def test_a_crop_of_a_wall_that_faces_it_is_flat_wherever_it_is_in_the_image(camera):
    middle = np.array([0.5, -0.3, 1.5])
    rays = camera.rays(np.dstack(np.meshgrid(np.arange(640), np.arange(480))))
    wall = (middle @ middle / (rays @ middle)).astype(np.float32)
    samples = crop.Crop.around(middle, np.array([0.6, -0.8, 0])).sample(wall, camera)
    np.testing.assert_allclose(samples, np.linalg.norm(middle), atol=0.002)
