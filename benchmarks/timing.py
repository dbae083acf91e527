"""Timing that a busy neighbour disturbs as little as possible."""

import time


def interleaved(functions, rounds):
    """Each function's best time in seconds, with the functions taking turns.

    Each is called twice in a row, so that it is timed with warm caches, as in a long run.
    """
    best = [float("inf")] * len(functions)
    for _ in range(rounds):
        for number, function in enumerate(functions):
            function()
            start = time.perf_counter()
            function()
            best[number] = min(best[number], time.perf_counter() - start)
    return best
