"""What the detectors, the fusion and the description decide, on scripted networks and detections."""

import numpy as np
import pytest

from helpers import degrees_between
from hough_pose import Camera, Estimator, Frame
from hough_pose.detection.color_cascade import ColorCascade
from hough_pose.detection.depth import DepthDetector
from hough_pose.detection.detections import NOBODY
from hough_pose.detection.detector import CameraImage, SearchOptions
from hough_pose.detection.upright_color import UprightColorDetector
from hough_pose.estimation.describe import describe
from hough_pose.estimation.fusion import fuse
from hough_pose.geometry.face import FACING_CAMERA, MEAN_LANDMARKS, MEAN_POINTS
from hough_pose.geometry.rotations import about_axis
from scripted import blank_frame, heads_at

AHEAD = (0, 0, 1)
IMAGE = CameraImage(np.zeros((64, 64), np.uint8), Camera(100, 100, 31.5, 31.5, 64, 64))
COLOR = {"least_share": 0.1, "prior": 0.0}


def refine_network(*answers):
    """Gives each crop the next of the answers, which are changes to a sure face in the crop's centre."""
    queue = list(answers)

    def run(image):
        rows = [
            {"logit": 5.0, "position": np.zeros(3), "covariance": np.eye(6) * 1e-4, "shape": MEAN_LANDMARKS}
            | {"landmark_confidence": np.ones(70), "points": MEAN_POINTS[:, 1:], "pose_class": np.ones(5) / 5}
            | {"rotation": about_axis(0, np.radians((answer := queue.pop(0)).pop("pitch", 0))) @ FACING_CAMERA}
            | answer
            for _ in image
        ]
        return {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}

    run.left = queue
    return run


def search_network(finds_in_call=None):
    def run(image):
        run.shapes.append(image.shape[1:])
        votes = np.zeros((1, 6, image.shape[1] // 8, image.shape[2] // 8), np.float32)
        votes[0, 0], votes[0, 5] = -9, -1
        votes[0, 0, 3:5, 3:5] = 9 if len(run.shapes) == finds_in_call else -9
        votes[0, 1, 3:5, 3:5] = votes[0, 2, 3:5, 3:5].T[:] = 0.1, -0.1
        return {"votes": votes}

    run.shapes = []
    return run


def pitch_of(found):
    return degrees_between(found.rotation[0], FACING_CAMERA)


@pytest.mark.parametrize(("is_thorough", "height"), [(True, 1088), (False, 544)])
def test_a_large_image_is_searched_at_full_size_only_when_thorough(is_thorough, height):
    search, image = search_network(), CameraImage(np.zeros((1080, 1920), np.uint8), IMAGE.camera.resized(1920, 1920))
    ColorCascade(search, None, None, **COLOR).detect(image, NOBODY, SearchOptions(is_thorough))
    assert search.shapes[0][0] == height


def test_an_upright_search_doubts_a_face_that_needs_the_camera_turned():
    upright, turned = (
        UprightColorDetector(search_network(call), refine_network({}, {}), **COLOR).detect(
            IMAGE, NOBODY, SearchOptions()
        )
        for call in (1, 2)
    )
    assert turned.logit == pytest.approx(upright.logit - 1.5)


@pytest.mark.parametrize(("shift", "passes", "pitch"), [(0.001, 2, 5), (0.012, 3, 2)])
def test_a_poorly_framed_pass_only_places_the_next(shift, passes, pitch):
    network = refine_network({"pitch": 8, "position": (shift, 0, 0)}, {"pitch": 2}, {"pitch": 2})
    found = UprightColorDetector(None, network, **COLOR).refine(IMAGE, heads_at((0, 0, 30)).proposals())
    assert (3 - len(network.left), pitch_of(found)) == (passes, pytest.approx(pitch, abs=0.2))


@pytest.mark.parametrize(
    ("flip", "small", "large_passes", "count"),
    [
        (1, [{}], 0, 1),
        (0, [{}], 2, 1),
        (1, [{"logit": 0.0}], 2, 1),
        (0, [{"position": (0.03, 0, 0)}, {}], 2, 1),
        (0, [{"logit": -9.0}], 0, 0),
        (1, [{"pitch": 130}], 0, 0),
    ],
    ids=["tracked", "new", "doubtful", "off centre", "no face", "from behind"],
)
def test_the_large_network_runs_only_on_framed_faces_that_are_new_or_doubtful(flip, small, large_passes, count):
    follow, refine = refine_network(*small), refine_network({}, {})
    found = ColorCascade(None, refine, follow, **COLOR).refine(IMAGE, heads_at(AHEAD).proposals(), flip)
    assert (len(follow.left), 2 - len(refine.left), len(found)) == (0, large_passes, count)


def test_crops_that_disagree_give_the_surer_pose_and_a_lower_score():
    refine = refine_network({"pitch": 40, "logit": 4.0}, {"logit": 6.0})
    found = ColorCascade(None, refine, refine_network({}), **COLOR).refine(IMAGE, heads_at((0, 0, 30)).proposals())
    assert (pitch_of(found), found.logit[0]) == pytest.approx((0, 3.5), abs=0.2)


@pytest.mark.parametrize(("degrees", "logit"), [(10, 5), (30, 2.5)])
def test_a_pose_that_the_network_itself_doubts_scores_less(degrees, logit):
    network = refine_network(*({"covariance": np.eye(6) * np.radians(degrees) ** 2 / 3} for _ in range(2)))
    found = UprightColorDetector(None, network, most_error_deg=20, **COLOR).refine(IMAGE, heads_at(AHEAD).proposals())
    assert found.logit == pytest.approx([logit])


def test_a_tracked_depth_crop_is_set_back_from_the_face_and_dithered():
    detector, (proposal,) = DepthDetector(None, None, least_area=1, even_area=1), heads_at(AHEAD, yaw=-90).proposals()
    still, plain, mirrored = (
        detector._crop(proposal, *how).origin for how in ((False, False), (False, True), (True, True))
    )
    assert plain[0] < still[0] < 0 < proposal.to_face[0]
    assert plain[1] - mirrored[1] == pytest.approx(0.014)


@pytest.mark.parametrize(("yaw", "crops"), [(90, 1), (150, 0)])
def test_colour_is_not_asked_about_the_back_of_a_head(monkeypatch, yaw, crops):
    estimator, asked = Estimator(inputs="color"), []
    monkeypatch.setattr(estimator.detectors["color"], "refine", lambda _, some, flip: asked.extend(some) or NOBODY)
    estimator.follow(Frame(color=IMAGE.pixels, color_camera=IMAGE.camera), heads_at(AHEAD, yaw=yaw).proposals(), 1)
    assert len(asked) == crops


def fused(depth, color):
    return fuse(depth, color, np.zeros(3), None, 0.0)


@pytest.mark.parametrize(("color_logit", "yaw"), [(3, 170), (7, 0)])
def test_conflicting_poses_are_not_averaged(color_logit, yaw):
    head = fused(heads_at(AHEAD, yaw=170), heads_at((0, 0, 1.1), logit=color_logit))
    assert degrees_between(head.rotation[0], heads_at(AHEAD, yaw=yaw).rotation[0]) == pytest.approx(0, abs=0.01)
    np.testing.assert_allclose(head.skull_centre, [AHEAD], atol=1e-9)


@pytest.mark.parametrize(("color_logit", "logit"), [(2, 7), (-1, 5)])
def test_a_second_modality_raises_the_score_and_never_lowers_it(color_logit, logit):
    assert fused(heads_at(AHEAD), heads_at(AHEAD, logit=color_logit)).logit == pytest.approx([logit])


@pytest.mark.parametrize(
    ("yaw", "seen", "is_visible"),
    [
        (0, range(70), True),
        (90, range(36, 42), True),
        (0, range(48, 68), True),
        (0, range(27), False),
        (120, range(70), False),
    ],
    ids=["whole", "one eye", "mouth", "outline and brows", "turned away"],
)
def test_a_face_is_visible_while_an_eye_the_nose_or_the_mouth_is(yaw, seen, is_visible):
    confidence = np.where(np.isin(np.arange(70), seen), 0.9, 0.05)
    (head,) = describe(blank_frame(0), heads_at(AHEAD, yaw=yaw, landmark_confidence=confidence))
    assert head.face_visible is is_visible
