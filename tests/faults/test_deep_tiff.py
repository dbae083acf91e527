"""TIFFs of 16-bit grey with alpha, which Pillow cannot open."""

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from steadface.base.errors import InputError
from steadface.samples.images import read_image

GREY = np.arange(256, dtype=np.uint8).reshape(8, 32)
FIFTH_OPAQUE = np.dstack([GREY, np.full_like(GREY, 51)]) * np.uint16(257)


def write(path, pixels=FIFTH_OPAQUE, **options):
    usual = {"photometric": "minisblack", "extrasamples": ["unassalpha"], "planarconfig": "contig"}
    tifffile.imwrite(path / "deep.tif", pixels, **usual | options)
    return path / "deep.tif"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"compression": "zlib"},
        {"pixels": np.moveaxis(FIFTH_OPAQUE, 2, 0), "planarconfig": "separate"},
        {"pixels": np.rot90(FIFTH_OPAQUE), "extratags": [(274, "H", 1, 6)]},
    ],
    ids=["plain", "big-endian", "compressed", "planar", "turned"],
)
def test_it_is_laid_on_black(tmp_path, options):
    assert np.array_equal(read_image(write(tmp_path, **options)), np.rint(GREY / 5))


def test_premultiplied_grey_is_not_darkened_twice(tmp_path):
    assert np.array_equal(read_image(write(tmp_path, extrasamples=["assocalpha"])), GREY)


@pytest.mark.parametrize(
    ("tag", "value", "cause"),
    [
        ("Compression", 34887, "LERC compression; save it as PNG"),
        ("PhotometricInterpretation", 0, "this kind of TIFF"),
        ("ImageWidth", 100_000_000, "limit"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_true_cause(tmp_path, tag, value, cause):
    with tifffile.TiffFile(write(tmp_path), mode="r+b") as file:
        file.pages.first.tags[tag].overwrite(value)
    with pytest.raises(InputError, match=cause):
        read_image(tmp_path / "deep.tif")


@pytest.mark.filterwarnings("ignore:::PIL.*")
@given(place=st.integers(0, 250), value=st.integers(0, 255))
def test_damage_gives_pixels_or_a_refusal(tmp_path, place, value):
    path = write(tmp_path)
    content = bytearray(path.read_bytes())
    content[place] = value
    path.write_bytes(content)
    try:
        assert read_image(path).dtype == np.uint8
    except InputError as error:
        assert "deep.tif" in str(error)
