import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from steadface.base.errors import InputError
from steadface.samples.images import is_picture, read_image, to_grey, to_rgb

COLOURS = np.array(
    [
        [(250, 20, 20), (20, 250, 20), (20, 20, 250)],
        [(240, 240, 30), (10, 10, 10), (130, 140, 150)],
    ],
    np.uint8,
)
PICTURE = COLOURS.repeat(32, axis=0).repeat(32, axis=1)
GREY = np.arange(256, dtype=np.uint8).reshape(8, 32)
# How a camera that writes each EXIF orientation stores an upright picture.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def assert_shows_picture(pixels, tolerance):
    assert pixels.shape == PICTURE.shape
    assert np.abs(pixels[16::32, 16::32].astype(int) - COLOURS).max() <= tolerance


def png(width, height, depth, colour_type, rows=b"", extra=()):
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)),
        *extra,
        (b"IDAT", zlib.compress(rows)),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks
    )


def png_rows(array):
    return b"".join(b"\0" + row.astype(">u2").tobytes() for row in array)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "webp", "tiff", "heic", "png"])
def test_every_orientation_comes_out_upright(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"turned.{suffix}", Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(np.ascontiguousarray(STORED[orientation](PICTURE)))
    if suffix == "heic":
        pillow_heif.from_pillow(stored).save(path, exif=exif.tobytes(), quality=90)
    else:
        stored.save(path, exif=exif)
    assert_shows_picture(read_image(path), 8)
    with Image.open(path) as picture:
        assert np.array_equal(read_image(picture), read_image(path))
        assert np.array_equal(read_image(picture), read_image(path)), "it turned the user's image"


@pytest.mark.parametrize("orientation", STORED)
def test_so_does_an_uncompressed_grey_tiff(tmp_path, orientation):
    tags = [(274, "H", 1, orientation)]
    tifffile.imwrite(tmp_path / "turned.tif", STORED[orientation](GREY), extratags=tags)
    assert np.array_equal(read_image(tmp_path / "turned.tif"), GREY)


def exif_with_text(tag, text):
    """Orientation 6, and a field that should hold a number."""
    fields = [(274, 3, 1, b"\6"), (296, 3, 1, b"\2"), (tag, 2, len(text) + 1, text)]
    packed = b"".join(struct.pack("<HHI4s", *field) for field in sorted(fields))
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(fields)) + packed + bytes(4)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(("tag", "text"), [(282, b"72"), (282, b"7"), (282, b""), (531, b"x")])
def test_an_odd_exif_field_does_no_harm(tmp_path, suffix, tag, text):
    path = tmp_path / f"odd.{suffix}"
    Image.fromarray(np.rot90(PICTURE)).save(path, exif=exif_with_text(tag, text))
    assert_shows_picture(read_image(path), 8)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("block", [b"no EXIF at all", b"II*\0\10"])
def test_nor_does_a_block_that_is_no_exif(tmp_path, suffix, block):
    Image.fromarray(PICTURE).save(tmp_path / f"odd.{suffix}", exif=b"Exif\0\0" + block)
    assert_shows_picture(read_image(tmp_path / f"odd.{suffix}"), 8)


@pytest.mark.parametrize("name", ["a.mpo", "a.JP2", "a.j2k", "a.jpf", "a.apng"])
def test_rarer_formats_are_found_in_a_folder_and_read(run, tmp_path, name):
    first, second = Image.fromarray(PICTURE), Image.fromarray(~PICTURE)
    frames = {"save_all": True, "append_images": [second]} if name in ("a.mpo", "a.apng") else {}
    first.save(tmp_path / name, **frames)
    assert_shows_picture(read_image(tmp_path / name), 4)
    options = "--model", "pixels", "--align", "none", "--out", tmp_path / "v.npz", "--json"
    assert run("embed", tmp_path, *options).json["images"] == 1


@pytest.mark.parametrize("suffix", ["png", "tiff", "pgm", "jp2"])
def test_sixteen_bit_grey_is_scaled_not_clipped(tmp_path, suffix):
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / f"deep.{suffix}")
    assert np.array_equal(read_image(tmp_path / f"deep.{suffix}"), GREY)


def test_a_sixteen_bit_scan_in_which_zero_is_white(tmp_path):
    tifffile.imwrite(tmp_path / "scan.tif", ~(GREY * np.uint16(257)), photometric="miniswhite")
    assert np.array_equal(read_image(tmp_path / "scan.tif"), GREY)


def test_sixteen_bit_grey_with_alpha(tmp_path):
    alpha = np.where(GREY < 128, 65535, 0)
    rows = png_rows(np.dstack([GREY.astype(int) * 257, alpha]))
    (tmp_path / "deep.png").write_bytes(png(32, 8, 16, 4, rows))
    assert np.array_equal(to_grey(read_image(tmp_path / "deep.png")), GREY * (GREY < 128))


def test_sixteen_bit_grey_with_a_transparent_value(tmp_path):
    clear = [(b"tRNS", struct.pack(">H", 200 * 257))]
    (tmp_path / "deep.png").write_bytes(png(32, 8, 16, 0, png_rows(GREY.astype(int) * 257), clear))
    assert np.array_equal(read_image(tmp_path / "deep.png"), GREY * (GREY != 200))


@pytest.mark.parametrize(
    ("mode", "name", "tolerance"),
    [
        ("CMYK", "a.jpg", 4),
        ("CMYK", "a.tif", 0),
        ("P", "a.png", 0),
        ("P", "a.gif", 0),
        ("RGBA", "a.png", 0),
        ("RGB", "a.bmp", 0),
        ("RGB", "A.JPEG", 4),
        ("RGB", "a.avif", 8),
    ],
)
def test_colour_modes(tmp_path, mode, name, tolerance):
    Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert_shows_picture(read_image(tmp_path / name), tolerance)


def test_the_content_decides_not_the_extension(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "写真 é [1].JPG", "PNG")
    assert np.array_equal(read_image(str(tmp_path / "写真 é [1].JPG")), PICTURE)


def test_transparency_is_laid_on_black():
    half = np.dstack([PICTURE, np.full(PICTURE.shape[:2], 51, np.uint8)])
    assert np.array_equal(read_image(half), np.rint(PICTURE / 5))
    assert np.array_equal(read_image(Image.fromarray(half)), np.rint(PICTURE / 5))


@pytest.mark.parametrize("pixels", [PICTURE, GREY], ids=["colour", "grey"])
def test_all_forms_of_a_picture_agree(tmp_path, pixels):
    Image.fromarray(pixels).save(tmp_path / "a.png")
    deep = pixels.astype(np.uint16) * 257
    forms = [tmp_path / "a.png", Image.fromarray(pixels), pixels, deep, deep.astype(">u2")]
    forms += [(pixels / 255).astype(kind) for kind in (np.float16, np.float32, np.float64)]
    for form in [*forms, np.asfortranarray(pixels)]:
        assert read_image(form).dtype == np.uint8
        assert np.array_equal(read_image(form), pixels)


def test_grey_is_the_luma_and_survives_three_channels():
    assert np.abs(to_grey(PICTURE) - PICTURE @ (0.299, 0.587, 0.114)).max() <= 0.51
    assert np.array_equal(to_grey(to_rgb(GREY)), GREY)


def encoded(kind):
    content = io.BytesIO()
    Image.fromarray(PICTURE).save(content, kind)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (encoded("JPEG")[:-30], "damaged"),
        (encoded("PNG")[:-60], "damaged"),
        (png(1, 1, 8, 0, b"\0\0"), "too small"),
        (png(12_000, 12_000, 8, 0), "limit"),
        (png(100_000, 100_000, 8, 0), "limit"),
    ],
    ids=range(8),
)
@pytest.mark.filterwarnings("ignore:::PIL.*")
def test_bad_files_are_refused_by_name(tmp_path, content, cause):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.jpg: .*{cause}"):
        read_image(tmp_path / "bad.jpg")


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jpg: No such file"):
        read_image(tmp_path / "gone.jpg")
    with pytest.raises(InputError, match=tmp_path.name):
        read_image(tmp_path)
    assert not is_picture(tmp_path / "gone.jpg")


def test_a_truncated_file_that_the_user_opened():
    with pytest.raises(InputError, match="damaged"):
        read_image(Image.open(io.BytesIO(encoded("JPEG")[:-30])))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.full((4, 4), np.nan), "NaN"),
        (np.full((4, 4), np.inf), "0..1"),
        (np.full((4, 4), 255.0), "0..1"),
        (np.zeros((3, 8, 8), np.uint8), "shape"),
        (np.zeros(8, np.uint8), "shape"),
        (np.zeros((0, 8), np.uint8), "too small"),
        (np.zeros((4, 4), np.int64), "int64"),
        (b"bytes", "not bytes"),
    ],
)
def test_bad_arrays_are_refused(image, cause):
    with pytest.raises(InputError, match=cause):
        read_image(image)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "PPM", "JPEG2000"])
@pytest.mark.filterwarnings("ignore:::PIL.*")
@given(changes=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=3))
def test_a_damaged_file_gives_pixels_or_a_refusal(tmp_path, kind, changes):
    content = bytearray(encoded(kind))
    for place, value in changes:
        content[place % len(content)] = value
    (tmp_path / "fuzzed").write_bytes(content)
    try:
        assert read_image(tmp_path / "fuzzed").dtype == np.uint8
    except InputError as error:
        assert "fuzzed" in str(error)
