import json

import numpy as np
import pytest

from hough_pose.geometry.face import MEAN_LANDMARKS
from hough_pose.models.manifest import SHIPPED_MODEL
from hough_pose_train.cli import main
from hough_pose_train.data.shards import Shard, find_shards
from hough_pose_train.data.view import middles
from hough_pose_train.evaluation.tracking import id_switches, jitter
from hough_pose_train.synthesis.pack import Pack
from hough_pose_train.synthesis.sensor import SENSOR_KINDS


def synthesize(pack, folder, *options):
    return main(["synthesize", f"--pack={pack}", f"--out={folder}", "--workers=1", *options])


def views_in(folder):
    return [shard[index] for shard in map(Shard, find_shards(folder)) for index in range(len(shard))]


@pytest.fixture(scope="module")
def rooms(pack_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    assert synthesize(pack_path, folder, "--rooms=15", f"--mine={SHIPPED_MODEL}") == 0
    return folder


def test_rooms_give_tiles_heads_and_mined_negatives_from_every_sensor(rooms):
    views = views_in(rooms)
    gaps = [np.linalg.norm(middles(v.heads) - v.focus.skull_centre, axis=1).min(initial=1) for v in views if v.focus]
    assert {view.sensor for view in views} == set(SENSOR_KINDS)
    assert sum(view.focus is None for view in views) == 15 * 5
    assert {gap < 0.001 for gap in gaps if not 0.001 <= gap < 0.13} == {True, False}
    assert (rooms / "sheet.png").exists()


def test_labels_lie_on_the_rendered_faces(rooms):
    misfits, shapes = [], []
    for view in views_in(rooms):
        for head in view.heads[view.heads["position"][:, 2] < 1.5]:
            shapes.append((head["landmarks"] - head["position"]) @ head["rotation"])
            seen = head["landmarks"][27:][head["landmarks_seen"][27:] > 0]
            x, y = np.rint(view.camera.project(seen)).astype(int).T
            misfits += list(view.depth[y, x] / 1000 - seen[:, 2])
    assert len(misfits) > 500
    assert np.median(np.abs(misfits)) < 0.005
    assert np.linalg.norm(np.mean(shapes, 0) - MEAN_LANDMARKS, axis=1).mean() < 0.008


def test_a_seed_gives_the_same_rooms_and_other_settings_are_not_mixed_in(pack_path, rooms, tmp_path):
    assert synthesize(pack_path, tmp_path, "--rooms=1", f"--mine={SHIPPED_MODEL}") == 0
    np.testing.assert_array_equal(views_in(tmp_path)[0].depth, views_in(rooms)[0].depth)
    assert synthesize(pack_path, tmp_path, "--rooms=1", "--seed=5") == 1


def test_held_out_scenes_are_scored_and_never_trained_on(pack_path, tmp_path, capsys):
    assert synthesize(pack_path, tmp_path / "scenes", "--rooms=25", "--held-out") == 0
    assert main(["evaluate", f"--data={tmp_path}/scenes", f"--out={tmp_path}/report"]) == 0
    report = json.loads((tmp_path / "report/report.json").read_text())
    for kind in SENSOR_KINDS:
        assert report[f"synthetic ({kind})"]["found_to_4_m_percent"] > 70
    assert {path.name for path in (tmp_path / "report").iterdir()} == {"report.json", "errors.png", "worst.png"}
    assert main(["train", "depth", f"--data={tmp_path}/scenes", f"--out={tmp_path}/run"]) == 1
    assert "no training rooms" in capsys.readouterr().err


def test_ids_hold_through_a_crossing_of_four_and_a_still_head_is_steady(pack_path, estimator):
    pack = Pack(pack_path)
    switches, found = id_switches(estimator, pack, seed=1)
    assert (switches, found > 150) == (0, True)
    assert (np.array(jitter(estimator, pack, seed=1)) < (0.2, 0.5)).all()
