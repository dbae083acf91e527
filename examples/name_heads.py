"""A model as the first step of a scikit-learn pipeline, which names four rendered heads."""

import csv
from pathlib import Path

from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import steadface

steadface.render("heads", identities=4, count=24, level=2, background="natural")
with Path("heads/manifest.csv").open(encoding="utf-8") as manifest:
    rows = list(csv.DictReader(manifest))
pictures = [Path("heads", row["file"]) for row in rows]
heads = [row["identity"] for row in rows]

for name in ("pixels", "ht-l3"):
    pipeline = make_pipeline(steadface.load(name), StandardScaler(), RidgeClassifier())
    print(f"{name}: {cross_val_score(pipeline, pictures, heads, cv=3).mean():.0%}")
