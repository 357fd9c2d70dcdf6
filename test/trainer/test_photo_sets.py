import json
import shutil
from collections import Counter

import numpy as np
import pytest
import torch

from helpers import degrees_between
from hough_pose import Camera, Frame, InputError
from hough_pose.geometry.color_crop import PITCH, SIDE
from hough_pose.networks import build_network
from hough_pose_train.cli import main
from hough_pose_train.data.photo_sets import find_photos
from hough_pose_train.data.picture import Picture, unlabelled_faces
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.labelling.face_model import FaceModel
from hough_pose_train.labelling.profiles import turned
from hough_pose_train.labelling.turned_faces import turned_faces
from hough_pose_train.synthesis.pack import Pack
from hough_pose_train.tasks.color_refine import ColorRefineTask
from hough_pose_train.training.batches import Batches


def test_no_test_photo_can_reach_training(photo_sets):
    photos = find_photos(photo_sets)
    assert Counter(photo.source for photo in photos if photo.is_held_out) == dict.fromkeys(
        ("lfw", "300w", "aflw2000", "wider", "rooms"), 1
    ) | {"cofw": 2}
    assert {photo.name for photo in photos if photo.source == "300w_lp"} == {"AFW_3_1_0", "HELEN_1_1_0"}
    counts = {"lfw": 2, "300w": 1, "300w_lp": 2, "wider": 1, "rooms": 1}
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


@pytest.fixture(scope="module")
def shards(photo_sets, pack_path, tmp_path_factory):
    output = tmp_path_factory.mktemp("shards")
    for how in ([], ["--mine=shipped"]):
        assert main(["photos", f"--data={photo_sets}", f"--out={output}", f"--pack={pack_path}", *how]) == 0
    return Pictures(output)


def fitted_close_up(shards):
    rng = np.random.default_rng(0)
    return next(one for one in iter(lambda: shards.close_up(rng), None) if one.relief is not None)


def seen_from_afar(estimator, image, middle):
    padded = np.pad(image, ((32, 32), (32, 32), (0, 0)))
    camera = Camera(5000, 5000, *(middle + 32), *padded.shape[:2])
    return next(iter(estimator.estimate(Frame(color=padded, color_camera=camera))), None)


@pytest.mark.parametrize(("angle", "is_pitch"), [(0, False), (0.7, False), (-0.7, False), (0.35, True), (-0.35, True)])
def test_a_fitted_and_turned_face_looks_as_its_labels_say(shards, estimator, angle, is_pitch):
    picture = turned(fitted_close_up(shards), angle, is_pitch)
    face = picture.faces[0]
    head = seen_from_afar(estimator, picture.image, face["anchor"])
    assert degrees_between(head.rotation, face["rotation"]) < 8
    assert np.linalg.norm(head.pixels[27:68] - 32 - face["points"][27:68], axis=1).mean() < 2


def test_a_turned_face_with_only_a_box_is_model_labelled_and_a_frontal_one_is_not(shards, estimator, pack_path):
    def labelled(picture):
        boxed = unlabelled_faces(1)
        boxed["anchor"], boxed["size"] = picture.faces["anchor"], picture.faces["size"]
        return list(turned_faces(Picture(picture.image, boxed, "wider"), estimator, FaceModel(Pack(pack_path))))

    picture = turned(fitted_close_up(shards), 0.9, is_pitch=False)
    (found,) = labelled(picture)
    assert degrees_between(found.faces[0]["rotation"], picture.faces[0]["rotation"]) < 12
    assert found.relief is not None and not labelled(fitted_close_up(shards))


def test_augmented_labels_stay_on_the_face(shards, estimator):
    batch, errors = next(iter(Batches(ColorRefineTask(), shards, 60, (0,)))), []
    for image, points, rotation in zip(batch["image"], batch["true_points"], batch["true_rotation"], strict=True):
        head = seen_from_afar(estimator, image.astype(np.uint8), np.full(2, SIDE / 2))
        if head and np.isfinite(rotation).all():
            gaps = np.linalg.norm(head.pixels[17:68] - 32 - (points[17:68] / PITCH + (SIDE - 1) / 2), axis=1)
            errors.append((gaps.mean(), degrees_between(head.rotation, rotation)))
    assert len(errors) > 15
    assert (np.percentile(errors, 80, 0) < (2, 10)).all()
