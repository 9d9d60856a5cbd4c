"""The hand and face networks, running on the best processor that onnxruntime can use."""

from functools import cache, cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from firmware_bridge.arrays import Floats, Pixels
from firmware_bridge.errors import HandsayError

CPU = "CPUExecutionProvider"
PROVIDERS = {"TensorrtExecutionProvider": "TensorRT", "CUDAExecutionProvider": "CUDA", CPU: "CPU"}
"""The best first."""


class Session:
    """One network. It takes a square of `size` RGB pixels, and may be called from several threads."""

    def __init__(self, path: Path, providers: tuple[str, ...], threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # it would drain the battery
        # Building a TensorRT engine takes minutes, so it is kept.
        engines = {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(path.parent), "trt_fp16_enable": True}
        chosen = [(name, engines if PROVIDERS[name] == "TensorRT" else {}) for name in providers]
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, chosen)
        except Exception as error:  # onnxruntime's errors have no common base
            raise HandsayError(f"can't load {path} ({error}); run handsay models fetch again") from None
        self.provider: str = self._session.get_providers()[0]
        picture = self._session.get_inputs()[0]
        self._input, self.size = picture.name, int(picture.shape[1])

    def __call__(self, pixels: Pixels) -> list[Floats]:
        return [output[0] for output in self._session.run(None, {self._input: pixels[None]})]


class Networks:
    """The converted networks in a folder, each loaded when it is first used."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._folder, self._threads = folder, threads
        available = onnxruntime.get_available_providers()
        self._providers = tuple(name for name in PROVIDERS if name in available)
        self._session = cache(self._load)

    @property
    def provider(self) -> str:
        """What was obtained. A provider that is installed may still fail to start, and the next then takes over."""
        return PROVIDERS[self.palms().provider]

    @cached_property
    def weight_bits(self) -> int:
        """The most that this processor adds up correctly."""
        probe = Session(self._folder / "overflow_probe.onnx", (CPU,), threads=1)
        return 8 if probe(np.full((probe.size, probe.size, 3), 255, np.uint8))[0].min() > 0.9 else 7

    def palms(self, lite: bool = False) -> Session:
        return self._session("palm_detection_lite" if lite else "palm_detection_full")

    def landmarks(self, lite: bool = False, exact: bool = False) -> Session:
        """On a CPU the 8-bit network, unless the `exact` one is asked for. A GPU gains nothing from it."""
        name = "hand_landmark_lite" if lite else "hand_landmark_full"
        return self._session(name if exact or self.palms(lite).provider != CPU else f"{name}_int{self.weight_bits}")

    def faces(self) -> Session:
        return self._session("face_detection_short_range")

    def _load(self, name: str) -> Session:
        return Session(self._folder / f"{name}.onnx", self._providers, self._threads)
