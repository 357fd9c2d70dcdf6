import json
import shutil
import struct
import zlib
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from PIL import Image

from helpers import PHOTO, PHOTO_CAMERA
from hough_pose_ros.cli import main


@pytest.fixture
def estimate(capsys):
    def lines(*words):
        assert main(["estimate", *map(str, words)]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return lines


def test_photos_as_people_save_them_give_the_same_face(tmp_path, photo, estimate):
    image, sideways = Image.fromarray(photo), Image.Exif()
    sideways[0x0112] = 6
    image.save(tmp_path / "a plain.PNG")
    image.rotate(90).save(tmp_path / "phone é.JPEG", exif=sideways, quality=95)
    image.convert("RGBA").save(tmp_path / "alpha.webp", lossless=True)
    image.convert("CMYK").save(tmp_path / "print.tif")
    image.quantize(256).save(tmp_path / "palette.bmp")
    (tmp_path / "._a plain.PNG").write_bytes(b"a Mac's attributes")
    (tmp_path / "notes.txt").write_text("not a picture")
    pixels = [line["heads"][0]["pixels"] for line in estimate(tmp_path)]
    assert len(pixels) == 5
    assert np.abs(np.subtract(pixels, pixels[0])).mean((1, 2)).max() < 1


@pytest.mark.parametrize("wrap", [lambda fields: fields, lambda fields: {"color": fields}])
def test_a_calibration_beside_a_photo_sets_its_distance(tmp_path, estimate, wrap):
    shutil.copy(PHOTO, tmp_path)
    (tmp_path / "camera.json").write_text(json.dumps(wrap(asdict(PHOTO_CAMERA))), "utf-8-sig")
    assert estimate(tmp_path)[0]["heads"][0]["position"][2] == pytest.approx(0.18 * PHOTO_CAMERA.fx / 115, rel=0.12)


def test_a_video_is_tracked_and_survives_a_trip_through_a_bag(tmp_path, photo, estimate, capsys):
    writer = cv2.VideoWriter(str(tmp_path / "clip.AVI"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (512, 512))
    for shift in range(5):
        writer.write(np.roll(photo, 3 * shift, 1)[..., ::-1])
    writer.release()
    assert main(["bag", str(tmp_path / "clip.AVI"), str(tmp_path / "bag")]) == 0
    capsys.readouterr()
    for source in ("clip.AVI", "bag"):
        lines = estimate(tmp_path / source)
        assert [line["stamp"] for line in lines] == pytest.approx([0, 0.05, 0.1, 0.15, 0.2])
        assert [head["id"] for line in lines for head in line["heads"]] == ["h1"] * 5
    assert main(["estimate", str(tmp_path / "clip.AVI"), f"--output={tmp_path}/drawn.mp4"]) == 0
    drawn = cv2.VideoCapture(str(tmp_path / "drawn.mp4"))
    assert (drawn.get(cv2.CAP_PROP_FPS), drawn.get(cv2.CAP_PROP_FRAME_COUNT)) == (20, 5)


def test_depth_and_colour_files_pair_by_name_and_inputs_chooses_between_them(tmp_path, rgbd, estimate):
    Image.fromarray(rgbd.depth).save(tmp_path / "007_depth.png")
    Image.fromarray(rgbd.color).save(tmp_path / "007_RGB.png")
    between = {"rotation": rgbd.color_from_depth[:3, :3].tolist(), "translation": rgbd.color_from_depth[:3, 3].tolist()}
    cameras = {"depth": asdict(rgbd.depth_camera), "color": asdict(rgbd.color_camera), "color_from_depth": between}
    (tmp_path / "camera.json").write_text(json.dumps(cameras))
    for inputs, expected in {"auto": [False, True], "depth": [False, False], "color": [True]}.items():
        (line,) = estimate(tmp_path, "--inputs", inputs)
        assert sorted(head["lfw_points"] is not None for head in line["heads"]) == expected


def test_a_header_that_claims_a_huge_image_is_refused(tmp_path, capsys):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 20000, 20000, 8, 2, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    assert main(["estimate", str(tmp_path)]) == 1
    assert "huge.png: the image is outside the limit" in capsys.readouterr().err
