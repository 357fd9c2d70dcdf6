"""Who gets which id: on scripted views, and on real clips."""

import numpy as np
import pytest

from command_helpers import records_of
from helpers import PHOTO_CAMERA, REAL_DATA, needs_real_data
from hough_pose import Frame, Tracker
from hough_pose.attributes.appearance import View
from hough_pose.settings import Settings
from scripted import ScriptedEstimator, blank_frame, heads_at

CHAIR, DOOR = (0, 0, 1), (1, 0, 2)
ANN, BEN, LIKE_ANN, TWIN = 0.0, 3.0, 1.3, 0.1  # a view within 1 is the same person, and beyond 1.6 a stranger


def ids_of(*acts, yaw=0, **kind):
    """Each act is its seconds, and who is where. Gives the ids of each act, frame by frame at 10 Hz."""
    frames = [people for seconds, people in acts for _ in range(round(10 * seconds))]

    def looks(stamp, found):
        who = [frames[round(10 * stamp)][tuple(place.round(3))] for place in found.skull_centre]
        return [one if isinstance(one, View) else View(np.array([one]), stranger_beyond=1.6, **kind) for one in who]

    tracker = Tracker(ScriptedEstimator(lambda stamp: heads_at(*frames[round(10 * stamp)], yaw=yaw), looks))
    images = [Frame(color=np.full((8, 8), 50 * len(one), np.uint8), stamp=n / 10) for n, one in enumerate(frames)]
    ids = iter([" ".join(head.id for head in tracker.update(image)) for image in images])
    return [list(dict.fromkeys(next(ids) for _ in range(round(10 * seconds)))) for seconds, _ in acts]


@pytest.mark.parametrize(
    ("away", "who", "place", "expected"),
    [
        (5, ANN, DOOR, "h1"),
        (29, ANN, CHAIR, "h1"),
        (31, ANN, CHAIR, "h2"),
        (5, BEN, CHAIR, "h2"),
        (5, LIKE_ANN, CHAIR, "h2"),
        (0.5, BEN, CHAIR, "h2"),
        (0.5, LIKE_ANN, CHAIR, "h1"),
    ],
)
def test_only_a_clear_match_within_the_time_gets_the_id_back(away, who, place, expected):
    assert ids_of((1, {CHAIR: ANN}), (away, {}), (1, {place: who}))[-1] == [expected]


@pytest.mark.parametrize(("yaw", "away", "expected"), [(85, 2, "h1"), (85, 4, "h2"), (0, 2, "h2")])
def test_a_likely_match_is_enough_only_soon_after_someone_turned_away(yaw, away, expected):
    assert ids_of((1, {CHAIR: ANN}), (away, {}), (1, {CHAIR: LIKE_ANN}), yaw=yaw)[-1] == [expected]


def test_an_id_stays_with_its_person_when_the_track_slips_to_another():
    assert ids_of((1, {CHAIR: ANN}), (1, {CHAIR: BEN}), (1, {CHAIR: BEN, DOOR: ANN}))[-1][-1] == "h2 h1"


def test_two_who_change_places_unseen_keep_their_ids():
    assert ids_of((1, {CHAIR: ANN, DOOR: BEN}), (0.5, {}), (1, {CHAIR: BEN, DOOR: ANN}))[-1] == ["h2 h1"]


def test_someone_who_could_be_either_of_two_gets_a_new_id():
    assert ids_of((1, {CHAIR: ANN, DOOR: TWIN}), (5, {}), (0.2, {CHAIR: TWIN / 2}))[-1] == ["h3"]


def test_a_twin_does_not_take_the_id_of_someone_in_view():
    assert ids_of((1, {CHAIR: ANN}), (1, {CHAIR: ANN, DOOR: TWIN}))[-1][-1] == "h1 h2"


def test_someone_who_is_known_only_once_they_turn_round_gets_their_id_then():
    assert ids_of((1, {CHAIR: ANN}), (5, {}), (0.5, {DOOR: LIKE_ANN}), (1, {DOOR: ANN}))[-1][-1] == "h1"


def test_a_cover_makes_no_stranger_and_keeps_the_place_for_longer():
    book, other_book = (View(np.array([value]), stranger_beyond=1.6, is_covered=True) for value in (BEN, BEN + 1.3))
    assert ids_of((1, {CHAIR: ANN}), (1, {CHAIR: book}), (2, {}), (1, {CHAIR: other_book})) == [
        ["h1"], ["h1"], [""], ["h1"],
    ]  # fmt: skip


@pytest.mark.parametrize(("place", "expected"), [(CHAIR, "h1"), (DOOR, "h2")])
def test_a_shape_from_depth_counts_only_in_the_same_place(place, expected):
    assert ids_of((1, {CHAIR: ANN}), (5, {}), (1, {place: ANN}), is_shape=True)[-1] == [expected]


def test_with_no_time_to_remember_no_appearance_is_read():
    estimator = ScriptedEstimator(lambda stamp: heads_at(CHAIR)[: int(not 1 < stamp < 4)], lambda *_: pytest.fail())
    tracker = Tracker(estimator, settings=Settings(remember_seconds=0))
    assert [tracker.update(blank_frame(n / 10)) for n in range(50)][-1][0].id == "h2"


@pytest.mark.parametrize("back", range(40, 44))
def test_a_face_that_reappears_beside_another_is_reported_within_two_frames(back):
    tracker = Tracker(ScriptedEstimator(lambda t: heads_at(CHAIR, DOOR)[: 1 if 30 < t * 30 < back - 0.5 else 2]))
    assert [head.id for head in [tracker.update(blank_frame(n / 30)) for n in range(back + 2)][-1]] == ["h1", "h2"]


def test_the_astronaut_is_known_again_elsewhere_in_other_light(estimator, photo):
    tracker, later = Tracker(estimator), (np.roll(photo, (150, 120), (0, 1)) * 0.6).astype(np.uint8)
    images = {0: photo, 2: photo * 0, 4: photo * 0, 6: later, 50: photo}
    ids = [tracker.update(Frame(color=one, color_camera=PHOTO_CAMERA, stamp=at)) for at, one in images.items()]
    assert [[head.id for head in heads] for heads in ids] == [["h1"], [], [], ["h1"], ["h2"]]


def test_depth_knows_a_face_again_in_its_place(estimator, frames):
    tracker, ids = Tracker(estimator), []
    for number, frame in enumerate(frames[:20]):
        heads = tracker.update(Frame(frame.depth, frame.depth_camera, stamp=number / 30 + 10 * (number >= 10)))
        ids.append(min(heads, key=lambda head: head.position[2]).id)
    assert ids[0] == ids[-1]


@needs_real_data
def test_the_woman_who_turns_round_and_the_man_who_passes_have_an_id_each(estimator):
    tracker = Tracker(estimator)
    frames = [tracker.update(record.frame) for record in records_of(REAL_DATA / "clips/swivel.mp4")]
    assert {head.id for heads in frames[:400] for head in heads} == {"h1"}
    assert {head.id for heads in frames for head in heads} == {"h1", "h2"}
