"""Runs MediaPipe's Face Landmarker on square pictures: `python face_mesh_script.py MODEL.task IN.npz OUT.npz`.

It runs in an environment of its own, since MediaPipe brings another OpenCV, and imports nothing of ours.
"""

import os
import sys

import mediapipe
import numpy as np


def main(model: str, source: str, target: str) -> None:
    # MediaPipe reports its use to Google and has no switch for that, so its uploader gets a proxy that cannot work.
    os.environ.update(https_proxy="none://none", no_proxy="", NO_PROXY="")
    images, vision = np.load(source)["images"], mediapipe.tasks.vision
    meshes = np.full((len(images), 478, 3), np.nan, np.float32)
    blinks = np.full((len(images), 2), np.nan, np.float32)
    options = vision.FaceLandmarkerOptions(
        mediapipe.tasks.BaseOptions(model), min_face_detection_confidence=0.3, output_face_blendshapes=True
    )
    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        for mesh, blink, image in zip(meshes, blinks, images, strict=True):
            found = landmarker.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, np.array(image)))
            for face, shapes in zip(found.face_landmarks, found.face_blendshapes, strict=True):
                mesh[:] = np.array([(point.x, point.y, point.z) for point in face]) * len(image) - 0.5
                scores = {shape.category_name: shape.score for shape in shapes}
                blink[:] = scores["eyeBlinkRight"], scores["eyeBlinkLeft"]
    np.savez(target, meshes=meshes, blinks=blinks)


if __name__ == "__main__":
    main(*sys.argv[1:])
