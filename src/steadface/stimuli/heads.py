"""A head, ready to draw: one identity's skin, eyes and hair as a single painted mesh."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steadface.base.errors import InputError, check_choice
from steadface.stimuli import hair, paint
from steadface.stimuli.geometry import fit_sphere, grid_triangles, vertex_normals
from steadface.stimuli.identity import Identity, shape_cage
from steadface.stimuli.looks import Looks, draw_looks, equalise
from steadface.stimuli.mesh import Part, base_mesh
from steadface.stimuli.shadows import ambient_visibility

ALBEDOS = ("own", "equal", "shared")
_ACTIONS: dict[str, dict[str, float]] = {
    "neutral": {},
    "smile": {"mouthSmile": 0.8, "cheekSquint": 0.5, "eyeSquint": 0.25},
    "laugh": {
        "mouthSmile": 0.9,
        "jawOpen": 0.2,
        "mouthUpperUp": 0.45,
        "mouthLowerDown": 0.3,
        "cheekSquint": 0.6,
        "eyeSquint": 0.5,
    },
    "surprise": {"jawOpen": 0.5, "eyeWide": 0.8, "browInnerUp": 0.8, "browOuterUp": 0.9},
    "anger": {"browDown": 1.0, "eyeSquint": 0.6, "noseSneer": 0.4, "mouthFrown": 0.4},
    "sadness": {"browInnerUp": 1.0, "mouthFrown": 0.9, "eyeBlink": 0.2},
    "disgust": {"noseSneer": 0.9, "mouthUpperUp": 0.6, "browDown": 0.6, "eyeSquint": 0.5},
    "fear": {"eyeWide": 1.0, "browInnerUp": 1.0, "mouthStretch": 0.7, "jawOpen": 0.2},
    "pucker": {"mouthPucker": 0.9},
    "blink": {"eyeBlink": 1.0},
}
EXPRESSIONS = tuple(_ACTIONS)

_EYE_RINGS, _EYE_SEGMENTS = 10, 20


class Surface(NamedTuple):
    """What an expression changes, for each vertex."""

    points: np.ndarray
    normals: np.ndarray
    ambient: np.ndarray


@dataclass(frozen=True)
class _Piece:
    points: np.ndarray
    paint: np.ndarray
    triangles: np.ndarray
    occluders: np.ndarray


class Head:
    """Build one with :func:`make_head`. It takes about 3 MB, and threads may share it."""

    def __init__(self, identity: Identity, looks: Looks) -> None:
        mesh, style, rng = base_mesh(), looks.hairstyle, identity.stream("locks")
        cage = shape_cage(identity)
        skin = mesh.refine @ cage
        skin[mesh.regions.teeth, 1] -= 0.03  # Or the upper teeth hide even in a laugh.
        depth = hair.scalp_depth(mesh.regions, style)
        if style:
            lift = hair.scalp_lift(mesh.regions, style, depth, rng)
            skin += vertex_normals(skin, mesh.triangles) * lift[:, None]
        skin_paint = paint.paint_skin(mesh.regions, looks, depth)
        eyes = [_eyeball(cage[mesh.parts == part]) for part in (Part.RIGHT_EYE, Part.LEFT_EYE)]
        pieces = [_Piece(skin, skin_paint, mesh.triangles, mesh.coarse_triangles), *eyes]
        if style and style.length:
            pieces += _both_sides(*hair.hanging_hair(skin, style, rng), looks)

        starts = np.cumsum([0, *(len(piece.points) for piece in pieces[:-1])]).tolist()
        placed = list(zip(pieces, starts, strict=True))
        self.skin_tone = looks.tone  # As painted: 0 is the lightest and 1 the darkest.
        self.palette = paint.palette(looks)
        self.paint = np.concatenate([piece.paint for piece in pieces])
        self.triangles = np.concatenate([piece.triangles + start for piece, start in placed])
        self.occluders = np.concatenate([piece.occluders + start for piece, start in placed])
        self.landmark_vertices = np.array([*starts[1:3], *mesh.nose_and_mouth])
        self._points = np.concatenate([piece.points for piece in pieces], dtype=np.float32)
        self._surfaces: dict[str, Surface] = {}

    def surface(self, expression: str = "neutral", strength: float = 1.0) -> Surface:
        check_choice("expression", expression, EXPRESSIONS)
        if expression not in self._surfaces:
            self._surfaces[expression] = self._bake(expression)
        full = self._surfaces[expression]
        if strength == 1 or expression == "neutral":
            return full
        pairs = zip(self.surface(), full, strict=True)
        return Surface(*(rest + np.float32(strength) * (peak - rest) for rest, peak in pairs))

    def _bake(self, expression: str) -> Surface:
        mesh, points = base_mesh(), self._points.copy()
        for action, weight in _ACTIONS[expression].items():
            points[: mesh.refine.shape[0]] += mesh.refine @ mesh.actions[action] * (weight / 1000)
        normals = vertex_normals(points, self.triangles)
        ambient = ambient_visibility(points, normals, self.occluders)
        teeth = np.flatnonzero(mesh.regions.teeth)
        ambient[teeth] = np.sqrt(ambient[teeth]) * 3  # Stands in for light bounced off the lips.
        return Surface(points, normals, ambient)


def make_head(identity: int, albedo: str = "equal", seed: int = 0) -> Head:
    """Head number ``identity`` of the endless population that ``seed`` names.

    Its shape is the same under each ``albedo``. With ``own`` it has its own skin colour and
    hairstyle. With ``equal`` it has one skin colour and short hair, but its own hair colour,
    hairline, brows, irises and marks. With ``shared`` every head is bald and painted alike.
    """
    check_choice("albedo", albedo, ALBEDOS)
    if min(identity, seed) < 0:
        raise InputError(f"identity and seed must be 0 or more, not {identity} and {seed}")
    person = Identity(identity, seed)
    looks = Looks() if albedo == "shared" else draw_looks(person)
    return Head(person, equalise(looks) if albedo == "equal" else looks)


def _eyeball(marker: np.ndarray) -> _Piece:
    """The front of a sphere in place of the coarse ``marker``. Vertex 0 is the pupil's centre."""
    centre, radius = fit_sphere(marker)
    polar = np.linspace(1e-3, np.pi / 2, _EYE_RINGS)[:, None]
    around = np.linspace(0, 2 * np.pi, _EYE_SEGMENTS, endpoint=False)
    x, y = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
    directions = np.stack(np.broadcast_arrays(x, y, np.cos(polar)), axis=2).reshape(-1, 3)
    triangles = grid_triangles(_EYE_RINGS, _EYE_SEGMENTS)
    return _Piece(
        centre + radius * directions, paint.paint_eyeball(directions), triangles, triangles
    )


def _both_sides(
    points: np.ndarray, triangles: np.ndarray, uv: np.ndarray, looks: Looks
) -> list[_Piece]:
    colours = paint.paint_hanging_hair(uv, looks)
    lining = triangles[:, ::-1]
    return [_Piece(points, colours, side, side) for side in (triangles, lining)]
