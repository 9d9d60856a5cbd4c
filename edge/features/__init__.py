"""From frames to feature vectors. Training, files, replay and the live loop all use this code."""
