import numpy as np

import edge
from edge.vision.view import FACE, View
from tests.hands import still


def test_a_face_changes_nothing_for_a_model_trained_with_none():
    channels = View().channels

    def hand(shape, seed, face=np.nan):
        values = np.full((12, len(channels)), np.nan, np.float32)
        values[:, :63], values[:, -len(FACE) :] = still(shape, seed).ravel(), face
        values[:, :63:3] += np.linspace(0, 0.1, 12)[:, None]
        return edge.Frames.at_rate(values, 30, channels)

    model = edge.train([edge.Take(hand(shape, seed), shape) for shape in "LY" for seed in range(4)])
    assert model.recognize(hand("Y", 0)).text == "Y"
    assert model.recognize(hand("Y", 0, face=[0.6, 0.2, 0.6, 0.3])) == model.recognize(hand("Y", 0))
