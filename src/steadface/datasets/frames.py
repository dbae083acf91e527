"""A video's frames: upright, with square pixels, and no more often than tracking needs."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from steadface.base import progress, runtime
from steadface.base.errors import InputError

if TYPE_CHECKING:
    import av

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".mts", ".ogv", ".webm", ".wmv"}
)
MAX_FRAME_PIXELS = 40_000_000
_LEAST_SECONDS_APART = 0.06
# Named, because FFmpeg would otherwise follow a misnamed playlist to other files and to servers.
_OPTIONS = {
    "format_whitelist": "asf,avi,flv,gif,matroska,mov,mpeg,mpegts,ogg",
    "max_pixels": str(MAX_FRAME_PIXELS),
}


class Frame(NamedTuple):
    number: int
    seconds: float
    pixels: np.ndarray


def read_frames(path: Path) -> Iterator[Frame]:
    """A file that was cut short gives the frames before the damage."""
    import av

    count = 0
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options=_OPTIONS, metadata_errors="replace") as container,
        ):
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise InputError(f"{path}: holds no video")
            for frame in _sample(container, stream, path.name):
                count += 1
                yield frame
    except (av.FFmpegError, OSError) as error:
        if not count:
            raise InputError(f"{path}: {_cause(path, error)}") from error
        progress.note(f"{path}: damaged after {frame.seconds:.1f} s; using what comes before")
    if not count:
        raise InputError(f"{path}: holds no frame that can be read")


def _cause(path: Path, error: Exception) -> str:
    if not path.is_file() or isinstance(error, PermissionError):
        return str(getattr(error, "strerror", error))
    if path.stat().st_size == 0:
        return "the file is empty"
    return f"not a video, or damaged, or over the limit of {MAX_FRAME_PIXELS:,} pixels a frame"


def _sample(
    container: "av.container.InputContainer", stream: "av.VideoStream", name: str
) -> Iterator[Frame]:
    """Goes by each frame's own time, since the rate may vary."""
    aspect, last = float(stream.sample_aspect_ratio or 1), -math.inf
    threads = stream.codec_context.thread_count = runtime.current().jobs  # Else every core.
    with progress.bar(name, container.duration and container.duration / 1e6) as advance:
        for number, frame in enumerate(container.decode(stream)):
            seconds = number / 25 if frame.time is None else frame.time
            if abs(seconds - last) >= _LEAST_SECONDS_APART and not frame.is_corrupt:
                advance(0 if last == -math.inf else seconds - last)
                last = seconds
                width = round(frame.width * min(max(aspect, 0.25), 4))
                pixels = frame.to_ndarray(
                    width=width, height=frame.height, format="rgb24", threads=threads
                )
                yield Frame(number, seconds, _upright(pixels, frame))


def _upright(pixels: np.ndarray, frame: "av.VideoFrame") -> np.ndarray:
    """Apply the turns and flips of a phone's display matrix, which PyAV leaves to us."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return pixels
    (across, down_by_x, _), (across_by_y, down, _), _ = np.frombuffer(
        bytes(matrix), np.int32
    ).reshape(3, 3)
    if abs(down_by_x) > abs(across):
        pixels, across, down = pixels.swapaxes(0, 1), across_by_y, down_by_x
    return np.ascontiguousarray(pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])
