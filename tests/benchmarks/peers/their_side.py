"""The peers, in their own environment: python their_side.py RACE ARRAYS.npz RESULTS.json. Nothing of ours is here."""

import json
import sys
from pathlib import Path

import numpy as np
from stopwatch import once, per_call


def nearest(rows, points):
    import faiss

    (index := faiss.IndexFlatL2(rows.shape[1])).add(rows)
    halves = (rows**2).sum(axis=1) / 2
    return {
        "NumPy": per_call(lambda point: (halves - rows.dot(point)).argmin(), points),
        "faiss": per_call(lambda point: index.search(point, 1)[1].item(), points[:, None]),
    }


def best_unit(rows, points):
    from minisom import MiniSom

    side = int(len(rows) ** 0.5)
    (som := MiniSom(side, side, rows.shape[1])).get_weights()[:] = rows.reshape(side, side, -1)
    by_place = per_call(som.winner, points)
    return nearest(rows, points) | {"MiniSom": by_place | {"answers": [y * side + x for y, x in by_place["answers"]]}}


def organize(samples, side, steps):
    from minisom import MiniSom

    side, random = int(side), np.random.default_rng(0)

    def by_minisom():
        som = MiniSom(
            side, side, samples.shape[1], side / 3, 0.4, random_seed=0, sigma_decay_function="linear_decay_to_one"
        )
        som.random_weights_init(samples)
        som.train(samples, int(steps), random_order=True)
        return som.get_weights().reshape(side * side, -1)

    def by_numpy():
        units, places = random.choice(samples, side * side), np.arange(side, dtype=np.float32)
        for step, sample in enumerate(random.choice(samples, steps)):
            rate, radius = 0.4 * 0.05 ** (step / int(steps)), side / 3 * (1.2 / side) ** (step / int(steps))
            offsets = sample - units
            row, column = divmod(int(np.einsum("ij,ij->i", offsets, offsets).argmin()), side)
            pulls = (np.exp(np.maximum((places - each) ** 2 / (-2 * radius**2), -30)) for each in (row, column))
            offsets *= rate * np.outer(*pulls).reshape(-1, 1)
            units += offsets
        return units

    return {"MiniSom": once(by_minisom), "NumPy": once(by_numpy)}


def hu(masks):
    import cv2

    cv2.setNumThreads(1)
    modes = {"OpenCV": False, "OpenCV, binary": True}
    return {name: per_call(lambda mask, b=b: cv2.HuMoments(cv2.moments(mask, b)), masks) for name, b in modes.items()}


def svm(train, classes, test, cost, gamma):
    import onnxruntime
    from skl2onnx import to_onnx
    from sklearn.svm import SVC

    fitted, options = SVC(C=float(cost), gamma=float(gamma)).fit(train, classes), onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    operator = SVC(C=float(cost), gamma=float(gamma), decision_function_shape="ovo").fit(train, classes)
    model = to_onnx(operator, train[:1], options={"zipmap": False}, target_opset=17)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return {
        "scikit-learn": per_call(fitted.predict, test[:, None]),
        "onnxruntime": per_call(lambda row: session.run(["label"], {"X": row})[0], test[:, None]),
    }


def one_sign(train, labels, test):
    """Takes are [take, channel, frame]."""
    from aeon.transformations.collection.convolution_based import MiniRocket
    from dtaidistance import dtw_ndim
    from sklearn.linear_model import RidgeClassifierCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    transform = MiniRocket(n_jobs=1, random_state=0)
    classifier = make_pipeline(StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10)))
    classifier.fit(transform.fit_transform(train), labels)
    spread = train.std(axis=(0, 2)) + 1e-6
    known, asked = (np.ascontiguousarray(each.transpose(0, 2, 1) / spread, float) for each in (train, test))

    def by_warping(take):
        best, least = 0, None
        for number, other in enumerate(known):
            distance = dtw_ndim.distance_fast(take, other, window=1 + len(take) // 10, max_dist=least)
            best, least = (number, distance) if least is None or distance < least else (best, least)
        return labels[best]

    return {
        "MiniRocket": per_call(lambda take: classifier.predict(transform.transform(take))[0], test[:, None]),
        "dtaidistance": per_call(by_warping, asked),
    }


def metric(train, labels, test):
    from metric_learn import LMNN
    from sklearn.neighbors import KNeighborsClassifier

    learned = once(lambda: LMNN(n_neighbors=3, random_state=0).fit(train, labels))
    project = learned["answers"].transform
    return {"LMNN": learned | {"answers": KNeighborsClassifier(3).fit(project(train), labels).predict(project(test))}}


def viterbi(start, moves, scores, offsets):
    from hmmlearn import _hmmc

    return {"hmmlearn": per_call(lambda each: _hmmc.viterbi(start, moves, each)[1], np.split(scores, offsets))}


if __name__ == "__main__":
    results = globals()[sys.argv[1]](**np.load(sys.argv[2]))
    Path(sys.argv[3]).write_text(json.dumps(results, default=lambda array: array.tolist()))
