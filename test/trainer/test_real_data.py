"""The shipped model on real recordings that it never trained on."""

import json
from dataclasses import replace

import numpy as np
import pytest

from helpers import REAL_DATA, needs_real_data
from hough_pose import Estimator
from hough_pose.sources.biwi import BiwiSequence
from hough_pose_train.cli import main

pytestmark = needs_real_data


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    output = tmp_path_factory.mktemp("real") / "report"
    assert main(["evaluate", f"--data={REAL_DATA}", f"--out={output}"]) == 0
    figures = json.loads((output / "report.json").read_text())
    return {name.removeprefix("data/").partition(" (")[0]: values for name, values in figures.items()}


@pytest.mark.parametrize("mode", ["each frame alone", "tracked"])
def test_biwi_sequence_11_restored(report, mode):
    figures = report[f"biwi-restored/11, {mode}"]
    assert (figures["frames"], figures["frames_with_one_head"], figures["missed"]) == (572, 572, 0)
    assert figures["mean_angle_error_deg"] <= 1.3
    assert figures["mean_angle_error_after_offset_deg"] <= 1.0
    assert figures["centre_error_after_offset_mm"] <= 2.5


@pytest.mark.parametrize("sequence", ["01", "11"])
def test_untouched_biwi_frames(report, sequence):
    figures = report[f"biwi-original/{sequence}, each frame alone"]
    assert (figures["frames"], figures["frames_with_one_head"], figures["missed"]) == (3, 3, 0)
    assert figures["worst_rotation_error_deg"] <= 5
    assert figures["worst_centre_error_mm"] <= 15


def test_empty_rooms_have_no_ghosts(report):
    assert report["kitchen"]["frames"] + report["lab"]["empty_frames"] == 107
    assert report["kitchen"]["frames_with_a_false_head"] + report["lab"]["empty_frames_with_a_false_head"] <= 1


def test_time_of_flight_faces(report):
    assert report["kinect2-faces"]["frames_with_one_head"] >= 0.99 * 198
    assert report["kinect2-faces"]["landmark_error_mm"] <= 5.1  # 4.96 here, and 8-bit graphs differ between processors


def test_a_head_seen_all_round(report):
    assert report["turntable"]["frames_with_one_head"] == 50
    assert report["turntable"]["median_spread_deg"] <= 6
    assert report["turntable"]["worst_spread_deg"] <= 20


def test_colour_alone_never_takes_an_ear_and_a_cheek_for_a_face_that_points_the_other_way(report):
    figures = report["turntable, RGB-D"]
    assert figures["frames_with_both_halves"] >= 28
    assert figures["color_error_there_deg"] < 4.5  # 4.2 here, and one reversed frame would add 4
    assert figures["color_worst_error_there_deg"] < 45


def test_far_people_in_a_busy_lab(report):
    assert report["lab"]["faces_found"] >= 0.7 * report["lab"]["faces"]
    assert report["lab"]["walking_frames_with_a_head"] == 6


def test_rgbd_finds_the_lab_s_faces_and_no_ghost(report):
    assert report["lab, RGB-D"]["faces_found"] >= 14  # of 16; the others are one profile behind a hand
    assert report["lab, RGB-D"]["empty_frames_with_a_false_head"] == 0


@pytest.mark.parametrize("recording", ["turntable", "biwi-original/01"])
def test_rgbd_is_no_worse_than_its_better_half(report, recording):
    figures = report[f"{recording}, RGB-D"]
    assert figures["frames_with_one_head"] == figures["frames"]
    assert (
        figures["rgbd_error_there_deg"] <= min(figures["depth_error_there_deg"], figures["color_error_there_deg"]) + 0.1
    )
    assert figures["median_disagreement_when_frontal_deg"] <= 5


def test_biwi_extrinsics_take_the_face_to_skin_in_the_colour_image():
    frame = BiwiSequence(REAL_DATA / "biwi-original/01").frame(4, ("depth", "color"))

    def redness(extrinsics):
        (head,) = Estimator(inputs="depth").estimate(replace(frame, color_from_depth=extrinsics))
        x, y = np.rint(head.pixels).astype(int).T
        red, _, blue = frame.color[y, x].astype(float).T
        return np.mean(red > 1.15 * blue)

    assert redness(frame.color_from_depth) > redness(np.linalg.inv(frame.color_from_depth))


def test_a_face_behind_a_magazine_keeps_its_pose(report):
    assert report["clips/magazine.mp4"]["over_20_deg_percent"] <= 0.5
    assert report["clips/magazine.mp4"]["frames_with_a_head_percent"] > 94


def test_masked_faces_are_found_with_no_confidence_in_their_mouths(report):
    assert report["stills/masks"]["found_percent"] > 82
    assert report["stills/masks"]["confident_mouth_points_percent"] <= 10


def test_an_opening_mouth_is_no_nod_and_a_nape_is_no_face(report):
    assert report["clips/mouth.mp4"]["pitch_with_the_jaw_deg"] <= 1.5
    assert report["clips/nape.mp4"]["frames_with_a_visible_face"] <= 3  # none here; processors round 8 bits differently
