"""The peak memory of `handsay models compile` with an empty cache: python -m tests.benchmarks.compiling [--no-camera]

One child runs at a time, so the command's peak plus that of its largest child is an upper bound for the two together.
"""

import os
import resource
import sys
import tempfile

from edge.cli import app

LIMIT_MB = 350


def main():
    with tempfile.TemporaryDirectory() as directory:
        os.environ["NUMBA_CACHE_DIR"] = directory
        app(["models", "compile", *sys.argv[1:]], standalone_mode=False)
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    parent_mb, child_mb = (usage.ru_maxrss * 1024 / 1e6 for usage in usages)
    cpu_s = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    print(f"{parent_mb + child_mb:.0f} MB (parent {parent_mb:.0f}, largest child {child_mb:.0f}), {cpu_s:.0f} CPU s")
    if parent_mb + child_mb >= LIMIT_MB:
        sys.exit(f"the limit is {LIMIT_MB} MB")


if __name__ == "__main__":
    main()
