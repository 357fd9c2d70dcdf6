"""Runs MediaPipe Face Mesh on an array of square pictures: `python face_mesh_script.py IN.npy OUT.npy`.

MediaPipe pins an old NumPy, so this runs in an environment of its own and imports nothing of ours.
"""

import sys

import mediapipe
import numpy as np


def main(source: str, target: str) -> None:
    images = np.load(source, mmap_mode="r")
    meshes = np.full((len(images), 478, 3), np.nan, np.float32)
    options = {"static_image_mode": True, "refine_landmarks": True, "min_detection_confidence": 0.3}
    with mediapipe.solutions.face_mesh.FaceMesh(**options) as finder:
        for mesh, image in zip(meshes, images, strict=True):
            for face in finder.process(np.ascontiguousarray(image)).multi_face_landmarks or ():
                mesh[:] = np.array([(point.x, point.y, point.z) for point in face.landmark]) * len(image) - 0.5
    np.save(target, meshes)


if __name__ == "__main__":
    main(*sys.argv[1:])
