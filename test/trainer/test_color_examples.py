import shutil

import numpy as np
import pytest
import torch
from numpy.lib.recfunctions import drop_fields, rename_fields

from helpers import degrees_between
from hough_pose import Camera, Frame
from hough_pose.backends.torch_runner import load_weights
from hough_pose.geometry.color_crop import PITCH, SIDE
from hough_pose.models.manifest import Model
from hough_pose.networks import build_network
from hough_pose_train.cli import main
from hough_pose_train.data.picture import unlabelled_faces
from hough_pose_train.data.picture_shards import PictureShard
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.labelling.distillation import label_shards, taught
from hough_pose_train.labelling.profiles import turned
from hough_pose_train.tasks.color_refine import ColorRefineTask
from hough_pose_train.tasks.color_search import ColorSearchTask
from hough_pose_train.tasks.jaw import with_open_mouth
from hough_pose_train.tasks.occlusion import Occluder
from hough_pose_train.training.batches import Batches
from hough_pose_train.training.echoing import echoed


@pytest.fixture(scope="module")
def shard_folder(photo_sets, pack_path, tmp_path_factory):
    output = tmp_path_factory.mktemp("shards")
    for how in ([], ["--mine=shipped"]):
        assert main(["photos", f"--data={photo_sets}", f"--out={output}", f"--pack={pack_path}", *how]) == 0
    return output


@pytest.fixture(scope="module")
def shards(shard_folder):
    return Pictures(shard_folder)


def shipped(name):
    stage = Model.open().modalities["color"][name]
    network = build_network(stage.network, stage.arguments)
    network.load_state_dict(load_weights(Model.open(), stage))
    return network.eval()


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
    head = seen_from_afar(estimator, picture.image, face["face_centre"])
    assert degrees_between(head.rotation, face["rotation"]) < 8
    assert np.linalg.norm(head.pixels[27:68] - 32 - face["points"][27:68], axis=1).mean() < 2


def test_augmented_labels_stay_on_the_face(shards, estimator):
    batch, errors = next(iter(Batches(ColorRefineTask(), shards, 60, (0,)))), []
    for image, points, rotation in zip(batch["image"], batch["true_points"], batch["true_rotation"], strict=True):
        head = seen_from_afar(estimator, image.astype(np.uint8), np.full(2, SIDE / 2))
        if head and np.isfinite(rotation).all():
            gaps = np.linalg.norm(head.pixels[17:68] - 32 - (points[17:68] / PITCH + (SIDE - 1) / 2), axis=1)
            errors.append((gaps.mean(), degrees_between(head.rotation, rotation)))
    assert len(errors) > 15
    assert (np.percentile(errors, 80, 0) < (2, 10)).all()


def test_an_opened_mouth_moves_the_chin_and_not_the_head(shards, estimator):
    shut = fitted_close_up(shards)
    picture = with_open_mouth(np.random.default_rng(0), shut)
    face, head = picture.faces[0], seen_from_afar(estimator, picture.image, picture.faces[0]["face_centre"])
    assert (face["points"] - shut.faces[0]["points"])[[8, 57], 1].min() > 8
    assert np.linalg.norm(head.pixels[48:68] - 32 - face["points"][48:68], axis=1).mean() < 2.5
    np.testing.assert_array_equal(face["rotation"], shut.faces[0]["rotation"])


def test_a_landmark_counts_as_hidden_only_where_a_cover_changed_the_picture(shards):
    face, rng, hidden = fitted_close_up(shards).faces[0], np.random.default_rng(0), 0
    columns, rows = face["points"][:68].round().astype(int).T
    for _ in range(100):
        image = np.full((192, 192, 3), (255, 0, 255), np.uint8)
        image[::2] = 0, 255, 0  # stripes that no cover has
        occluder = Occluder(rng, image, face, shards)
        occluder.add_any()
        stripes = np.abs(image[rows, columns, 1].astype(int) - image[rows + 1, columns, 1])
        assert stripes[~occluder.seen()[:68]].max(initial=0) < 255
        assert occluder.seen()[:68][stripes == 255].all()
        hidden += np.sum(~occluder.seen())
    assert 15 < hidden / 100 < 40


@pytest.mark.parametrize(("stage", "task"), [("search", ColorSearchTask()), ("refine", ColorRefineTask())])
def test_echoes_differ_from_their_examples_and_keep_their_labels_true(shards, stage, task):
    torch.manual_seed(0)
    fresh = {key: torch.tensor(value) for key, value in next(iter(Batches(task, shards, 96, (0,)))).items()}
    assert len(list(echoed(iter([fresh, fresh]), 3, task))) == 6
    varied, network = task.vary(fresh), shipped(stage)
    with torch.no_grad():
        before, after = (task.losses(network(batch["image"]), batch) for batch in (fresh, varied))
    assert (varied["image"] - fresh["image"]).abs().mean() > 10
    for name in {"offset", "up", "rotation", "position", "points", "shape"} & set(before):
        assert after[name] < 1.2 * before[name], name


def test_a_teacher_labels_a_boxed_face_and_leaves_people_s_points_and_what_is_no_face(shards):
    picture = turned(fitted_close_up(shards), 0.6, is_pitch=False)
    faces = unlabelled_faces(3)
    faces["face_centre"], faces["size"] = picture.faces["face_centre"] + 5, 110
    faces["points"][1, 30] = 1, 2
    boxed, labelled, blank = taught(shipped("refine"), [picture.image, picture.image, picture.image * 0], faces)
    assert degrees_between(boxed["rotation"], picture.faces[0]["rotation"]) < 8
    assert np.linalg.norm((boxed["points"] - picture.faces[0]["points"])[27:68], axis=1).mean() < 2
    assert labelled["points"][30].tolist() == [1, 2] and labelled["point_weights"][31] < 1
    assert blank.tobytes() == faces[2].tobytes()


def test_a_teacher_s_labels_are_drawn_in_place_of_the_boxes(shard_folder, shards, tmp_path):
    root = shutil.copytree(shard_folder, tmp_path / "shards")
    count = label_shards(shipped("refine"), root)
    assert "fairface_close_ups" not in shards.summary
    assert Pictures(root).summary.items() >= {"fairface_close_ups": 1, "teacher_labels": count}.items()


def test_a_teacher_trains_and_labels_through_the_commands(shard_folder, tmp_path, capsys):
    from transformers import Dinov2Config, Dinov2Model

    tiny = Dinov2Config(hidden_size=16, num_hidden_layers=3, num_attention_heads=2, image_size=56)
    Dinov2Model(tiny).save_pretrained(tmp_path / "backbone")
    root, run = shutil.copytree(shard_folder, tmp_path / "shards"), tmp_path / "run"
    settings = [f"--set=stages.teacher.arguments.backbone={tmp_path}/backbone", "--set=stages.teacher.batch_size=4"]
    assert main(["train", "color-teacher", f"--data={root}", f"--out={run}", "--minutes=0.01", *settings]) == 0
    assert main(["label", str(run), f"--data={root}"]) == 0
    assert (root / "photos-000000/teacher.npy").exists()
    assert main(["export", str(run), f"--out={tmp_path}/model"]) == 1
    assert "only labels photos" in capsys.readouterr().err


def test_shards_of_release_0_2_open(shard_folder, tmp_path):
    folder = shutil.copytree(shard_folder / "photos-000000", tmp_path / "old")
    faces = np.load(folder / "faces.npy")
    np.save(folder / "faces.npy", rename_fields(drop_fields(faces, "seen"), {"face_centre": "anchor"}))
    assert PictureShard(folder).faces.tobytes() == faces.tobytes()
