"""How far may a head turn or blur before a home-made model stops knowing it?"""

import numpy as np

import steadface


def thumbnail(images):
    rows = np.stack(images).reshape(len(images), -1).astype(np.float32)
    return rows - rows.mean(axis=1, keepdims=True)


thumbnail.size = (18, 26)
thumbnail.grey = True
thumbnail.crop = "face"
thumbnail.aligned = True

if __name__ == "__main__":
    models = {"thumbnail": f"python:{__file__}:thumbnail", "hog": "hog"}
    result = steadface.audit(
        models, axes=["yaw", "blur"], same_sitting=True, faces=10, out="report"
    )
    for found in result.tolerances:
        print(f"{found.model} bears {found.axis} up to {found.tolerance:.1f} {found.unit}")
