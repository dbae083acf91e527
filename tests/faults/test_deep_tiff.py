"""Pictures of more than 8 bits, as scanners, cameras and scientific programs save them."""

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
