"""From the nearest triangle at each sample to the colour of each pixel."""

import numpy as np
from numba import njit

from steadface.stimuli.raster import NOTHING
from steadface.stimuli.texture import GRAIN, LINES, SPOTS, STRANDS, TEXELS_PER_UNIT, TILE

# The columns of a vertex's paint.
RED, GREEN, BLUE, GLOSS, HAIR, BROW_OFFSET, BROW_WIDTH = range(7)
BEARD, FRECKLES, WRINKLES, U, V, EYE = range(7, 13)
PAINT_COLUMNS = 13
# The rows of a head's palette.
_HAIR_COLOUR, _BROW_COLOUR, _IRIS_COLOUR, _CURL = range(4)

_KEY, _AMBIENT, _FILL = 0.78, 0.25, 0.1
_WRAP = 0.24, 0.16, 0.12  # Red light travels farthest under the skin, so shadows end warm.
_PUPIL, _IRIS = 0.16, 0.43  # In eyeball radii.
_LEVELS = 16383
_TO_SRGB = np.rint(255 * np.linspace(0, 1, _LEVELS + 1) ** (1 / 2.2)).astype(np.uint8)

_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
Colour = tuple[float, float, float]


@_kernel
def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@_kernel
def _mix(colour: Colour, palette: np.ndarray, row: int, shade: float, share: float) -> Colour:
    return (
        colour[0] + share * (shade * palette[row, 0] - colour[0]),
        colour[1] + share * (shade * palette[row, 1] - colour[1]),
        colour[2] + share * (shade * palette[row, 2] - colour[2]),
    )


@_kernel
def _detail(tile: np.ndarray, u: float, v: float) -> tuple:
    """Strands, grain, spots and lines, interpolated between four texels."""
    x, y = u * TEXELS_PER_UNIT + 4 * TILE, v * TEXELS_PER_UNIT + 4 * TILE
    left, top = int(x) & (TILE - 1), int(y) & (TILE - 1)
    right, bottom = (left + 1) & (TILE - 1), (top + 1) & (TILE - 1)
    across, down = x - int(x), y - int(y)

    def read(channel: int) -> float:
        upper = tile[top, left, channel] * (1 - across) + tile[top, right, channel] * across
        lower = tile[bottom, left, channel] * (1 - across) + tile[bottom, right, channel] * across
        return upper + down * (lower - upper)

    return read(STRANDS), read(GRAIN), read(SPOTS), read(LINES)


@_kernel
def _eye(paint: np.ndarray, palette: np.ndarray) -> Colour:
    radius = np.sqrt(paint[U] ** 2 + paint[V] ** 2)
    corner = _unit(2.5 * (radius - 0.6))
    sclera = (0.68, 0.64 - 0.2 * corner, 0.6 - 0.2 * corner)
    # The cornea gathers light on the lower iris. The rim is darker and the pupil black.
    shade = (1 - 1.2 * paint[V]) * (0.3 + 0.7 * _unit(10 * (_IRIS - radius)))
    shade *= 0.03 + _unit(25 * (radius - _PUPIL))
    return _mix(sclera, palette, _IRIS_COLOUR, shade, _unit(25 * (_IRIS - radius) + 0.5))


@_kernel
def _skin_and_hair(paint: np.ndarray, palette: np.ndarray, tile: np.ndarray) -> tuple:
    """The colour and the gloss."""
    strands, grain, spots, lines = _detail(tile, paint[U], paint[V])
    marks = 0.4 * paint[FRECKLES] * spots + 0.3 * paint[WRINKLES] * lines - 0.022 * grain
    colour = (
        paint[RED] * (1 - 0.8 * marks),
        paint[GREEN] * (1 - 1.1 * marks),
        paint[BLUE] * (1 - 1.2 * marks),
    )
    brow = _unit(45 * (paint[BROW_WIDTH] - abs(paint[BROW_OFFSET])) + 0.45 + 0.1 * grain)
    brow *= _unit(60 * paint[BROW_WIDTH]) * _unit(0.9 + 0.1 * strands)
    beard = _unit(paint[BEARD] * (1 + 0.3 * (1.25 - paint[BEARD]) * grain))
    colour = _mix(colour, palette, _BROW_COLOUR, 1 + 0.2 * grain, max(brow, beard))

    curl = palette[_CURL, 0]
    fibres = (1 - 0.8 * curl) * strands + curl * grain
    hair = _unit(14 * paint[HAIR] + 0.6 + 0.22 * fibres)
    colour = _mix(colour, palette, _HAIR_COLOUR, max(1 + 0.26 * fibres, 0.2), hair)
    skin_gloss = paint[GLOSS] * (1 + 0.15 * grain) * (1 - max(brow, beard))
    hair_gloss = max(0.8 + 0.45 * fibres, 0.0) * (1 - 0.7 * curl)
    return colour, 0.04 * (skin_gloss + hair * (hair_gloss - skin_gloss))


@_kernel
def shade(
    nearest: np.ndarray,
    screen: np.ndarray,
    triangles: np.ndarray,
    normals: np.ndarray,
    ambient: np.ndarray,
    lit: np.ndarray,
    paint: np.ndarray,
    palette: np.ndarray,
    tile: np.ndarray,
    directions: np.ndarray,
    samples: int,
) -> np.ndarray:
    """RGBA pixels, each the mean in linear light of ``samples``×``samples`` of ``nearest``.

    ``directions`` holds, in the head's own frame, the way to the lamp, to the camera, and halfway
    between them. Triangles are so small that interpolation needs no perspective correction.
    """
    size = len(nearest) // samples
    rgba = np.zeros((size, size, 4), np.uint8)
    here = np.empty(PAINT_COLUMNS, np.float32)
    sums = np.zeros((size, 4))
    for row in range(size * samples):
        for column in range(size * samples):
            index = nearest[row, column]
            if index == NOTHING:
                continue
            a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            x, y = np.float32(column), np.float32(row)
            ax, bx, cx = screen[a, 0] - x, screen[b, 0] - x, screen[c, 0] - x
            ay, by, cy = screen[a, 1] - y, screen[b, 1] - y, screen[c, 1] - y
            wa, wb, wc = abs(cx * by - bx * cy), abs(ax * cy - cx * ay), abs(bx * ay - ax * by)
            share = np.float32(1) / (wa + wb + wc + np.float32(1e-20))
            wa, wb, wc = wa * share, wb * share, wc * share
            for i in range(PAINT_COLUMNS):
                here[i] = wa * paint[a, i] + wb * paint[b, i] + wc * paint[c, i]
            nx = wa * normals[a, 0] + wb * normals[b, 0] + wc * normals[c, 0]
            ny = wa * normals[a, 1] + wb * normals[b, 1] + wc * normals[c, 1]
            nz = wa * normals[a, 2] + wb * normals[b, 2] + wc * normals[c, 2]
            norm = np.float32(1) / np.sqrt(nx * nx + ny * ny + nz * nz + np.float32(1e-12))
            to_lamp = norm * (nx * directions[0, 0] + ny * directions[0, 1] + nz * directions[0, 2])
            to_eye = norm * (nx * directions[1, 0] + ny * directions[1, 1] + nz * directions[1, 2])
            mirror = norm * (nx * directions[2, 0] + ny * directions[2, 1] + nz * directions[2, 2])
            sky = wa * ambient[a] + wb * ambient[b] + wc * ambient[c]
            lamp = wa * lit[a] + wb * lit[b] + wc * lit[c]

            if here[EYE] > 0.5:
                colour = _eye(here, palette)
                shine = 0.9 * _unit(150 * (mirror - 0.991))
            else:
                colour, gloss = _skin_and_hair(here, palette, tile)
                shine = gloss * max(mirror, 0.5) ** 24
            surround = sky * (_AMBIENT + _FILL * max(to_eye, 0.0))
            pixel = column // samples
            for i in range(3):
                diffuse = max(to_lamp + _WRAP[i], 0.0) / (1 + _WRAP[i])
                sums[pixel, i] += _unit(
                    colour[i] * (surround + _KEY * lamp * diffuse) + lamp * shine
                )
            sums[pixel, 3] += 1

        if (row + 1) % samples == 0:
            for pixel in range(size):
                covered = sums[pixel, 3]
                if covered:
                    for i in range(3):
                        level = int(sums[pixel, i] / covered * _LEVELS + 0.5)
                        rgba[row // samples, pixel, i] = _TO_SRGB[level]
                        sums[pixel, i] = 0
                    rgba[row // samples, pixel, 3] = int(255 * covered / samples**2 + 0.5)
                    sums[pixel, 3] = 0
    return rgba
