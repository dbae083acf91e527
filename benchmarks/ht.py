"""HT models beside other runtimes, and beside the limits of the machine.

pip install openvino
python benchmarks/ht.py [--specs 30] [--compiled 3] [--rounds 5]
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from statistics import geometric_mean

import numpy as np
from ht_peers import compiled_variants, onnx_variants, openvino_variants, torch_variants
from skimage import data, transform
from timing import interleaved

import steadface
from steadface.base import simd
from steadface.base.runtime import single_threaded_blas
from steadface.experiments.screening.space import paper_space
from steadface.representations.cortex.ht.cascade import LayerCascade
from steadface.representations.cortex.ht.cost import convolutions
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.ht.spec import parse_spec, trimmed
from steadface.representations.cortex.ht.tuned import plan
from steadface.representations.cortex.ht.tuned.backend import TunedBackend

PEERS = {"ONNX RT": onnx_variants, "OpenVINO": openvino_variants, "PyTorch": torch_variants}
WITH_COMPILER = PEERS | {"compiled": compiled_variants}


def picture(side):
    return transform.resize(data.chelsea()[:, 75:375, 1], (side, side)).astype(np.float32)


def race(spec, peers, rounds):
    """Seconds a picture, alone and in a batch, for us and each peer, and how far outputs differ."""
    batch, model = np.stack([picture(spec.input_size)] * plan.BATCH), HT(spec)
    runners = [partial(model.transform, list(images)) for images in (batch[:1], batch)]
    ours, differences = runners[0]()[0], []
    for variants in peers.values():
        calls = [partial(variant, batch[:1]) for variant in variants(spec)]
        fastest = int(np.argmin(interleaved(calls, 2)))
        batched = next(islice(variants(spec, len(batch)), fastest, None))
        runners += [calls[fastest], partial(batched, batch)]
        theirs = calls[fastest]()[0]
        differences.append(np.linalg.norm(theirs - ours) / max(np.linalg.norm(ours), 1e-30))
    assert max(differences) < 1e-2, f"outputs differ by {differences} for {spec}"
    alone, together = np.reshape(interleaved(runners, rounds), (-1, 2)).T
    together /= len(batch)
    together[1:] = np.minimum(alone, together)[1:]  # A peer may as well take them one by one.
    return alone, together, max(differences)


def show_races(title, specs, peers, rounds):
    alone, together, differences = zip(*(race(spec, peers, rounds) for spec in specs), strict=True)
    for label, times in (title, alone), (f"  {plan.BATCH} at a time", together):
        leads = [min(peers) / ours for ours, *peers in times]
        means = "".join(f"{1e3 * geometric_mean(column):10.2f}" for column in np.transpose(times))
        lead = f"{geometric_mean(leads):8.2f}{min(leads):8.2f}"
        print(f"{label:16}{means:50}{lead}{max(differences):12.0e}", flush=True)


def show_stages(spec):
    square, block = np.ones((1024, 1024), np.float32), simd.zeros(1 << 26) + 1
    product, read = interleaved([partial(np.matmul, square, square), block.max], 5)
    rate = 2 * 1024**3 / product
    print(
        f"\nMatrix products {rate / 1e9:.0f} GFLOP/s, memory {block.nbytes / read / 1e9:.0f} GB/s"
    )
    print(f"{'stage':26}{'ms':>6}{'tiles':>8}{'products, ms':>14}{'direct, ms':>12}{'map, MB':>9}")
    maps, works = picture(spec.input_size)[..., None], convolutions(spec)
    for number, stage in enumerate(LayerCascade(spec, TunedBackend()).stages):
        (seconds,) = interleaved([partial(stage, maps.copy())], 10)
        maps = stage(maps).copy()
        name = f"{(number + 1) // 2} " + ("filter, activate, pool" if number % 2 else "normalise")
        limits = ""
        if number % 2:
            work = works[number // 2]
            chosen = plan.choose(work)
            done, direct = (
                2e3 * plan.count_operations(work, p).products / rate
                for p in (chosen, plan.ConvolutionPlan())
            )
            tiles = f"{chosen.tile_down or 1}×{chosen.tile_across or 1}"
            limits = f"{tiles:>8}{done:14.2f}{direct:12.2f}"
        print(f"{name:26}{1e3 * seconds:6.2f}{limits:34}{maps.nbytes / 1e6:9.2f}")


def show_two_cores(spec):
    model, images = HT(spec), [picture(spec.input_size)] * 60
    squares = [np.ones((2400, 2400), np.float32) for _ in range(2)]

    def embed(jobs):
        with steadface.settings(jobs=jobs):
            model.transform(images)

    def multiply(jobs):
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(np.matmul, squares, squares))

    times = interleaved([partial(run, jobs) for run in (embed, multiply) for jobs in (1, 2)], 3)
    ours, products = times[0] / times[1], times[2] / times[3]
    print(f"\nA second core: ×{ours:.2f} for us, ×{products:.2f} for two matrix products")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--specs", type=int, default=30, help="random specs of each depth")
    parser.add_argument("--compiled", type=int, default=3, help="of them, for torch.compile too")
    parser.add_argument("--rounds", type=int, default=5, help="timings of each random spec")
    arguments = parser.parse_args()
    rounds = arguments.rounds
    preset, widest = (parse_spec(steadface.load(name).spec) for name in ("ht-l3", "ht-best"))
    names = "".join(f"{name:>10}" for name in ("steadface", *WITH_COMPILER))
    print(f"{'ms an image':16}{names}{'lead':>8}{'least':>8}{'difference':>12}")
    with single_threaded_blas(), steadface.settings(jobs=1):
        show_races(
            "HT-L3-1st", [preset], WITH_COMPILER if arguments.compiled else PEERS, 4 * rounds
        )
        for count, peers in (arguments.specs, PEERS), (arguments.compiled, WITH_COMPILER):
            for depth in (2, 3) if count else ():
                specs = [paper_space(depth).draw(0, number) for number in range(count)]
                show_races(f"{count} random HT-L{depth}", specs, peers, rounds)
        show_races("ht-best", [widest], PEERS, 4 * rounds)
        show_stages(trimmed(preset))
        show_two_cores(preset)


if __name__ == "__main__":
    main()
