import numpy as np
import pytest
from numpy.random import default_rng

from helpers import PHOTO_CAMERA, SHARED
from hough_pose import Frame
from hough_pose.geometry.eye import CORNERS, LANDMARKS
from hough_pose.geometry.resample import warp
from hough_pose_train.data.eye_shards import EYE_LABEL, HEIGHT, PITCH, WIDTH, write_eye_shard
from hough_pose_train.data.picture import Picture, placed, unlabelled_faces
from hough_pose_train.data.picture_shards import write_picture_shard
from hough_pose_train.labelling.crops import close_up
from hough_pose_train.labelling.eyes import eye_window
from hough_pose_train.synthesis.eye import rendered
from photo_files import write_sets

RENAMED = {
    **{name: name for name in ("faces", "years", "ict_mean", "ict_modes")},
    **{"ref": "reference", "mean": "mean_body", "ph_basis": "body_modes", "ph_coef": "body_codes"},
    **{"female": "femininity", "act": "head_vertices", "ict_w": "ict_share", "expr": "expressions"},
    **{"expr_names": "expression_names", "weights": "bone_weights", "bones": "bone_names", "parents": "bone_parents"},
}


@pytest.fixture(scope="session")
def pack_path(tmp_path_factory):
    """The assets' sources are hundreds of megabytes, so a ready pack of the same assets is put into our layout."""
    ready = SHARED / "prototype" / "pack.npz"
    if not ready.exists():
        pytest.skip("no pack of people beside the checkout")
    source = dict(np.load(ready))
    pack = {ours: source[theirs] for theirs, ours in RENAMED.items()}
    pack["sliders"] = source["sliders"].reshape(-1, *source["sliders"].shape[2:])
    pack["landmark_blend"] = np.zeros((68, len(source["ref"])), np.float32)
    np.put_along_axis(pack["landmark_blend"], source["lm68"], source["lm68_w"], 1)
    for name in source["proxies"]:
        anchors, weights, rulers, faces, covered = (source[f"{name}.{key}"] for key in ("i", "w", "s", "f", "del"))
        parts = {"anchors": anchors.astype(np.int32), "blend": weights[:, :3], "offsets": weights[:, 3:]}
        parts |= {"rulers": rulers, "faces": faces.astype(np.int32), "covers": np.flatnonzero(covered)}
        pack |= {f"{name}/{key}": value for key, value in parts.items()}
    path = tmp_path_factory.mktemp("assets") / "people.npz"
    np.savez(path, **pack)
    return path


@pytest.fixture(scope="session")
def astronaut(estimator, photo):
    return estimator.estimate(Frame(color=photo, color_camera=PHOTO_CAMERA))[0]


@pytest.fixture(scope="session")
def photo_sets(tmp_path_factory, photo, astronaut):
    return write_sets(tmp_path_factory.mktemp("photo sets é"), photo, astronaut)


@pytest.fixture(scope="session")
def eye(photo, astronaut):
    points = astronaut.pixels[LANDMARKS[1]]
    to_photo = eye_window(points[CORNERS].mean(0), PITCH * PHOTO_CAMERA.fx / astronaut.position[2], 0, True)
    label, to_eye = np.zeros(1, EYE_LABEL)[0], np.linalg.inv(to_photo)
    label["points"], label["shade"], label["source"] = points @ to_eye[:2, :2].T + to_eye[:2, 2], 1, "lfw"
    return warp(photo, to_photo, WIDTH)[:HEIGHT], label


@pytest.fixture(scope="session")
def face_shards(tmp_path_factory, eye, photo, astronaut):
    folder, (image, label) = tmp_path_factory.mktemp("eyes"), eye
    labels, shut = np.array([label] * 3), rendered(default_rng(0), image, label["points"], np.zeros(2), np.zeros(2), 1)
    labels["points"][1], labels["shade"][2] = shut.points, 0.1
    write_eye_shard(folder / "eyes-0", np.array([image, shut.image, image // 20]), labels)
    faces = unlabelled_faces(1)
    faces["points"][0, :70], faces["rotation"] = astronaut.pixels, astronaut.rotation
    faces["shape"] = (astronaut.landmarks - astronaut.position) @ astronaut.rotation
    crop = close_up(photo, placed(faces), "lfw")
    write_picture_shard(
        folder / "photos-0", [Picture(crop.image, crop.faces, "lfw", relief=np.full((2, 192, 192), 128, "u1"))]
    )
    return folder
