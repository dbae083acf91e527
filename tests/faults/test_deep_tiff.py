"""Pictures of more than 8 bits, as scanners, cameras and scientific programs save them."""

import cv2
import numpy as np
import pytest
import tifffile

from steadface.base.errors import InputError
from steadface.samples.images import read_image

GREY = np.arange(256, dtype=np.uint8).reshape(8, 32)


def write(folder, pixels, **options):
    tifffile.imwrite(folder / "deep.tif", pixels, **options)
    return folder / "deep.tif"


def test_a_kind_that_pillow_cannot_open_gets_advice(tmp_path):
    pixels = np.dstack([GREY, GREY]) * np.uint16(257)
    path = write(tmp_path, pixels, photometric="minisblack", extrasamples=["unassalpha"])
    with pytest.raises(InputError, match=r"deep\.tif: .*16-bit grey with alpha; save it as PNG"):
        read_image(path)


@pytest.mark.parametrize("kind", ["u2", ">u2", "i2", "i4", "u4", "f4"])
@pytest.mark.parametrize("bits", [8, 10, 12])
def test_fewer_bits_than_the_type_holds_are_not_read_as_black(tmp_path, kind, bits):
    values = np.rint(GREY / 255 * (2**bits - 1)).astype(kind)
    assert np.array_equal(read_image(write(tmp_path, values)), GREY)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_so_too_in_colour_and_as_an_array(tmp_path, suffix, bits):
    colour = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
    values = np.rint(colour / 255 * (2**bits - 1)).astype(np.uint16)
    cv2.imwrite(str(tmp_path / f"deep.{suffix}"), values[..., ::-1])
    assert np.array_equal(read_image(tmp_path / f"deep.{suffix}"), colour)
    assert np.array_equal(read_image(values), colour)


@pytest.mark.parametrize("channels", [1, 3])
def test_twelve_bits_come_out_upright(tmp_path, channels):
    upright = np.dstack([GREY] * channels).squeeze()
    path = write(tmp_path, np.rot90(upright * np.uint16(16)), extratags=[(274, "H", 1, 6)])
    assert np.array_equal(read_image(path), upright)


@pytest.mark.parametrize("factor", [256, 257])
def test_a_dark_picture_that_was_widened_from_eight_bits_stays_dark(tmp_path, factor):
    assert np.array_equal(read_image(write(tmp_path, GREY // 32 * np.uint16(factor))), GREY // 32)


@pytest.mark.parametrize(
    "values", [GREY / 255, GREY + 0.3, GREY * 257.0], ids=["0..1", "0..255", "0..65535"]
)
def test_floats(tmp_path, values):
    assert np.array_equal(read_image(write(tmp_path, values.astype("f4"))), GREY)


@pytest.mark.parametrize(
    "values",
    [
        GREY.astype("i2") - 128,
        GREY.astype("i4") << 16,
        GREY.astype("u4") << 24,
        GREY.astype("f4") / 250,
        GREY.astype("f4") * 1.01,
        np.where(GREY, GREY, np.nan).astype("f4"),
    ],
    ids=["negative", "24 bits", "32 bits", "just over 1", "just over 255", "NaN"],
)
def test_values_whose_white_is_unknown_are_refused(tmp_path, values):
    with pytest.raises(InputError, match=r"deep\.tif: .*(span|NaN)"):
        read_image(write(tmp_path, values))
