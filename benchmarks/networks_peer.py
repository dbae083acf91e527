"""The loop that an engineer would write instead of `embed`: YuNet, one warp and ONNX Runtime.

python benchmarks/networks_peer.py FOLDER YUNET.onnx NETWORK.onnx OUT.npz

It runs on one thread. The network takes 112×112 RGB, with ImageNet's mean and deviation.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

SEARCH_SIDE = 640  # A larger photograph is reduced for the detector, as InsightFace does.
ARCFACE_LANDMARKS = np.array(
    [(38.29, 51.70), (73.53, 51.50), (56.03, 71.74), (41.55, 92.37), (70.73, 92.20)]
)
MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)


def largest_face(detector, bgr):
    """Its five landmarks, or None."""
    zoom = min(SEARCH_SIDE / max(bgr.shape), 1)
    reduced = cv2.resize(bgr, None, fx=zoom, fy=zoom) if zoom < 1 else bgr
    detector.setInputSize(reduced.shape[1::-1])
    faces = detector.detect(reduced)[1]
    if faces is None:
        return None
    return max(faces, key=lambda face: face[2] * face[3])[4:14].reshape(5, 2) / zoom


def main(folder, detector_file, network_file, out):
    cv2.setNumThreads(0)
    detector = cv2.FaceDetectorYN.create(detector_file, "", (320, 320), 0.6)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    network = onnxruntime.InferenceSession(network_file, options)
    entry = network.get_inputs()[0].name

    paths, vectors = [], []
    for path in sorted(Path(folder).rglob("*.jpg")):
        bgr = cv2.imread(path)
        if (landmarks := largest_face(detector, bgr)) is None:
            continue
        transform, _ = cv2.estimateAffinePartial2D(landmarks, ARCFACE_LANDMARKS, method=cv2.LMEDS)
        rgb = cv2.warpAffine(bgr, transform, (112, 112))[..., ::-1]
        batch = np.ascontiguousarray(((rgb - MEAN) / DEVIATION).transpose(2, 0, 1)[None])
        paths.append(str(path))
        vectors.append(network.run(None, {entry: batch})[0].ravel())
    np.savez(out, vectors=vectors, paths=paths)


if __name__ == "__main__":
    main(*sys.argv[1:])
