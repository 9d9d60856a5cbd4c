"""Timing, the same on both sides. It imports nothing of handsay's."""

import time

LEAST_S, LEAST_PASSES, LONG_S = 0.5, 5, 3.0


def per_call(function, inputs):
    """Each input's answer, and the seconds of one call in the quickest of several passes over them all."""
    inputs, passes = list(inputs), []
    function(inputs[0])
    while sum(passes) < LEAST_S or (len(passes) < LEAST_PASSES and sum(passes) < LONG_S):
        began = time.perf_counter()
        answers = [function(each) for each in inputs]
        passes.append(time.perf_counter() - began)
    return {"answers": answers, "seconds": min(passes) / len(inputs)}


def once(function):
    began = time.perf_counter()
    return {"answers": function(), "seconds": time.perf_counter() - began}
