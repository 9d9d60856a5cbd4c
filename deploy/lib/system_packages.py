"""Print the requirements that leave the system's NumPy, OpenCV and GPU onnxruntime in use, one a line.

picamera2 and JetPack's OpenCV are built for the system's NumPy, and pip's OpenCV and onnxruntime would hide the builds
that have GStreamer and CUDA. Nothing is printed if there is nothing to keep. The system's own interpreter runs this.
"""

import argparse
import ast
import importlib
import importlib.util
import io
import re
import sys
from contextlib import redirect_stderr
from pathlib import Path
from types import ModuleType

PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"
GPU_PROVIDERS = {"CUDAExecutionProvider", "TensorrtExecutionProvider"}
CAMERA_MODULES = ("cv2", "onnxruntime", "picamera2")


def import_system_module(name: str) -> ModuleType | None:
    """Return the module, or None if it is absent. One that is installed but fails to import is reported on stderr."""
    if not (spec := importlib.util.find_spec(name)):
        return None
    try:
        with redirect_stderr(io.StringIO()):  # NumPy 2 prints a page of text for each module built for NumPy 1
            return importlib.import_module(name)
    except Exception as error:  # a broken package can raise anything
        cause = str(error).strip().partition("\n")[0]
        message = f"the system's {name} ({spec.origin}) fails to import, so it is not used: {error.__class__.__name__}"
        print(f"handsay: {message}: {cause}{suggest_numpy_fix()}", file=sys.stderr)
        return None


def suggest_numpy_fix() -> str:
    """Return advice if NumPy is 2 or newer, since pip can install that over the NumPy 1 that a board's modules need."""
    numpy = sys.modules.get("numpy")
    if not numpy or numpy.__version__.startswith("1."):
        return ""
    command = f"sudo {sys.executable} -m pip install 'numpy<2'"
    return f". If it was built for NumPy 1, replace NumPy {numpy.__version__}: {command}"


def compute_fingerprint() -> str:
    """Return text that changes when NumPy or a camera module is installed, upgraded or removed. It imports none."""
    specs = map(importlib.util.find_spec, ("numpy", *CAMERA_MODULES))
    return " ".join(f"{spec.origin}@{Path(spec.origin).stat().st_mtime_ns}" for spec in specs if spec and spec.origin)


def is_new_enough(module: ModuleType, requirement: str) -> bool:
    floor = re.search(rf'"{requirement}>=([\d.]+)', PYPROJECT.read_text())[1]
    have, need = ([*map(int, re.findall(r"\d+", version))] for version in (module.__version__, floor))
    return have >= need


def camera_extra() -> list[str]:
    """Python 3.10 has no TOML reader."""
    return ast.literal_eval(re.search(r"(?ms)^camera = (\[.*?\])$", PYPROJECT.read_text())[1])


def requirements(camera: bool, only_on_boards: bool) -> list[str]:
    if not (numpy := import_system_module("numpy")):
        return []
    opencv, runtime, picamera2 = (import_system_module(name) if camera else None for name in CAMERA_MODULES)
    has_opencv = bool(opencv and is_new_enough(opencv, "opencv-python-headless"))
    has_gstreamer = has_opencv and opencv.videoio_registry.hasBackend(opencv.CAP_GSTREAMER)
    has_gpu = bool(runtime and GPU_PROVIDERS & {*runtime.get_available_providers()})
    if only_on_boards and not (has_gstreamer or has_gpu or picamera2):
        return []
    kept = ("opencv",) * has_opencv + ("onnxruntime",) * has_gpu
    # JetPack 6's NumPy is too old for handsay. What was built for it works with any later 1.x.
    pin = f"numpy=={numpy.__version__}" if is_new_enough(numpy, "numpy") else "numpy<2"
    return [pin, *(each for each in camera_extra() if camera and not each.startswith(kept))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--camera", action="store_true", help="add what the camera extra still needs")
    parser.add_argument("--only-on-boards", action="store_true", help="keep nothing that pip could replace")
    parser.add_argument("--fingerprint", action="store_true", help="print only a fingerprint of the system's packages")
    options = parser.parse_args()
    if options.fingerprint:
        print(compute_fingerprint())
    else:
        for line in requirements(options.camera, options.only_on_boards):
            print(line)
