import numpy as np
import pytest

from hough_pose import Camera
from hough_pose_train.assets.formats import read_garment
from hough_pose_train.assets.registration import wrap
from hough_pose_train.evaluation.noise import noise_figures
from hough_pose_train.synthesis.mesh import blob, box
from hough_pose_train.synthesis.render import render
from hough_pose_train.synthesis.sensor import SENSOR_KINDS, random_sensor, sense


@pytest.mark.parametrize("distortion", [(), (-0.2, 0.05, 0, 0)])
def test_a_room_around_the_camera_is_drawn_whole_and_a_box_hides_its_wall(distortion):
    camera = Camera(150, 150, 159.5, 119.5, 320, 240, distortion)
    nearness, darkness = render([box((0, 0, 1), (0.1, 0.1, 0.1), 0.5), box((0, 0, 0), (1, 1, 3))], camera, np.eye(4))
    points = camera.rays(np.dstack(np.meshgrid(np.arange(320), np.arange(240)))) / nearness[..., None]
    assert (points[120, 160, 2], darkness[120, 160]) == pytest.approx((0.9, 0.5))
    np.testing.assert_allclose(np.abs(points / (1, 1, 3)).max(2)[darkness == 0], 1, atol=0.02)


@pytest.mark.parametrize("kind", SENSOR_KINDS)
def test_a_sensor_is_unbiased_noisier_far_away_and_blind_to_black(kind):
    rng = np.random.default_rng(0)

    def wall(distance, darkness):
        sensor = random_sensor(rng, kind)
        return sense(
            rng, sensor, *(np.full((120, 160), value, np.float32) for value in (1 / distance, darkness)), sensor.focal
        )

    near, far, black = ([wall(*how) for _ in range(20)] for how in ((1, 0), (3, 0), (3, 1.5)))
    assert np.median(near) == pytest.approx(1000, abs=2)
    assert np.median(far) == pytest.approx(3000, abs=15)
    assert 0.2 < noise_figures(near)["roughness_at_1_m_mm"] < noise_figures(far)["roughness_at_3_m_mm"] / 2
    assert np.mean(np.equal(near, 0)) < 0.02 < 0.2 < np.mean(np.equal(black, 0))


def test_wrapping_puts_one_head_shape_onto_another():
    radii = np.array([0.075, 0.1, 0.09])
    ball, egg = blob((0, -0.03, -0.06), np.full(3, 0.085)), blob((0, -0.03, -0.06), radii)
    warped, matches = wrap(ball.vertices, ball.faces, np.arange(len(ball.vertices)), egg.vertices, egg.faces)
    np.testing.assert_allclose(np.linalg.norm((warped - (0, -0.03, -0.06)) / radii, axis=1), 1, atol=0.04)
    assert np.linalg.norm(matches @ egg.vertices - warped, axis=1).mean() < 0.002


def test_a_garment_file_gives_its_anchors_rulers_and_covered_vertices(tmp_path):
    (tmp_path / "hat.obj").write_text("v 0 0 0\nf 1/1 2/2 3/3 4/4\n")
    scales = "".join(f"{axis}_scale 1 2 0.5\n" for axis in "xzy")
    text = f"# 2020\nobj_file hat.obj\n{scales}verts 0\n 1 2 3 0.2 0.3 0.5 0 0.1 0\n7\n\ndelete_verts\n4 - 6 9\n"
    (tmp_path / "hat.mhclo").write_text(text)
    garment = read_garment(tmp_path / "hat.mhclo")
    assert garment["anchors"].tolist() == [[1, 2, 3], [7, 7, 7]]
    assert garment["blend"][1].tolist() == [1, 0, 0]
    assert garment["covers"].tolist() == [4, 5, 6, 9]
    assert garment["faces"].tolist() == [[0, 1, 2], [0, 2, 3]]
