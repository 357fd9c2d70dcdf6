import numpy as np
import pytest

from helpers import PHOTO_CAMERA, SHARED
from hough_pose import Frame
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
