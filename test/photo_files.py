"""Small data sets in the public sets' layouts, made from the astronaut and labelled by the shipped model."""

import h5py
import numpy as np
from PIL import Image
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from hough_pose.geometry.face import FACING_CAMERA
from hough_pose_train.data.photo_sets import ZERO_OF_300W_LP, fold_of

PEOPLE = {fold_of(name): name for name in (f"Person_{number}" for number in range(60))}
HELD_OUT_FILE = next(name for name in (f"{number}.jpg" for number in range(99)) if not fold_of(name))
TRAINING_FILE = next(name for name in (f"{number}.jpg" for number in range(99)) if fold_of(name) > 1)
VALIDATION_FILE = next(name for name in (f"{number}.jpg" for number in range(99)) if fold_of(name) == 1)


def _save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=95)
    return path


def _write_cofw(path, image, points):
    """As MATLAB 7.3 stores a cell array: transposed, behind references."""
    places = np.zeros((3, 29))
    places[:2, [8, 10, 22, 23, 27, 24, 11, 9, 18, 19]] = points.T + 1
    with h5py.File(path, "w", userblock_size=512) as file:
        cells = [file.create_dataset(f"#refs#/{name}", data=image.T) for name in "ab"]
        file["IsT"], file["phisT"] = (
            np.array([[cell.ref for cell in cells]], h5py.ref_dtype),
            np.c_[places.ravel(), places.ravel()],
        )
        for dataset, kind in (*((cell, "uint8") for cell in cells), (file["IsT"], "cell"), (file["phisT"], "double")):
            dataset.attrs["MATLAB_class"] = np.bytes_(kind)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_sets(root, photo, head):
    image, shift = photo[:250, 100:350], np.array([100, 0])
    landmarks, points, box = head.pixels[:68] - shift, head.lfw_points - shift, head.box - np.tile(shift, 2)

    rows = ["# LFW", "left_eye_left_y and other names"]
    for person in (PEOPLE[0], PEOPLE[1], PEOPLE[2]):
        _save(root / "lfw/lfw" / person / f"{person}_0001.jpg", image)
        rows.append(f"{person}/{person}_0001.jpg 60 50 130 130 0 10 " + " ".join(map(str, (points - (60, 50)).ravel())))
    (root / "lfw/lfw_ffd_ann.txt").write_text("\n".join(rows) + "\n")

    pts = "version: 1\nn_points:  68\n{\n" + "".join(f"{x} {y}\n" for x, y in landmarks + 1) + "}\n"
    for name in ("helen/trainset/1_1", "helen/testset/2_1", "01_Indoor/indoor_001"):
        _save(root / f"300w/{name}.jpg", image).with_suffix(".pts").write_text(pts)

    angles = Rotation.from_matrix(head.rotation @ (FACING_CAMERA @ ZERO_OF_300W_LP).T).as_euler("XYZ") * (-1, 1, 1)
    pose = {"Pose_Para": np.r_[angles, 0, 0, 0, 1][None]}
    (root / "300W_LP/landmarks").mkdir(parents=True)
    for name in ("AFW_3_1_0", "HELEN_1_1_0", "HELEN_2_1_0", "LFPW_image_test_0001_0"):
        savemat(_save(root / f"300W_LP/all/{name}.jpg", image).with_suffix(".mat"), pose)
        savemat(root / f"300W_LP/landmarks/{name}_pts.mat", {"pts_2d": landmarks + 1})
    for name, labels in (("image00002", pose), ("image00003", {"Pose_Para": np.full((1, 7), 2.0)})):
        path = _save(root / f"AFLW2000/{name}.jpg", image).with_suffix(".mat")
        savemat(path, labels | {"pt3d_68": np.r_[landmarks.T + 1, np.zeros((1, 68))]})

    faces = f"2\n{' '.join(map(str, np.r_[box[:2], box[2:] - box[:2]].astype(int)))} 0 0 0 0 0 0\n5 5 9 9 2 0 0 1 0 0\n"
    for name in (HELD_OUT_FILE, TRAINING_FILE):
        _save(root / "wider/WIDER_val/images/0--Parade" / name, image)
        _save(root / "Houses Dataset" / name, photo[260:, :250])
    _save(root / "Houses Dataset" / VALIDATION_FILE, photo[260:, :250])
    for thing in (PEOPLE[0], PEOPLE[2]):
        _save(root / "dreambooth/dataset" / thing / "00.jpg", photo[260:, 250:])
    for person in ("01", "09"):
        path = _save(root / f"pointing/Person{person}/person{person}146+0-15.jpg", image).with_suffix(".txt")
        path.write_text("name\n\nFace\n" + "\n".join(map(str, np.r_[(box[:2] + box[2:]) / 2, box[2:] - box[:2]])))
    for part in ("train", "val"):
        _save(root / f"fair_face/{part}/1.jpg", np.asarray(Image.fromarray(photo[54:176, 163:285]).resize((224, 224))))
    (root / "fairface_label_val.csv").write_text(
        "file,age,gender,race,service_test\nval/1.jpg,Oct-19,Female,White,TRUE\n"
    )
    hand = np.full((100, 100, 3), 220, np.uint8)
    hand[30:, 35:65] = 200, 150, 120
    _save(root / "hands/5/a.jpg", hand)
    _save(root / "masks/templates/cloth.png", np.full((60, 80, 4), (90, 140, 200, 255), np.uint8))
    (root / "wider/wider_face_val_bbx_gt.txt").write_text(
        f"0--Parade/{HELD_OUT_FILE}\n{faces}0--Parade/{TRAINING_FILE}\n{faces}"
    )
    _write_cofw(root / "COFW_test_color.mat", image, points)
    return root
