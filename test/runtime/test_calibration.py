import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image

from command_helpers import hough_pose, rig_of, write_rgbd
from helpers import PHOTO, PHOTO_CAMERA, SAMPLE
from hough_pose import Camera, Frame, InputError
from hough_pose.sources.calibration import read_cameras

OST_YAML = """image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [612.5 ,   0.     , 321.25,
           0.     , 610.  , 244.5,
           0.     ,   0.     ,   1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.1, -0.25, 1e-05, -0.002, 0.000000]
projection_matrix:
  rows: 3
  cols: 4
  data: [600, 0, 320, 0, 0, 600, 240, 0, 0, 0, 1, 0]
"""


def test_the_yaml_of_ros_camera_calibration_is_read(tmp_path):
    (tmp_path / "ost.yaml").write_text(OST_YAML)
    expected = Camera(612.5, 610, 321.25, 244.5, 640, 480, (0.1, -0.25, 1e-5, -0.002, 0))
    assert read_cameras(tmp_path / "ost.yaml").frame(None, np.zeros((480, 640), np.uint8)).image_camera() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [(OST_YAML.replace("image_width", "w"), "lacks 'image_width'"), ("a: [", "line 1"), ("", "must hold keys")],
)
def test_a_bad_yaml_names_the_cause(tmp_path, text, cause):
    (tmp_path / "ost.yaml").write_text(text)
    with pytest.raises(InputError, match=f"ost.yaml.*{cause}"):
        read_cameras(tmp_path / "ost.yaml")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rig: rig["color_from_depth"].update(translation=[-24, 5.9, -13.2]), "translation in metres"),
        (lambda rig: rig["color_from_depth"].update(rotation=[[1, 1, 0], [0, 1, 0], [0, 0, 1]]), "not a rotation"),
        (lambda rig: rig["color_from_depth"].update(translation=0.02), "translation of three"),
        (lambda rig: rig["color_from_depth"].update(units="mm"), "no use for 'units'"),
        (lambda rig: rig.update(colour=rig.pop("color")), "no use for 'colour'"),
        (lambda rig: rig.update(depth_to_color=rig.pop("color_from_depth")), "no use for 'depth_to_color'"),
        (lambda rig: rig.update(fx=500), "no use for 'fx'"),
        (lambda rig: rig["depth"].update(k1=0.1), "'depth' has no use for 'k1'"),
        (lambda rig: rig["color"].pop("cy"), "'color' lacks cy"),
        (lambda rig: rig["color"].update(fx=None), "fx of 'color' must be a number"),
        (lambda rig: rig.update(depth_scale=5000), "depth_scale is metres"),
    ],
)
def test_a_wrong_camera_file_is_refused_by_name(tmp_path, rgbd, change, cause):
    change(rig := rig_of(rgbd))
    (tmp_path / "camera.json").write_text(json.dumps(rig))
    with pytest.raises(InputError, match=f"camera.json.*{cause}"):
        read_cameras(tmp_path / "camera.json")


def test_a_frame_refuses_a_baseline_or_a_focal_length_in_millimetres(rgbd):
    far = np.eye(4)
    far[0, 3] = -24
    with pytest.raises(InputError, match="translation in metres"):
        replace(rgbd, color_from_depth=far)
    for focal in (3.6, 50):
        with pytest.raises(InputError, match=r"colour calibration .* are fx and fy in pixels"):
            replace(rgbd, color_camera=replace(rgbd.color_camera, fx=focal, fy=focal))


def test_a_calibration_is_scaled_to_a_colour_image_but_never_stretched(photo):
    assert Frame(color=photo, depth_camera=PHOTO_CAMERA.resized(256, 256)).image_camera() == PHOTO_CAMERA
    result = hough_pose("estimate", PHOTO.parent, "--camera", SAMPLE / "camera.json")
    assert result.status == 1 and "512x512 but its calibration is for 480x360" in result.said


def test_camera_is_refused_for_biwi_and_topic_for_what_is_no_bag(biwi):
    assert "leave --camera out" in hough_pose("estimate", biwi, "--camera", SAMPLE / "camera.json").said
    assert "this is no bag" in hough_pose("estimate", SAMPLE, "--topic", "/depth").said


def test_depth_in_other_units_is_noticed_and_read_with_its_scale(tmp_path, rgbd):
    write_rgbd(tmp_path, replace(rgbd, depth=rgbd.depth * 5), [("0_depth.png", None)])
    assert "unlikely as millimetres" in (said := hough_pose("estimate", tmp_path).said) and "0.0002 " in said
    (tmp_path / "camera.json").write_text(json.dumps({**asdict(rgbd.depth_camera), "depth_scale": 0.0002}))
    (scaled,), (plain,) = (hough_pose("estimate", path).lines for path in (tmp_path, SAMPLE / "000_depth.png"))
    np.testing.assert_allclose(*([head["position"] for head in line["heads"]] for line in (scaled, plain)), atol=1e-3)


def test_a_distant_empty_room_is_not_taken_for_other_units(tmp_path):
    shutil.copy(SAMPLE / "camera.json", tmp_path)
    Image.fromarray(np.tile(np.linspace(3000, 5000, 480).astype(np.uint16), (360, 1))).save(tmp_path / "wall.png")
    assert hough_pose("estimate", tmp_path).said == "0 heads in 1 frames\n"
