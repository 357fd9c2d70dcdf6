"""Times MediaPipe on FRAMES.npy, with the Face Landmarker's MODEL.task if one is given.

It prints the names of the detectors that it has, and then makes one pass for each line of input: a name and a mode.
MediaPipe has an environment of its own, so this imports nothing of ours.
"""

import itertools
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import mediapipe
import numpy as np

CountFaces = Callable[[np.ndarray], int]


@contextmanager
def face_mesh(is_still: bool) -> Iterator[CountFaces]:
    with mediapipe.solutions.face_mesh.FaceMesh(is_still, max_num_faces=1, refine_landmarks=True) as mesh:
        yield lambda image: len(mesh.process(image).multi_face_landmarks or ())


@contextmanager
def face_landmarker(model: str, is_still: bool) -> Iterator[CountFaces]:
    vision, milliseconds = mediapipe.tasks.vision, itertools.count(0, 33)
    mode = vision.RunningMode.IMAGE if is_still else vision.RunningMode.VIDEO
    options = vision.FaceLandmarkerOptions(mediapipe.tasks.BaseOptions(model_asset_path=model), running_mode=mode)
    with vision.FaceLandmarker.create_from_options(options) as landmarker:

        def count_faces(pixels: np.ndarray) -> int:
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, pixels)
            found = landmarker.detect(image) if is_still else landmarker.detect_for_video(image, next(milliseconds))
            return len(found.face_landmarks)

        yield count_faces


def main(path: str, model: str = "") -> None:
    # MediaPipe uploads usage figures with libcurl and has no switch for it. A proxy of no known scheme stops that.
    os.environ.update(https_proxy="none://none", no_proxy="", NO_PROXY="")
    images = np.load(path)
    detectors = {"Face Mesh": face_mesh} if hasattr(mediapipe, "solutions") else {}  # 0.10.21 is the last to have it
    if model:
        detectors["Face Landmarker"] = partial(face_landmarker, model)
    print(json.dumps(list(detectors)), flush=True)
    for name, mode in map(json.loads, sys.stdin):
        with detectors[name](mode == "still") as count_faces:
            count_faces(images[0])
            rows = []
            for image in images:
                start = time.perf_counter()
                faces = count_faces(image)
                rows.append((time.perf_counter() - start, faces, 0))
        print(json.dumps(rows), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
