"""Render the photographs of heads on which a network's input is searched for, into the package.

python tools/render_sittings.py
"""

import numpy as np

from steadface.base.runtime import parallel_map
from steadface.representations.validation import SITTINGS
from steadface.stimuli.camera.backgrounds import Backgrounds
from steadface.stimuli.heads.head import HEADS_VERSION
from steadface.stimuli.heads.sittings import SITTINGS_VERSION, Sitting

FIRST_IDENTITY = 2_000_000  # Far from the audit's heads, and from those of the default book.
HEADS, DAYS = 48, 3


def main():
    scenes = Backgrounds("natural")

    def photograph(number):
        one = Sitting(FIRST_IDENTITY + number // DAYS, number % DAYS, scenes)
        return one.person, *one.jpeg(one.render())

    people, files, landmarks = zip(*parallel_map(photograph, range(HEADS * DAYS)), strict=True)
    np.savez(
        SITTINGS,
        versions=[HEADS_VERSION, SITTINGS_VERSION],
        people=people,
        landmarks=landmarks,
        jpegs=np.frombuffer(b"".join(files), np.uint8),
        ends=np.cumsum([len(file) for file in files]),
    )


if __name__ == "__main__":
    main()
