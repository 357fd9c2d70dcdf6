"""Whether ids last, and stay with their people."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, permutations
from pathlib import Path

import numpy as np

from hough_pose import Estimator, Frame, Tracker
from hough_pose.sources.recording import Reading, open_recordings
from hough_pose_train.data.photo_sets import Photo, pointing_pose
from hough_pose_train.evaluation.recordings import Figures

_RATE, _FRAMES_A_POSE, _AWAY = 10, 2, 2.0  # frames a second, and seconds between two visits
# Tilt and pan, as people were told to look. The return shares no photo with the first visit.
_VISIT, _RETURN = ((0, 0), (0, 15), (0, 30), (15, 15)), ((0, -30), (-15, -15), (-15, 0))


def ids_in(estimator: Estimator, path: Path) -> Figures:
    tracker, recording = Tracker(estimator), open_recordings(path, Reading(("color",)))[0]
    return {"ids": len({head.id for record in recording.records for head in tracker.update(record.frame)})}


def _visits(estimator: Estimator, visits: Sequence[Sequence[np.ndarray]]) -> list[list[str]]:
    """The ids that each visit had, frame by frame. The view is empty in between."""
    tracker, numbers, ids = Tracker(estimator), count(), []
    for images in visits:
        frames = (Frame(color=image, stamp=next(numbers) / _RATE) for image in images for _ in range(_FRAMES_A_POSE))
        ids.append([head.id for frame in frames for head in tracker.update(frame)[:1]])
        for _ in range(round(_AWAY * _RATE)):
            tracker.update(Frame(color=np.zeros((8, 8), np.uint8), stamp=next(numbers) / _RATE))
    return ids


def taking_turns(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    """Of Pointing'04's people, one sits down before the camera, then another, and then the first again."""
    people: dict[int, dict[tuple[int, int], Photo]] = defaultdict(dict)
    for photo in photos:
        person, series, *pose = pointing_pose(photo.name)
        if series == 1:
            people[person][pose[0], pose[1]] = photo
    shown = [
        [[poses[pose].read_image() for pose in visit] for visit in (_VISIT, _RETURN)]
        for poses in people.values()
        if poses.keys() >= {*_VISIT, *_RETURN}
    ]
    turns = [_visits(estimator, (one[0], other[0], one[1])) for one, other in permutations(shown, 2)]
    is_back = [bool(first) and set(again) == {first[-1]} for first, _, again in turns]
    return {
        "pairs": len(turns),
        "id_back_at_once_percent": 100 * sum(is_back) / max(len(turns), 1),
        "id_back_percent": 100 * sum(again[-1:] == first[-1:] != [] for first, _, again in turns) / max(len(turns), 1),
        "pairs_that_shared_an_id": sum(bool({*first, *again} & set(other)) for first, other, again in turns),
    }
