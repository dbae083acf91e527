"""A head and a view become a picture with its alpha and true landmarks."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from steadface.stimuli.heads import Head
from steadface.stimuli.raster import rasterise, transform
from steadface.stimuli.shading import shade
from steadface.stimuli.shadows import lamp_visibility
from steadface.stimuli.texture import detail_tile
from steadface.stimuli.view import PIVOT, View, rotation

_CAMERA_DISTANCE = 14.0
_FRAME_WIDTH = 4.8


@dataclass(frozen=True)
class Rendering:
    rgba: np.ndarray  # uint8, and not premultiplied.
    landmarks: np.ndarray  # x and y of each of LANDMARKS; the first pixel's centre is (0, 0).

    @property
    def alpha(self) -> np.ndarray:
        """The share of each pixel that the head covers, as float32 in 0..1."""
        return self.rgba[..., 3] / np.float32(255)

    def over(self, background: np.ndarray | None = None, grey: bool = False) -> np.ndarray:
        """uint8 pixels of the head on a grey or RGB ``background`` of its size, or on black."""
        head = Image.fromarray(self.rgba)
        behind = Image.new("RGB", head.size) if background is None else Image.fromarray(background)
        picture = behind.convert("RGB")
        picture.paste(head, mask=head)
        return np.array(picture.convert("L") if grey else picture)


def render_head(head: Head, view: View, size: int) -> Rendering:
    """Draw ``head`` on a transparent square of ``size`` pixels. Threads may call it at once."""
    samples = 2 if size >= 100 else 4  # Along each side of a pixel.
    points, normals, ambient = head.surface(view.expression, view.expression_strength)
    pose = rotation(view.yaw, view.pitch, view.roll)
    screen = transform(points, _projection(pose, view, size * samples))
    _, nearest = rasterise(screen, head.triangles, size * samples)

    # Lighting is worked out in the head's frame, so that its normals need no turning.
    lamp_frame = rotation(view.light_azimuth, view.light_elevation).T @ pose
    lit = lamp_visibility(points, normals, head.occluders, lamp_frame)
    lamp, camera = lamp_frame[2], pose[2]
    # The cornea bulges, so its glint lies nearer to the pupil than a sphere's would.
    ways = np.array([lamp, camera, lamp + camera, lamp + 3 * camera])
    ways /= np.linalg.norm(ways, axis=1, keepdims=True) + 1e-9
    directions = tuple(map(tuple, ways.tolist()))
    mesh = (screen, head.paint, normals, ambient, lit)
    rgba = shade(nearest, samples, head.triangles, mesh, head.palette, detail_tile(), directions)
    return Rendering(rgba, (screen[head.landmark_vertices, :2] + 0.5) / samples - 0.5)


def _projection(pose: np.ndarray, view: View, size: int) -> np.ndarray:
    """From the head's frame to samples and nearness. Shift and scale act in the image plane."""
    to_camera = np.eye(4)
    to_camera[:3, :3] = pose
    to_camera[:3, 3] = -pose @ PIVOT - [0, 0, _CAMERA_DISTANCE]
    focal = size * view.scale * _CAMERA_DISTANCE / _FRAME_WIDTH
    x, y = size * (0.5 + view.x) - 0.5, size * (0.5 + view.y) - 0.5
    lens = np.array([[focal, 0, -x, 0], [0, -focal, -y, 0], [0, 0, 0, 1], [0, 0, -1, 0]])
    return (lens @ to_camera).astype(np.float32)
