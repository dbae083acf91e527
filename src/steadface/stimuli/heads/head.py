"""A head, ready to draw: one identity's skin, eyes and hair as a single painted mesh."""

from collections.abc import Iterable
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from steadface.base.errors import InputError, check_choice, check_range
from steadface.base.storage import PathLike
from steadface.stimuli.heads import eyelids, hair, paint, wear
from steadface.stimuli.heads.appearance import Appearance
from steadface.stimuli.heads.identity import Identity
from steadface.stimuli.heads.mesh import base_mesh
from steadface.stimuli.heads.paint import Submesh, joined
from steadface.stimuli.heads.traits import Traits, appearance_of, average_traits, mix, traits_of
from steadface.stimuli.objects.generated import generate
from steadface.stimuli.objects.mesh_files import read_mesh
from steadface.stimuli.rendering.geometry import grid_triangles, vertex_normals
from steadface.stimuli.rendering.renderer import Fragments, PosedMesh
from steadface.stimuli.rendering.shading import shade
from steadface.stimuli.rendering.shadows import ambient_visibility, lamp_visibility
from steadface.stimuli.rendering.solid import Solid
from steadface.stimuli.rendering.view import View, direction, rotation

HEADS_VERSION = 3  # Raise it whenever a change would change a head's picture.
AMOUNTS = -3, 3  # Of a morph.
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

# Or the upper teeth hide even in a laugh, and the gums break through a thin face.
_TEETH_SHIFT, _TEETH_SHRINK = np.array([0, -0.03, -0.01]), np.array([0.14, 0.2, 0])
_AMBIENT_ON_WEAR = 0.9  # Little stands between it and the sky.
_EYE_RINGS, _EYE_SEGMENTS = 10, 20


def _hemisphere() -> np.ndarray:
    polar = np.linspace(1e-3, np.pi / 2, _EYE_RINGS)[:, None]
    around = np.linspace(0, 2 * np.pi, _EYE_SEGMENTS, endpoint=False)
    x, y = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
    return np.stack(np.broadcast_arrays(x, y, np.cos(polar)), axis=2).reshape(-1, 3)


_EYE = _hemisphere()  # The front of an eyeball. Vertex 0 is the pupil's centre.


class Surface(NamedTuple):
    """What an expression changes, for each vertex."""

    points: np.ndarray  # The lids are draped over the eyeballs later, once the gaze has moved them.
    normals: np.ndarray
    ambient: np.ndarray


class Head(Solid):
    """A synthetic 3D head: one point in a face space, which can be morphed and rendered.

    It takes about 3 MB, never changes, and threads may share it.

    Parameters
    ----------
    identity, seed
        The head's number, from 0, in the endless population that ``seed`` names.
    albedo
        With ``"own"`` it has its own skin colour and hairstyle. With ``"equal"`` it has one skin
        colour and short hair, but its own hair colour, hairline, brows, irises and marks. With
        ``"shared"`` every head is bald and painted alike. The shape is the same under each.
    sex
        ``"female"``, ``"male"``, or a number from 0 (female) to 1. By default, odd heads are men.
    age
        From 25 to 90 years. By default its own.

    Attributes
    ----------
    skin_tone
        As painted, from 0 (lightest) to 1.

    Examples
    --------
    >>> from steadface import Head
    >>> ann, bob = Head(2), Head(3)
    >>> ann.morph(bob, 0.4).render(yaw=30, size=256).pixels.shape
    (256, 256, 3)
    """

    def __init__(
        self,
        identity: int,
        albedo: str = "equal",
        seed: int = 0,
        *,
        sex: str | float | None = None,
        age: float | None = None,
    ) -> None:
        person = Identity(identity, seed, sex, age)
        self._assemble(traits_of(person, appearance_of(person, albedo)))

    @classmethod
    def average(
        cls,
        heads: Iterable["Head"] | None = None,
        *,
        albedo: str = "equal",
        sex: str | float | None = None,
        age: float | None = None,
    ) -> "Head":
        """Make the average face, which is the norm of the face space.

        Parameters
        ----------
        heads
            Those to average. By default 1,000 of the population, with short hair.
        albedo, sex, age
            Those of that population, as for :class:`Head`.

        Returns
        -------
        Head
            A head with their mean shape and colouring.

        Examples
        --------
        >>> from steadface import Head
        >>> pair = [Head(0, "own"), Head(1, "own")]
        >>> darkest = max(head.skin_tone for head in pair)
        >>> Head.average(pair).skin_tone < darkest
        True
        """
        if heads is None:
            return cls._from_traits(average_traits(albedo, sex, age))
        mean = None
        for count, head in enumerate(heads, 1):
            mean = mix(mean, _traits(head), 1 / count) if mean else _traits(head)
        if mean is None:
            raise InputError("an average needs at least one head")
        return cls._from_traits(mean)

    def morph(self, other: "Head", amount: float) -> "Head":
        """Move along the line in face space from this head to another.

        Parameters
        ----------
        other
            The head at the line's other end.
        amount
            From -3 to 3, where 0 is this head and 1 the other. Starting from the average, above 1
            is a caricature and -1 is the anti-face.

        Returns
        -------
        Head
            A new head.

        Examples
        --------
        >>> from steadface import Head
        >>> ann, bob = Head(2, "own"), Head(3, "own")
        >>> continuum = [ann.morph(bob, step / 4) for step in range(5)]
        >>> continuum[-1].skin_tone == bob.skin_tone
        True
        """
        check_range("the amount of a morph", amount, *AMOUNTS)
        return self._from_traits(mix(self._traits, _traits(other), amount))

    @staticmethod
    def from_mesh(path: PathLike) -> Solid:
        r"""Read a 3D object of your own, to render it as a head is rendered.

        Parameters
        ----------
        path
            An OBJ, PLY, glTF or STL file, in which up is +y and the front is +z.

        Returns
        -------
        Solid
            An object with the method :meth:`render`, centred and scaled to a head's size.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from steadface import Head
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "triangle.obj")
        ...     _ = path.write_text("v 0 0 0\nv 2 0 0\nv 1 2 0\nf 1 2 3\n")
        ...     triangle = Head.from_mesh(path)
        >>> bool(triangle.render(size=64).mask[32, 32])
        True
        """
        return read_mesh(path)

    @staticmethod
    def from_class(name: str, identity: int, seed: int = 0) -> Solid:
        """Generate a member of a control class of objects.

        Parameters
        ----------
        name
            ``"chairs"`` or ``"paperclips"``.
        identity, seed
            The member's number, from 0, in the endless class that ``seed`` names.

        Returns
        -------
        Solid
            An object with the method :meth:`render`.

        Examples
        --------
        >>> from steadface import Head
        >>> Head.from_class("chairs", 3).render(yaw=40, size=64, grey=True).pixels.shape
        (64, 64)
        """
        return generate(name, identity, seed)

    @classmethod
    def _from_appearance(cls, identity: Identity, appearance: Appearance) -> "Head":
        return cls._from_traits(traits_of(identity, appearance))

    @classmethod
    def _from_traits(cls, traits: Traits) -> "Head":
        head = cls.__new__(cls)
        head._assemble(traits)
        return head

    def _assemble(self, traits: Traits) -> None:
        mesh = base_mesh()
        skin = mesh.refine @ traits.cage
        teeth = skin[mesh.regions.teeth]
        skin[mesh.regions.teeth] += _TEETH_SHIFT + _TEETH_SHRINK * (teeth.mean(axis=0) - teeth)
        skin += vertex_normals(skin, mesh.triangles) * traits.lift[:, None]
        self._eyes = eyelids.fit_eyeballs(traits.cage)
        submeshes = [Submesh(skin, traits.paint, mesh.triangles, mesh.coarse_triangles)]
        submeshes += [_eyeball(*eye, traits.iris_size) for eye in self._eyes]
        submeshes += _long_hair(skin, traits) if traits.long_hair else []

        self._traits = traits
        self.skin_tone: float = traits.tone
        self.palette = (*map(tuple, traits.colours.tolist()), float(traits.curl))
        self._points, self.paint, self.triangles, self.occluders = joined(submeshes)
        self.landmark_vertices = np.array([len(skin), len(skin) + len(_EYE), *mesh.nose_and_mouth])
        self._surfaces: dict[str, Surface] = {}

    def _posed(self, view: View) -> PosedMesh:
        points, normals, ambient = self._surface(view.expression, view.expression_strength)
        landmarks = points[self.landmark_vertices]
        if view.gaze_yaw or view.gaze_pitch:
            gaze = direction(view.gaze_yaw, view.gaze_pitch)
            landmarks[:2] = [centre + radius * gaze for centre, radius in self._eyes]
        if view.gaze_pitch and view.expression != "blink":  # The lids follow the eyes.
            action, degrees = ("eyeWide", 18) if view.gaze_pitch > 0 else ("eyeBlink", -75)
            points = self._moved(points, {action: view.gaze_pitch / degrees})
        points = eyelids.draped_over(points, self._eyes)
        whole = Submesh(points, self._gazing(view), self.triangles, self.occluders)
        if view.wear != "nothing":
            pupils = self._points[self.landmark_vertices[:2]]
            skin = points[: self.landmark_vertices[0]]
            worn = joined(wear.fit(view.wear, int(view.wear_style), skin, pupils))
            normals = np.concatenate([normals, vertex_normals(worn.points, worn.triangles)])
            ambient = np.pad(ambient, (0, len(worn.points)), constant_values=_AMBIENT_ON_WEAR)
            whole = joined([whole, worn])
        shading = partial(self._shade, whole, normals, ambient)
        return PosedMesh(whole.points, whole.triangles, landmarks, shading)

    def _shade(
        self, whole: Submesh, normals: np.ndarray, ambient: np.ndarray, fragments: Fragments
    ) -> np.ndarray:
        lit = lamp_visibility(whole.points, normals, whole.occluders, fragments.lamp_frame)
        lamp, camera = fragments.lamp_frame[2], fragments.camera
        # The cornea bulges, so its glint lies nearer to the pupil than a sphere's would.
        ways = np.array([lamp, camera, lamp + camera, lamp + 3 * camera])
        ways /= np.linalg.norm(ways, axis=1, keepdims=True) + 1e-9
        directions = tuple(map(tuple, ways.tolist()))
        mesh = (fragments.screen, whole.paint, normals, ambient, lit)
        appearance = self.palette, self._traits.tile
        return shade(
            fragments.nearest,
            fragments.samples,
            whole.triangles,
            mesh,
            *appearance,
            directions,
            tuple(fragments.lamp),
        )

    def _gazing(self, view: View) -> np.ndarray:
        """The paint, with the irises moved over the eyeballs."""
        if not (view.gaze_yaw or view.gaze_pitch):
            return self.paint
        painted = self.paint.copy()
        eyeball = paint.paint_eyeball(
            _EYE @ rotation(view.gaze_yaw, view.gaze_pitch), self._traits.iris_size
        )
        for start in self.landmark_vertices[:2]:
            painted[start : start + len(eyeball)] = eyeball
        return painted

    def _surface(self, expression: str = "neutral", strength: float = 1.0) -> Surface:
        check_choice("expression", expression, EXPRESSIONS)
        if expression not in self._surfaces:
            self._surfaces[expression] = self._bake(expression)
        full = self._surfaces[expression]
        if strength == 1 or expression == "neutral":
            return full
        pairs = zip(self._surface(), full, strict=True)
        return Surface(*(rest + np.float32(strength) * (peak - rest) for rest, peak in pairs))

    def _bake(self, expression: str) -> Surface:
        points = self._moved(self._points, _ACTIONS[expression])
        draped = eyelids.draped_over(points, self._eyes)
        normals = vertex_normals(draped, self.triangles)
        ambient = ambient_visibility(draped, normals, self.occluders)
        teeth = np.flatnonzero(base_mesh().regions.teeth)
        ambient[teeth] = np.sqrt(ambient[teeth]) * 3  # Stands in for light bounced off the lips.
        return Surface(points, normals, ambient)

    def _moved(self, points: np.ndarray, actions: dict[str, float]) -> np.ndarray:
        """A copy of ``points``, with the skin moved by each facial action at its weight."""
        mesh, points = base_mesh(), points.copy()
        skin = points[: mesh.refine.shape[0]]
        for action, weight in actions.items():
            if action == "eyeBlink":
                skin += eyelids.blink_shift(self._points) * weight
            else:
                skin += mesh.refine @ mesh.actions[action] * (weight / 1000)
        return points


def _traits(head: Head) -> Traits:
    if not isinstance(head, Head):
        raise InputError(f"only heads can be mixed, not {type(head).__name__}")
    return head._traits


def _eyeball(centre: np.ndarray, radius: float, iris_size: float) -> Submesh:
    triangles = grid_triangles(_EYE_RINGS, _EYE_SEGMENTS)
    return Submesh(
        centre + radius * _EYE, paint.paint_eyeball(_EYE, iris_size), triangles, triangles
    )


def _long_hair(skin: np.ndarray, traits: Traits) -> list[Submesh]:
    """Both sides of the sheet. That of a morph is the mean of its parents'."""
    shares = [sheet.share for sheet in traits.long_hair]
    sheets = [
        hair.hanging_hair(skin, sheet.style, deepcopy(sheet.rng), sum(shares))
        for sheet in traits.long_hair
    ]
    points, places = (np.average(part, 0, shares) for part in zip(*sheets, strict=True))
    shaded_skin = 0.55 * np.median(traits.paint[::50, :3], axis=0)
    colours = paint.paint_hanging_hair(places, traits.offset, shaded_skin)
    sides = hair.SHEET_TRIANGLES, hair.SHEET_TRIANGLES[:, ::-1]
    return [Submesh(points, colours, side, side) for side in sides]
