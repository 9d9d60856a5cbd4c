"""MediaPipe Hands, in an environment of its own. For each .npy of pictures named on standard input, one JSON line."""

import json
import sys
import time

import numpy as np
from mediapipe import solutions

for line in sys.stdin:
    pictures = np.load(line.strip())
    with solutions.hands.Hands(max_num_hands=int(sys.argv[1]), model_complexity=1) as hands:
        hands.process(np.zeros_like(pictures[0]))  # the first call loads the networks
        began = time.process_time()
        found = [hands.process(picture).multi_hand_landmarks or [] for picture in pictures]
        seconds = time.process_time() - began
    print(json.dumps({"seconds": seconds, "counts": list(map(len, found))}), flush=True)
