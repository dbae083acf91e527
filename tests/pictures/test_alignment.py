import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.transform import estimate_transform
from support.photos import canvas_of, noise, portrait

from steadface.base import runtime
from steadface.base.errors import InputError
from steadface.samples import geometry
from steadface.samples.align import find_face, parse_pick, warp_to_canvas
from steadface.samples.detector import detect_faces
from steadface.samples.geometry import CANVAS_LANDMARKS
from steadface.samples.images import to_grey, to_rgb
from steadface.samples.samples import open_samples

pytestmark = pytest.mark.usefixtures("detector")


def canvas_error(found, true):
    """How far two sets of landmarks put the face apart, in pixels of the canvas."""
    placed = [
        geometry.apply(geometry.fit_similarity(p, CANVAS_LANDMARKS), true)
        for p in (np.array(found), true)
    ]
    return np.linalg.norm(placed[0] - placed[1], axis=1).mean()


@given(st.integers(0, 1000))
def test_the_fit_agrees_with_scikit_image(seed):
    source, target = np.random.default_rng(seed).uniform(0, 200, (2, 5, 2))
    expected = estimate_transform("similarity", source, target).params[:2]
    assert np.allclose(geometry.fit_similarity(source, target), expected)


@pytest.mark.parametrize("scale", [0.5, 1, 1.5, 4.3])
@pytest.mark.parametrize("width", [1100, 1301])
def test_landmarks_arrive_at_their_places_to_a_tenth_of_a_pixel(scale, width):
    turned = (CANVAS_LANDMARKS @ (1, 1j) - (125 + 125j)) * scale * np.exp(0.4j) + (610.3 + 480.7j)
    rows, columns = np.indices((900, width))
    spots = sum(np.exp(-(abs(columns + 1j * rows - at) ** 2) / (3 * scale) ** 2) for at in turned)
    landmarks = np.column_stack([turned.real, turned.imag])
    canvas = warp_to_canvas(np.rint(spots * 250).astype(np.uint8), landmarks)
    rows, columns = np.indices(canvas.shape)
    for x, y in CANVAS_LANDMARKS:
        weights = canvas * (np.hypot(columns - x, rows - y) < 10)
        centre = [np.average(axis, weights=weights) for axis in (columns, rows)]
        assert centre == pytest.approx([x, y], abs=0.1)


def test_a_large_face_is_reduced_without_aliasing():
    stripes = np.tile(np.array([0, 254], np.uint8), (1600, 800))
    canvas = warp_to_canvas(stripes, CANVAS_LANDMARKS * 6.3)
    assert np.abs(canvas[5:-5, 5:-5] - 127.0).max() < 20


@pytest.mark.parametrize("view", [{}, {"roll": 30}, {"roll": -40}, {"yaw": 30}, {"x": 0.25}])
def test_a_rendered_head_is_found_where_it_was_drawn(view):
    pixels, landmarks = portrait(1, **view)
    aligned = find_face(pixels)
    assert aligned.faces_found == 1 and canvas_of(pixels).shape == (250, 250, 3)
    assert canvas_error(aligned.landmarks, landmarks) < 5


def test_a_face_that_fills_the_frame():
    pixels, landmarks = portrait(1, 384)
    left, top = (landmarks.min(axis=0) - 18).astype(int)
    right, bottom = (landmarks.max(axis=0) + 18).astype(int)
    for zoom in (1, 12):
        size = zoom * (right - left), zoom * (bottom - top)
        tight = np.asarray(Image.fromarray(pixels[top:bottom, left:right]).resize(size))
        assert canvas_error(find_face(tight).landmarks, (landmarks - (left, top)) * zoom) < 7


@pytest.mark.parametrize(("height", "width", "size"), [(900, 1200, 96), (6200, 8100, 384)])
def test_a_small_face_in_the_corner_of_up_to_fifty_megapixels(height, width, size):
    pixels, landmarks = portrait(1, size)
    scene = np.full((height, width), 110, np.uint8)
    scene[-size:, -size:] = to_grey(pixels)
    corner = width - size, height - size
    assert canvas_error(find_face(scene).landmarks, landmarks + corner) < 5


@pytest.mark.parametrize("turns", [0, 1])
def test_a_large_portrait_is_searched_in_a_reduced_copy(monkeypatch, turns):
    pixels, landmarks = portrait(1, 384)
    scene = np.full((2001, 2703, 3), 110, np.uint8)
    scene[500:1652, 901:2053] = pixels.repeat(3, axis=0).repeat(3, axis=1)
    searched = []

    def spy(pixels, searches):
        searched.append(max(pixels.shape))
        return detect_faces(pixels, searches)

    monkeypatch.setattr("steadface.samples.align.detect_faces", spy)
    found = find_face(np.rot90(scene, turns))
    true = geometry.turned(3 * landmarks + (902, 501), 90 * turns, (2703, 2001))
    assert canvas_error(found.landmarks, true) < 5 and max(searched) == 675
    assert np.all((found.box[:2] < true) & (true < found.box[2:]))


def test_a_group():
    scales = (0.9, 0.7, 1.4)
    heads = [portrait(number, scale=scale) for number, scale in enumerate(scales)]
    group = np.hstack([pixels for pixels, _ in heads])
    assert len(detect_faces(group)) == 3
    for pick, index in [("largest", 2), ("central", 1), (1, 0), (3, 2)]:
        aligned = find_face(group, pick)
        assert (aligned.faces_found, aligned.number) == (3, index + 1)
        assert canvas_error(aligned.landmarks, heads[index][1] + (192 * index, 0)) < 5
    with pytest.raises(InputError, match="no face 4: 3 found"):
        find_face(group, 4)


@pytest.mark.parametrize("shape", [(2, 2), (3, 900), (200, 200, 3)])
def test_no_face(shape):
    assert find_face(noise(0, shape)) is None


def test_grey_in_three_channels_aligns_as_grey():
    grey = to_grey(portrait(1)[0])
    assert np.array_equal(to_grey(canvas_of(to_rgb(grey))), canvas_of(grey))


@pytest.mark.parametrize(("fill", "furthest"), [(False, 2), (True, 3)])
def test_photographs_and_their_aligned_output_fed_back_in(shared, fill, furthest):
    """A filled surround hides where a tight portrait ends, which moves the landmarks a little."""
    lfw = [shared / f"data/lfw/Colin_Powell/Colin_Powell_{n:04d}.jpg" for n in range(1, 9)]
    orl = [shared / f"data/orl/s{n}/1.pgm" for n in range(1, 9)]
    errors = []
    for canvas in open_samples(lfw + orl, pick="central", fill=fill).canvases():
        again = find_face(canvas, "central")
        errors.append(canvas_error(np.array(again.landmarks), CANVAS_LANDMARKS))
    assert np.mean(errors) < 1 and max(errors) < furthest


def test_threads_and_earlier_pictures_change_nothing():
    pictures = [portrait(1, size)[0] for size in (96, 384, 192)] * 2
    alone = [canvas_of(pixels) for pixels in pictures[::-1]][::-1]
    with runtime.settings(jobs=3):
        together = list(runtime.parallel_map(canvas_of, pictures))
    assert np.array_equal(alone, together)


def test_picks_as_typed():
    assert [parse_pick(typed) for typed in (" Largest", "2", 3)] == ["largest", 2, 3]
    for typed in ("left", "0", -1, 1.5):
        with pytest.raises(InputError, match="largest, central or a number"):
            parse_pick(typed)


@pytest.mark.parametrize("content", [None, b"", b"not a network"])
def test_a_bad_detector_file_is_named(tmp_path, monkeypatch, capfd, content):
    if content is not None:
        (tmp_path / "bad.onnx").write_bytes(content)
    monkeypatch.setenv("STEADFACE_DETECTOR", str(tmp_path / "bad.onnx"))
    with pytest.raises(InputError, match=r"bad\.onnx"):
        detect_faces(noise(0))
    assert capfd.readouterr().err == ""
