import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image

from command_helpers import cut, hough_pose, records_of, rows_of, write_rgbd
from helpers import PHOTO, PHOTO_CAMERA, SAMPLE
from hough_pose import InputError
from hough_pose.sources.recording import open_recordings


def save_grey(path, level=0, kind=np.uint8, shape=(24, 32)):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.full(shape, level, kind)).save(path)


def test_pillow_decides_what_is_a_picture_and_the_rest_is_named(tmp_path):
    for name, kind in {"a.jpg": "JPEG", "b.jfif": "JPEG", "c.tga": "TGA", "e.gif": "GIF", "no ending": "PNG"}.items():
        Image.new("RGB", (32, 32)).save(tmp_path / name, kind)
    (tmp_path / "d.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    (tmp_path / "day 2").mkdir()
    result = hough_pose("estimate", tmp_path)
    assert [line["frame"] for line in result.lines] == ["a.jpg", "b.jfif", "c.tga", "e.gif", "no ending"]
    assert "1 file (d.heic)" in result.said and "1 subfolder (day 2)" in result.said
    assert result.status == 0 and result.said.endswith("5 frames; 2 items left out\n")


@pytest.mark.parametrize("share", [0.1, 0])
def test_a_damaged_photo_is_named_and_skipped(tmp_path, share):
    for name in "abc":
        shutil.copy(PHOTO, tmp_path / f"{name}.jpg")
    cut(tmp_path / "b.jpg", share)
    result = hough_pose("estimate", tmp_path, "-o", tmp_path / "out.csv")
    assert [row["frame"] for row in rows_of(tmp_path / "out.csv")] == ["a.jpg", "c.jpg"]
    assert result.status == 0 and "b.jpg: not a readable image" in result.said and "1 bad image skipped" in result.said
    with pytest.raises(InputError, match=r"b\.jpg"):  # an evaluation must not go on without it
        list(open_recordings(tmp_path)[0].records)


def test_a_frame_that_the_estimator_refuses_is_skipped_and_no_good_frame_is_an_error(tmp_path, frames):
    shutil.copy(SAMPLE / "camera.json", tmp_path)
    Image.fromarray(frames[0].depth.astype(np.float32)).save(tmp_path / "0_depth.tif")
    assert hough_pose("estimate", tmp_path, "-o", tmp_path / "out.csv").status == 1
    assert not (tmp_path / "out.csv").exists()
    shutil.copy(SAMPLE / "001_depth.png", tmp_path)
    for tracking in ("--track", "--no-track"):
        result = hough_pose("estimate", tmp_path, tracking)
        assert [line["frame"] for line in result.lines] == ["001_depth.png"]
        assert "0_depth.tif: float depth is in metres" in result.said


def test_a_16_bit_photo_does_not_silently_push_the_others_out(tmp_path):
    for name in "abc":
        save_grey(tmp_path / f"{name}.jpg", shape=(512, 512))
    save_grey(tmp_path / "scan.png", kind=np.uint16, shape=(512, 512))
    assert "--inputs color" in hough_pose("estimate", tmp_path).said
    (tmp_path / "camera.json").write_text(json.dumps(asdict(PHOTO_CAMERA)))
    assert "left out 3 pictures" in (said := hough_pose("estimate", tmp_path).said) and "--inputs color" in said
    assert len(records_of(tmp_path, modalities=["color"])) == 4
    (tmp_path / "scan.png").rename(tmp_path / "ir.png")
    assert [record.frame.depth for record in records_of(tmp_path)] == [None] * 4


def test_images_named_as_depth_are_never_read_as_colour():
    result = hough_pose("estimate", SAMPLE, "--inputs", "color")
    assert result.status == 1 and "no colour images" in result.said


@pytest.mark.parametrize("stray", ["0_depth.jpg", "0.jpg", "1_color.png", "0_ir.png", "0_confidence.png"])
def test_the_colour_image_wins_over_a_stray_picture_which_is_named(tmp_path, rgbd, caplog, stray):
    save_grey(write_rgbd(tmp_path, rgbd) / stray, kind=np.uint16 if stray[2:4] == "ir" or "conf" in stray else np.uint8)
    (record,) = records_of(tmp_path)
    np.testing.assert_array_equal(record.frame.color, rgbd.color)
    assert f"left out 1 picture ({stray})" in caplog.text


@pytest.mark.parametrize(
    "names", [("depth_0.png", "image_0.png"), ("a.depth.7.png", "a.7.png"), ("Depth/07.png", "color/07.png")]
)
def test_the_usual_names_pair(tmp_path, rgbd, names):
    (record,) = records_of(write_rgbd(tmp_path, rgbd, [names]))
    assert record.frame.depth is not None and record.frame.color is not None


@pytest.mark.parametrize("name_of", ["{:.6f}".format, lambda seconds: round(seconds * 1000)])
def test_rgb_and_depth_folders_pair_by_the_times_in_their_names(tmp_path, caplog, name_of):
    start = 1305031102.0
    (tmp_path / "camera.json").write_text(json.dumps(asdict(PHOTO_CAMERA.resized(32, 24))))
    for time in (0.16, 0.2, 0.5):
        save_grey(tmp_path / f"depth/{name_of(start + time)}.png", 900, np.uint16)
    for level, time in enumerate((0.175, 0.211, 0.3)):
        save_grey(tmp_path / f"rgb/{name_of(start + time)}.png", level)
    (recording,) = open_recordings(tmp_path)
    frames = [record.frame for record in recording.records]
    assert recording.is_sequence
    assert [frame.stamp - start for frame in frames] == pytest.approx([0.16, 0.2, 0.5], abs=1e-5)
    assert [frame.color is not None and frame.color.max() + 1 for frame in frames] == [1, 2, False]
    assert "left out 1 picture (rgb/" in caplog.text


def test_every_frame_of_a_gif_is_read_at_its_time(tmp_path):
    first, *others = (Image.new("L", (32, 24), 50 * number) for number in range(4))
    first.save(tmp_path / "a.gif", save_all=True, append_images=others, duration=[100, 50, 200, 100])
    frames = [record.frame for record in records_of(tmp_path / "a.gif")]
    assert [(frame.stamp, frame.color.max()) for frame in frames] == [(0, 0), (0.1, 50), (0.15, 100), (0.35, 150)]


def test_every_page_of_a_tiff_is_read(tmp_path, frames):
    shutil.copy(SAMPLE / "camera.json", tmp_path)
    first, *others = (Image.fromarray(frame.depth) for frame in frames[:3])
    first.save(tmp_path / "stack.tif", save_all=True, append_images=others)
    records = records_of(tmp_path / "stack.tif")
    assert [record.name for record in records] == ["stack.tif:0", "stack.tif:1", "stack.tif:2"]
    np.testing.assert_array_equal([record.frame.depth for record in records], [frame.depth for frame in frames[:3]])


def test_a_pgm_keeps_its_millimetres_whatever_its_maxval(tmp_path, frames):
    shutil.copy(SAMPLE / "camera.json", tmp_path)
    (tmp_path / "depth.pgm").write_bytes(b"P5\n480 360\n10000\n" + frames[0].depth.astype(">u2").tobytes())
    np.testing.assert_array_equal(records_of(tmp_path)[0].frame.depth, frames[0].depth)


def test_a_photo_past_the_size_limit_is_scaled_down_and_reported_in_its_own_pixels(tmp_path):
    """The strip is as long as a 45-megapixel photo, and holds the same face with the same calibration."""
    camera, left = replace(PHOTO_CAMERA, height=300), 7700
    for name, width, shift in (("small", 512, 0), ("large", 8256, left)):
        (tmp_path / name).mkdir()
        canvas = Image.new("RGB", (width, camera.height))
        canvas.paste(Image.open(PHOTO), (shift, 0))
        canvas.save(tmp_path / name / "photo.bmp")
        fields = {**asdict(camera), "fx": 8000, "fy": 8000, "cx": camera.cx + shift, "width": width}
        (tmp_path / name / "camera.json").write_text(json.dumps({"color": fields}))
    (small,), (large,) = (hough_pose("estimate", tmp_path / name).lines[0]["heads"] for name in ("small", "large"))
    assert np.abs(np.subtract(large["pixels"], small["pixels"]) - (left, 0)).mean() < 3
    assert large["box"] == pytest.approx(np.add(small["box"], (left, 0, left, 0)), abs=10)
    assert large["position"] == pytest.approx(small["position"], rel=0.1, abs=0.02)
