"""View-by-view similarity in each layer of a model, compared with two hypotheses in rsatoolbox.

python layer_by_layer.py [MODEL]
"""

import math
import sys

import numpy as np
from matplotlib.figure import Figure
from rsatoolbox.data import Dataset
from rsatoolbox.rdm import RDMs, calc_rdm, compare

import steadface

name = sys.argv[1] if len(sys.argv) > 1 else "ht-l3"
heads = [steadface.Head(number) for number in range(6)]
yaw, identity = np.array([(yaw, n) for yaw in range(-60, 61, 30) for n in range(len(heads))]).T
pictures = [
    heads[n].render(yaw=angle, scale=1.6, light_azimuth=0, background=128)
    for angle, n in zip(yaw, identity, strict=True)
]
# What each hypothesis says is different: other views, or other heads.
hypotheses = RDMs(np.array([yaw[:, None] != yaw, identity[:, None] != identity], float))

model = steadface.load(name)
pictures = [picture.canvas if model.aligned else picture for picture in pictures]
layers = model.layers[:: -math.ceil(len(model.layers) / 6)][::-1]  # Six at most, with the last.
figure = Figure(figsize=(2.4 * len(layers), 2.7), layout="constrained")
for layer, axes in zip(layers, figure.subplots(1, len(layers), squeeze=False)[0], strict=True):
    vectors = steadface.load(model, layer=layer).transform(pictures)
    rdm = calc_rdm(Dataset(vectors - vectors.mean(axis=0)), "correlation")
    by_view, by_identity = compare(rdm, hypotheses, "corr")[0]
    print(f"layer {layer}: view {by_view:.2f}, identity {by_identity:.2f}")
    axes.imshow(1 - rdm.get_matrices()[0], "RdBu_r", vmin=-1, vmax=1, extent=(-75, 75, 75, -75))
    axes.set(title=f"Layer {layer}", xlabel="Yaw", xticks=np.unique(yaw), yticks=np.unique(yaw))
figure.savefig("layers.png", dpi=120)
