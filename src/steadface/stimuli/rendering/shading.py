"""From the nearest triangle at each sample to the colour of each pixel.

Samples go through in batches, as the columns of a small table. Filling it takes scattered reads,
but colouring it takes neither those nor branches, so that step compiles to vector instructions.
"""

import numpy as np

from steadface.base.compiled import njit
from steadface.stimuli.rendering.raster import NOTHING
from steadface.stimuli.rendering.texture import TEXELS_PER_UNIT, TILE

# The columns of a vertex's paint, and the first rows of the table.
RED, GREEN, BLUE, GLOSS, HAIR, BROW_OFFSET, BROW_WIDTH = range(7)
BEARD, FRECKLES, WRINKLES, U, V, EYE, BROW_DENSITY = range(7, 14)
PAINT_COLUMNS = 14
# The table's other rows: lighting, the detail tile's channels, and the resulting colour.
_NX, _NY, _NZ, _SKY, _LAMP, _STRANDS, _GRAIN, _SPOTS, _LINES, _RESULT = range(14, 24)
_ROWS = _RESULT + 3
_BATCH = 128

_WRAP = 1.0, 0.67, 0.5  # Red light travels farthest under the skin, so shadows end warm.
_PUPIL, _IRIS = 0.16, 0.43  # In eyeball radii.
_LEVELS = 16383
_TO_SRGB = np.rint(255 * np.linspace(0, 1, _LEVELS + 1) ** (1 / 2.2)).astype(np.uint8)

Triple = tuple[float, float, float]
Palette = tuple[Triple, Triple, Triple, float]  # Colours of hair, brows and irises; the curl.
Light = tuple[float, float, float, float]  # The fields of a ``view.Lamp``.

_inlined = njit(fastmath=True, error_model="numpy", forceinline=True)


@_inlined
def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@_inlined
def _mix(under: Triple, over: Triple, shade: float, share: float) -> Triple:
    return (
        under[0] + share * (shade * over[0] - under[0]),
        under[1] + share * (shade * over[1] - under[1]),
        under[2] + share * (shade * over[2] - under[2]),
    )


@_inlined
def _eye(u: float, v: float, iris: Triple) -> Triple:
    radius = np.sqrt(u * u + v * v)
    corner = _unit(2.5 * (radius - 0.6))
    sclera = (0.52 - 0.2 * corner, 0.45 - 0.26 * corner, 0.4 - 0.24 * corner)
    # The cornea gathers light on the lower iris. The rim is darker and the pupil black.
    shade = (1 - 1.2 * v) * (0.3 + 0.7 * _unit(10 * (_IRIS - radius)))
    shade *= 0.03 + _unit(25 * (radius - _PUPIL))
    return _mix(sclera, iris, shade, _unit(25 * (_IRIS - radius) + 0.5))


@_inlined
def _skin_and_hair(table: np.ndarray, i: int, palette: Palette) -> tuple[Triple, float]:
    """The colour and the gloss."""
    hair_colour, brow_colour, _, curl = palette
    grain, width, growth = table[_GRAIN, i], table[BROW_WIDTH, i], table[BEARD, i]
    marks = 0.4 * table[FRECKLES, i] * table[_SPOTS, i] - 0.022 * grain
    marks += 0.3 * table[WRINKLES, i] * table[_LINES, i]
    colour = (
        table[RED, i] * (1 - 0.8 * marks),
        table[GREEN, i] * (1 - 1.1 * marks),
        table[BLUE, i] * (1 - 1.2 * marks),
    )
    density = table[BROW_DENSITY, i]
    brow = _unit(32 * (width - abs(table[BROW_OFFSET, i])) + 0.55 + 0.08 * grain)
    brow *= _unit(50 * width) * (density + 0.25 * (1.01 - density) * grain)
    bristles = max(brow, _unit(growth * (1 + 0.3 * (1.05 - growth) * grain)))
    colour = _mix(colour, brow_colour, 1 + 0.25 * grain, bristles)

    fibres = (1 - 0.8 * curl) * table[_STRANDS, i] + curl * grain
    hair = _unit(14 * table[HAIR, i] + 0.6 + 0.09 * fibres + 0.05 * grain)
    colour = _mix(colour, hair_colour, max(1 + 0.36 * fibres, 0.2), hair)
    skin_gloss = table[GLOSS, i] * (1 + 0.15 * grain) * (1 - bristles)
    hair_gloss = max(0.55 + 0.5 * fibres, 0.0) * (1 - 0.7 * curl)
    return colour, 0.04 * (skin_gloss + hair * (hair_gloss - skin_gloss))


@_inlined
def _cosine(table: np.ndarray, i: int, way: Triple) -> float:
    x, y, z = table[_NX, i], table[_NY, i], table[_NZ, i]
    return (x * way[0] + y * way[1] + z * way[2]) / np.sqrt(x * x + y * y + z * z + 1e-12)


@_inlined
def _colour(
    table: np.ndarray, palette: Palette, directions: tuple[Triple, ...], light: Light
) -> None:
    """The light that leaves for the camera. Writing it over the paint would stop vectorising."""
    to_lamp, to_camera, skin_mirror, eye_mirror = directions
    key, ambient, fill, wrap = light
    for i in range(_BATCH):
        lamp, is_eye = table[_LAMP, i], table[EYE, i]
        skin, gloss = _skin_and_hair(table, i, palette)
        colour = _mix(skin, _eye(table[U, i], table[V, i], palette[2]), 1.0, is_eye)
        shine = lamp * gloss * max(_cosine(table, i, skin_mirror), 0.0) ** 24
        glint = _unit(250 * (_cosine(table, i, eye_mirror) - 0.9955))
        shine += is_eye * glint * (ambient + 0.6 * lamp)
        surround = table[_SKY, i] * (ambient + fill * max(_cosine(table, i, to_camera), 0.0))
        facing = _cosine(table, i, to_lamp)
        for channel in range(3):
            creep = wrap * _WRAP[channel]
            diffuse = key * lamp * max(facing + creep, 0.0) / (1 + creep)
            table[_RESULT + channel, i] = _unit(colour[channel] * (surround + diffuse) + shine)


@_inlined
def _interpolate(table: np.ndarray, i: int, corners: tuple, x: int, y: int, mesh: tuple) -> None:
    """Fill a column from its triangle, which is too small to need perspective correction."""
    screen, paint, normals, ambient, lit = mesh
    a, b, c = corners
    column, row = np.float32(x), np.float32(y)
    ax, bx, cx = screen[a, 0] - column, screen[b, 0] - column, screen[c, 0] - column
    ay, by, cy = screen[a, 1] - row, screen[b, 1] - row, screen[c, 1] - row
    wa, wb, wc = abs(cx * by - bx * cy), abs(ax * cy - cx * ay), abs(bx * ay - ax * by)
    share = np.float32(1) / (wa + wb + wc + np.float32(1e-20))
    wa, wb, wc = wa * share, wb * share, wc * share
    for k in range(PAINT_COLUMNS):
        table[k, i] = wa * paint[a, k] + wb * paint[b, k] + wc * paint[c, k]
    for k in range(3):
        table[_NX + k, i] = wa * normals[a, k] + wb * normals[b, k] + wc * normals[c, k]
    table[_SKY, i] = wa * ambient[a] + wb * ambient[b] + wc * ambient[c]
    table[_LAMP, i] = wa * lit[a] + wb * lit[b] + wc * lit[c]


@_inlined
def _add_detail(table: np.ndarray, i: int, tile: np.ndarray) -> None:
    x, y = table[U, i] * TEXELS_PER_UNIT + 4 * TILE, table[V, i] * TEXELS_PER_UNIT + 4 * TILE
    left, top = int(x) & (TILE - 1), int(y) & (TILE - 1)
    right, bottom = (left + 1) & (TILE - 1), (top + 1) & (TILE - 1)
    across, down = np.float32(x - int(x)), np.float32(y - int(y))
    for k in range(4):
        upper = tile[top, left, k] + across * (tile[top, right, k] - tile[top, left, k])
        lower = tile[bottom, left, k] + across * (tile[bottom, right, k] - tile[bottom, left, k])
        table[_STRANDS + k, i] = upper + down * (lower - upper)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def shade(
    nearest: np.ndarray,
    samples: int,
    triangles: np.ndarray,
    mesh: tuple[np.ndarray, ...],
    palette: Palette,
    tile: np.ndarray,
    directions: tuple[Triple, ...],
    light: Light,
) -> np.ndarray:
    """RGBA pixels, each the mean in linear light of ``samples``×``samples`` of ``nearest``.

    ``mesh`` holds each vertex's place on the screen, paint, normal, and shares of the sky and of
    the lamp. ``directions`` holds, in the head's own frame, the ways to the lamp and to the camera,
    and the normals at which skin and eyeballs mirror the one into the other.
    """
    size = len(nearest) // samples
    rgba = np.zeros((size, size, 4), np.uint8)
    table = np.zeros((_ROWS, _BATCH), np.float32)
    covered = np.empty((size * samples**2, 3), np.uint32)  # The x, y and pixel of each sample.
    corners = np.empty((len(covered), 3), np.uint32)
    sums = np.zeros((size, 4), np.float32)
    for row in range(size):
        count = 0
        for y in range(row * samples, (row + 1) * samples):
            for x in range(np.uint64(len(nearest))):
                if nearest[y, x] != NOTHING:
                    covered[count, 0], covered[count, 1], covered[count, 2] = x, y, x // samples
                    count += 1
        for i in range(count):  # In a loop of their own, these scattered reads overlap.
            index = nearest[covered[i, 1], covered[i, 0]]
            for k in range(3):
                corners[i, k] = triangles[index, k]
        for start in range(0, count, _BATCH):
            for i in range(min(_BATCH, count - start)):
                x, y = covered[start + i, 0], covered[start + i, 1]
                a, b, c = corners[start + i, 0], corners[start + i, 1], corners[start + i, 2]
                _interpolate(table, i, (a, b, c), x, y, mesh)
            for i in range(min(_BATCH, count - start)):
                _add_detail(table, i, tile)
            _colour(table, palette, directions, light)
            for i in range(min(_BATCH, count - start)):
                pixel = covered[start + i, 2]
                for channel in range(3):
                    sums[pixel, channel] += table[_RESULT + channel, i]
                sums[pixel, 3] += 1
        for pixel in range(size):
            if sums[pixel, 3]:
                for channel in range(3):
                    mean = sums[pixel, channel] / sums[pixel, 3]
                    rgba[row, pixel, channel] = _TO_SRGB[int(mean * _LEVELS + 0.5)]
                    sums[pixel, channel] = 0
                rgba[row, pixel, 3] = int(255 * sums[pixel, 3] / samples**2 + 0.5)
                sums[pixel, 3] = 0
    return rgba
