"""Draw the manual's contact sheet: python tools/contact_sheet.py docs/images/heads.jpg"""

import csv
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import steadface

STUDIO = {"albedo": "own", "background": 130, "scale": 1.5}
ROWS = [
    STUDIO | {"identities": 10},
    STUDIO | {"identities": "10:19", "yaw": 30},
    STUDIO | {"identities": 10, "albedo": "equal"},
    STUDIO | {"identities": 10, "albedo": "shared"},
    STUDIO | {"identities": [10], "expression": "all"},
    STUDIO | {"identities": [13], "yaw": "-90:90:20"},
    STUDIO | {"identities": [6], "light_azimuth": "-90:90:45", "light_elevation": [-40, 40]},
    {"identities": 10, "level": 4, "background": "natural"},
]


def draw_row(options: dict) -> np.ndarray:
    with TemporaryDirectory() as folder:
        manifest = Path(steadface.render(folder, size=140, **options).manifest)
        rows = csv.DictReader(manifest.read_text().splitlines())
        return np.hstack([Image.open(Path(folder, row["file"])) for row in rows])


if __name__ == "__main__":
    Image.fromarray(np.vstack([draw_row(options) for options in ROWS])).save(
        sys.argv[1], quality=84
    )
