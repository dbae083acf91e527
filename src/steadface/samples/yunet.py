"""One pass of the YuNet detector (Wu, Peng & Yu), through OpenCV."""

import functools
import os
import threading
from pathlib import Path

import cv2
import numpy as np

from steadface.base import storage
from steadface.base.digests import file_digest
from steadface.base.errors import InputError

_LEAST_SCORE = 0.4
_CREATING = threading.Lock()
_THREAD = threading.local()


def detector_file() -> Path:
    """The file that ``STEADFACE_DETECTOR`` names, or else the download, fetched if need be.

    Call it before work in threads, which cannot tell the user about a download.
    """
    chosen = os.environ.get("STEADFACE_DETECTOR")
    if not chosen:
        return _downloaded(storage.home())
    path = Path(chosen).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such file, but STEADFACE_DETECTOR names it")
    return path


def detector_digest() -> str:
    """Identifies the detector in cache keys. Refuses a file that is no detector."""
    run_network(np.zeros((32, 32, 3), np.uint8))
    return file_digest(detector_file())


def run_network(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Candidate faces: boxes as two corners (n, 2, 2), landmarks (n, 5, 2) and scores (n,)."""
    path = detector_file()
    bgr = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR if pixels.ndim == 2 else cv2.COLOR_RGB2BGR)
    try:
        network = _this_threads_network(path)
        network.setInputSize(bgr.shape[1::-1])
        found = network.detect(bgr)[1]
    except cv2.error as error:
        raise InputError(f"{path}: not a YuNet face detector that OpenCV can run") from error
    rows = np.empty((0, 15)) if found is None else found.astype(float)
    boxes = rows[:, :4].reshape(-1, 2, 2).cumsum(axis=1)
    return boxes, rows[:, 4:14].reshape(-1, 5, 2), rows[:, 14]


@functools.cache
def _downloaded(home: Path) -> Path:
    """Checks the hash once for each ``home``, not once a pass."""
    from steadface.base.downloads import fetch_detector

    return fetch_detector()


def _this_threads_network(path: Path) -> cv2.FaceDetectorYN:
    status = path.stat()
    source = path, status.st_mtime_ns, status.st_size
    if getattr(_THREAD, "source", None) != source:
        _THREAD.network, _THREAD.source = _create(path), source
    return _THREAD.network


def _create(path: Path) -> cv2.FaceDetectorYN:
    # From memory, because OpenCV cannot open every Unicode path on Windows.
    weights, no_config = np.fromfile(path, np.uint8), np.empty(0, np.uint8)
    logging = cv2.utils.logging
    with _CREATING:  # OpenCV 5 warns here about its own default settings.
        level = logging.setLogLevel(logging.LOG_LEVEL_SILENT)
        try:
            return cv2.FaceDetectorYN.create("onnx", weights, no_config, (32, 32), _LEAST_SCORE)
        finally:
            logging.setLogLevel(level)
