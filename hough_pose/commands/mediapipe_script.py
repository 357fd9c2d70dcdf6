"""Times MediaPipe Face Mesh on FRAMES.npy: one pass for each line of input, `video` or `still`.

MediaPipe pins an old NumPy, so this runs in an environment of its own and imports nothing of ours.
"""

import json
import sys
import time

import mediapipe
import numpy as np


def main(path: str) -> None:
    images = np.load(path)
    for mode in sys.stdin:
        options = {"static_image_mode": mode.strip() == "still", "max_num_faces": 1, "refine_landmarks": True}
        with mediapipe.solutions.face_mesh.FaceMesh(**options) as finder:
            finder.process(images[0])
            rows = []
            for image in images:
                start = time.perf_counter()
                faces = finder.process(image).multi_face_landmarks
                rows.append((time.perf_counter() - start, len(faces or ()), 0))
        print(json.dumps(rows), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
