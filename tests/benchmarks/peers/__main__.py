"""handsay beside the fastest peers: one core, one input a call, the answers compared.

python -m tests.benchmarks.peers [WORK...], with HANDSAY_DATA set. The peers are installed under ~/.cache/handsay-peers.
"""

import os
import sys

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")

from tests.benchmarks.peers import camera, kernels, signs  # noqa: E402 (they start BLAS's threads)

WORK = [
    *(kernels.nearest_reference, kernels.best_unit, kernels.map_training, kernels.hu_moments, kernels.svm),
    *(signs.one_sign, kernels.metric_learning, signs.sentence_decoding, camera.landmarks),
]

works = {work.__name__: work for work in WORK}
if unknown := {*sys.argv[1:]} - {*works}:
    sys.exit(f"there is no {min(unknown)}; choose from {', '.join(works)}")
print("| Work | Size | handsay | Peers | Ratio | Answers |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or works:
    for number, row in enumerate(works[name]()):
        print(f"| {'' if number else name} | {row} |", flush=True)
