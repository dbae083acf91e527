"""How much of an HT model's accuracy is the luck of its filters.

python tools/filter_seeds.py LFW_FOLDER [--model ht-l3] [--seeds 20]
"""

import argparse
from statistics import fmean, stdev

from msgspec.structs import replace

import steadface
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.ht.spec import Spec


def reseeded(spec: Spec, seed: int) -> Spec:
    layers = (replace(layer, filter=replace(layer.filter, seed=seed)) for layer in spec.layers)
    return replace(spec, layers=tuple(layers))


def main(folder: str, model: str, seeds: int) -> None:
    def accuracy(label: object, spec: Spec) -> float:
        found = steadface.benchmark(folder, model=HT(spec), protocol="view1", readout="paper")
        print(f"{label}: {found.accuracy:.1%}", flush=True)
        return found.accuracy

    own = steadface.load(model).spec
    accuracy(model, own)
    scores = [accuracy(f"seed {seed}", reseeded(own, seed)) for seed in range(seeds)]
    print(f"Mean {fmean(scores):.2%}, standard deviation {stdev(scores):.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--model", default="ht-l3")
    parser.add_argument("--seeds", type=int, default=20)
    main(**vars(parser.parse_args()))
