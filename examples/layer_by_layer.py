"""How alike each layer of HT-L3 finds a face and the same face a few pixels to the side."""

import numpy as np

import steadface

steadface.render("shifted", identities=1, x=[0, 0.02], background=128)
for layer in range(4):
    steadface.embed("shifted", model="ht-l3", layer=layer, align="none", out="layer.npz")
    with np.load("layer.npz") as saved:
        maps = saved["vectors"].reshape(-1, *saved["shape"])
    centred = maps - maps.mean(axis=(1, 2), keepdims=True)
    print(f"layer {layer}, {maps.shape[1:]}: {np.corrcoef(centred.reshape(2, -1))[0, 1]:.2f}")
