"""What a repository's metadata says of its models. docs/updates.md has the layout."""

import re
from dataclasses import dataclass

from tuf.api.metadata import Root, TargetFile, Targets

from edge.store.installed import Version
from edge.store.places import SUFFIX
from firmware_bridge.errors import InputError

MAX_MODEL_BYTES = 256 << 20
IDENTITY, SIGNED_AT = "x-handsay-repository", "x-handsay-signed"
"""Fields of ours in the root and in the timestamp."""

_NAME = r"\w(?:[\w .+()-]{0,58}[\w)])?"
_TARGET = re.compile(rf"({_NAME})/([1-9][0-9]{{0,8}}){re.escape(SUFFIX)}")


@dataclass(frozen=True)
class Release:
    """One version of one model. One that is recalled stays listed, so that devices learn of it."""

    version: Version
    target: TargetFile

    @classmethod
    def new(cls, name: str, number: int, model: bytes) -> "Release":
        if not re.fullmatch(_NAME, name):
            raise InputError(f"{name!r} can't name a model; rename the file with up to 60 letters, digits, - and _")
        target = TargetFile.from_data(f"{name}/{number}{SUFFIX}", model, ["sha256"])
        return cls(Version(name, number, target.hashes["sha256"]), target)

    @property
    def recalled(self) -> bool:
        return isinstance(self.target.custom, dict) and bool(self.target.custom.get("recalled"))


def releases(targets: Targets) -> list[Release]:
    """Oldest first. A target of any other name, such as one that would leave its folder, is not among them."""
    found = [
        Release(Version(match[1], int(match[2]), target.hashes["sha256"]), target)
        for path, target in targets.targets.items()
        if (match := _TARGET.fullmatch(path)) and re.fullmatch("[0-9a-f]{64}", target.hashes.get("sha256", ""))
    ]
    return sorted(found, key=lambda release: release.version.number)


def newest(offered: list[Release]) -> dict[str, Release]:
    """What a device should have of each model."""
    return {release.version.name: release for release in offered if not release.recalled}


def identity(root: Root) -> str:
    """The same for every root of one repository, wherever it is served from."""
    if not re.fullmatch("[0-9a-f]{16}", found := str(root.unrecognized_fields.get(IDENTITY))):
        raise InputError("that root is not of a handsay repository; use the root.json that handsay publish made")
    return found
