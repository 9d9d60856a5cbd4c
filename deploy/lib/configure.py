"""Put the installer's options into the home's configuration, which starts as the commented one."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from toml_lines import with_key

from edge.runtime.config import config_path, read_config
from edge.store.atomic import write_atomically
from firmware_bridge.errors import HandsayError, InputError

COMMENTED = Path(__file__).parents[1] / "handsay.toml"


def configure(options: argparse.Namespace) -> None:
    path, trusted_root = config_path(), config_path().with_name("update-root.json")
    read_config()
    before = path.read_text("utf-8-sig") if path.exists() else None
    text = COMMENTED.read_text() if before is None else before
    for table, key, value in (
        ("", "source", options.source),
        ("", "model", options.model),
        ("", "audio_device", options.audio_device),
        ("update", "url", options.update_url),
        ("update", "root", options.update_root and str(trusted_root)),
    ):
        if value:
            text = with_key(text, key, value, table)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".toml") as trial:
        print(text, file=trial, flush=True)
        read_config(Path(trial.name))
    if options.update_root:
        write_atomically(trusted_root, root_metadata(options.update_root))
    if text != before:
        write_atomically(path, text.encode())


def root_metadata(path: Path) -> bytes:
    """Above all, a private key that was named by mistake must not land on the device."""
    data = path.read_bytes()
    try:
        if json.loads(data)["signed"]["_type"] == "root":
            return data
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError("--update-root is not a root.json; give the one that handsay publish made")


def read_argument(value: str) -> str:
    return sys.stdin.read() if value == "-" else value


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", action="append")
    parser.add_argument("--model", action="append")
    parser.add_argument("--audio-device")
    parser.add_argument("--update-url", type=read_argument, help="- reads it from standard input")
    parser.add_argument("--update-root", type=Path)
    try:
        configure(parser.parse_args())
    except (HandsayError, OSError) as error:
        sys.exit(f"handsay: {error}")
