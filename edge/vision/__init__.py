"""Pictures to channels: cameras, photos and videos, the hand tracker and its networks, silhouettes."""

import os

# onnxruntime reads this when it is imported, and its own switch comes too late. Nothing may leave the device.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
