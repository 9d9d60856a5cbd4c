"""Running one of our modules in a process of its own."""

import sys


def command_for(module: str) -> list[str]:
    """Unlike `python -m`, it imports nothing from the working folder."""
    safely = "import sys; sys.path[:] = filter(None, sys.path); import runpy"
    return [sys.executable, "-c", f"{safely}; runpy.run_module({module!r}, run_name='__main__')"]
