import json
import shutil
from collections import Counter

import numpy as np
import pytest
import torch

from hough_pose import InputError
from hough_pose.models.manifest import Model
from hough_pose.networks import build_network
from hough_pose_train.cli import main
from hough_pose_train.data.photo_sets import find_photos
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.evaluation.hard_faces import half_covered
from hough_pose_train.export.card import model_card
from hough_pose_train.tasks.color_refine import ColorRefineTask
from hough_pose_train.training.batches import Batches


def test_no_test_photo_can_reach_training(photo_sets):
    photos = find_photos(photo_sets)
    assert Counter(photo.source for photo in photos if photo.is_held_out) == dict.fromkeys(
        ("lfw", "300w", "aflw2000", "wider", "rooms", "objects", "pointing04", "fairface"), 1
    ) | {"cofw": 2}
    assert {photo.name for photo in photos if photo.source == "300w_lp"} == {"AFW_3_1_0", "HELEN_1_1_0"}
    counts = {"lfw": 2, "300w": 1, "300w_lp": 1, "wider": 1, "rooms": 1, "objects": 1, "pointing04": 1, "fairface": 1}
    assert [photo.source for photo in photos if photo.is_validation] == ["300w_lp", "rooms"]
    assert Pictures(photo_sets).summary.items() >= {f"{name}_overviews": n for name, n in counts.items()}.items()


def test_every_protocol_scores_the_labels_own_maker_as_right(photo_sets, tmp_path):
    assert main(["evaluate", f"--data={photo_sets}", f"--out={tmp_path}/report"]) == 0
    report = {
        name.partition(",")[0]: one for name, one in json.loads((tmp_path / "report/report.json").read_text()).items()
    }
    assert max(report[name]["point_error_percent"] for name in ("lfw", "cofw")) < 1.5
    assert report["300w"]["landmark_error_percent"] < 1
    assert report["aflw2000"]["rotation_error_deg"] < 2
    assert (report["wider"]["faces"], report["wider"]["found_at_95_precision_percent"]) == (1, 100)
    assert report["rooms"] == {"photos": 1, "photos_with_a_false_face": 0}
    assert report["pointing04"]["one_head_percent"] == report["fairface"]["found_percent, aged 10-19"] == 100
    for hard in ("half covered", "at any roll", "taller than the frame"):
        assert (report[f"aflw2000 {hard}"]["faces"], report[f"aflw2000 {hard}"]["found_percent"]) == (1, 100)


def test_validation_scores_no_photo_whose_figures_are_reported(photo_sets, tmp_path):
    assert main(["evaluate", "--validation", f"--data={photo_sets}", f"--out={tmp_path}/report"]) == 0
    report = json.loads((tmp_path / "report/report.json").read_text())
    assert {(name.split()[0].strip(","), name.split()[-1]) for name in report} == {
        ("300w_lp", "validation"),
        ("rooms", "validation"),
    }


@pytest.mark.parametrize("side", [(-1, 0), (1, 0), (0, -1), (0, 1)])
def test_the_half_covered_protocol_hides_the_landmarks_that_it_says(photo_sets, side):
    (clean,) = (photo.read() for photo in find_photos(photo_sets) if photo.source == "aflw2000")
    green = np.full((50, 50, 3), (0, 255, 0), np.uint8)
    picture, is_hidden = half_covered(np.random.default_rng(0), clean, np.array(side), green)
    columns, rows = clean.faces[0]["points"][17:68].round().astype(int).T
    assert is_hidden.sum() == 23
    assert np.sum((picture.image[rows, columns] == (0, 255, 0)).all(1) != is_hidden) <= 4  # those on the very edge


LABEL_FILES = {
    "lfw": "lfw/lfw_ffd_ann.txt",
    "300w": "300w/helen/trainset/1_1.pts",
    "wider": "wider/wider_face_val_bbx_gt.txt",
}


def labels_of(root, source):
    return [photo.read_faces().tobytes() for photo in find_photos(root) if photo.source == source]


@pytest.mark.parametrize("source", LABEL_FILES)
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n").rstrip(),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", ",").replace("\n", "\n,,\n"),
        lambda text: text.replace("/", "\\").upper(),
    ],
)
def test_label_files_as_people_save_them_give_the_same_labels(photo_sets, tmp_path, source, resave):
    path = shutil.copytree(photo_sets, tmp_path / "sets") / LABEL_FILES[source]
    path.write_bytes(resave(path.read_text()).encode())
    assert labels_of(tmp_path, source) == labels_of(photo_sets, source)


@pytest.mark.parametrize("source", LABEL_FILES)
def test_a_label_file_that_is_cut_short_is_named(photo_sets, tmp_path, source):
    path = shutil.copytree(photo_sets, tmp_path / "sets") / LABEL_FILES[source]
    path.write_text(path.read_text().rstrip("}\n").rpartition(" ")[0])
    with pytest.raises(InputError, match=f"{path.name}.*expected"):
        labels_of(tmp_path, source)


def test_a_corrupt_sample_is_named_once_and_skipped(photo_sets, tmp_path, caplog):
    root = shutil.copytree(photo_sets / "lfw", tmp_path / "lfw")
    for damaged in sorted(root.rglob("*.jpg")):
        original = damaged.read_bytes()
        damaged.write_bytes(original[:900])
        assert len(next(iter(Batches(ColorRefineTask(), Pictures(root), 20, (0,))))["image"]) == 20
        damaged.write_bytes(original)
    assert len(caplog.messages) == 2 and all("_0001.jpg: not a readable image" in one for one in caplog.messages)


def test_targets_that_lfw_lacks_get_no_gradient(photo_sets):
    task, network = ColorRefineTask(), build_network("color_refine", {})
    batch = {
        key: torch.tensor(value)
        for key, value in next(iter(Batches(task, Pictures(photo_sets / "lfw"), 4, (0,)))).items()
    }
    sum(task.losses(network(batch["image"]), batch).values()).backward()
    by_point = network.vote_points.weight.grad.view(3, 80, -1).abs().sum((0, 2))
    assert not by_point[:70].any() and by_point[70:].all()
    assert not network.describe.weight.grad.any()


def test_the_card_gives_the_found_rate_of_each_group(tmp_path):
    figures = {"faces": 2000, "found_percent": 99, "found_percent, aged 3-9": 97.25}
    (tmp_path / "report.json").write_text(json.dumps({"fairface, held out": figures}))
    assert "| aged 3-9 | 97.2% |" in model_card(Model.open(), tmp_path / "report.json")
    assert "has not been measured" in model_card(Model.open())
