"""Making and signing a repository.

Files are written under new names, and `timestamp.json` last, so a device sees the repository as it was or as it is.
The served folder is less safe than the keys, so nothing is read from it and signed again unless we had signed it.
An older list of targets was signed by us too, and may predate a recall, so the list must also be the latest one known.
"""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from securesystemslib.exceptions import UnverifiedSignatureError
from securesystemslib.signer import Key, Signer
from tuf.api.exceptions import RepositoryError
from tuf.api.metadata import Metadata, MetaFile, Root, Signed, Snapshot, Targets, Timestamp

from edge.store.atomic import locked, write_atomically
from edge.update.keys import KeyRing
from edge.update.repository import IDENTITY, MAX_MODEL_BYTES, SIGNED_AT, Release, identity, newest, releases
from firmware_bridge.errors import InputError
from firmware_bridge.frames import listed

ROLES = ("root", "targets", "snapshot", "timestamp")
YEAR = timedelta(days=365)
ROOT_LIFE, TARGETS_LIFE = 10 * YEAR, 2 * YEAR
SUPERSEDED_KEPT = 3
"""Older snapshots and target lists stay a while, for a device that is in the middle of an update."""


@contextmanager
def publishing(repo: Path, keys: Path, now: datetime, life: timedelta) -> Iterator["Publisher"]:
    """On leaving, what was done is signed, and devices will take it for `life`."""
    if keys.resolve().is_relative_to(repo.resolve()):
        raise InputError(f"the keys would be served along with {repo}; keep them in a folder outside it")
    keys.mkdir(0o700, parents=True, exist_ok=True)
    with locked(keys):
        yield (publisher := Publisher(repo, keys))
        publisher.sign(now.replace(microsecond=0), life)


class Publisher:
    def __init__(self, repo: Path, keys: Path) -> None:
        self._repo, self._files = repo, dict[Path, bytes]()
        self.is_new = not (repo / "timestamp.json").exists() and not self._numbered("root")
        if self.is_new:
            self._root, self.targets = Root(unrecognized_fields={IDENTITY: secrets.token_hex(8)}), Targets()
        else:
            self._stored = {role: self._latest(role) for role in ("root", "targets")}
            self._root, self.targets = (deepcopy(each.signed) for each in self._stored.values())
        self._keys = KeyRing(keys, identity(self._root))
        if not self.is_new:
            self._check_not_rolled_back()
        self._rotating: set[str] = {*ROLES} if self.is_new else set()
        self._changed = self.is_new
        self.expiry: dict[str, datetime] = {}

    def add(self, name: str, model: bytes) -> Release:
        """The very file that is already the newest gets no new version."""
        if len(model) > MAX_MODEL_BYTES:
            raise InputError(f"{name} is larger than {MAX_MODEL_BYTES >> 20} MiB, which devices refuse")
        earlier = [each for each in releases(self.targets) if each.version.name == name]
        release = Release.new(name, earlier[-1].version.number + 1 if earlier else 1, model)
        for same in (each for each in earlier if each.version.is_same(release.version)):
            if same.recalled:
                raise InputError(f"this file was recalled as {same.version}; train it again, or publish another")
            if same == newest(earlier)[name]:
                release = same
        self.targets.targets[release.target.path], self._changed = release.target, True
        self._files[self._file_of(release)] = model
        return release

    def recall(self, name: str, number: int | None = None) -> Release:
        """That version, or the newest; and any other that is the same file."""
        offered = releases(self.targets)
        chosen = [each for each in offered if each.version.name == name and number in (None, each.version.number)]
        if not (release := newest(chosen).get(name)):
            known = listed([f"{each.version.name}:{each.version.number}" for each in offered if not each.recalled])
            raise InputError(f"there is no such version of {name} to recall; the repository offers {known or 'none'}")
        for each in offered:
            if each.version.is_same(release.version):
                each.target.unrecognized_fields["custom"] = {"recalled": True}
        self._changed = True
        return release

    def rotate(self, roles: Collection[str]) -> None:
        self._rotating |= {*roles}
        self._changed |= "targets" in roles

    def sign(self, now: datetime, life: timedelta) -> None:
        """Keys that are at hand also renew what they sign. Only the snapshot's and the timestamp's must be."""
        new_root = bool(self._rotating or (self._root.expires < now + life + YEAR and self._keys.held("root")))
        new_targets = bool(self._changed or self._keys.held("targets"))
        needed = {"snapshot", "timestamp", *["targets"] * new_targets} - self._rotating
        if not self.is_new:
            self._check_ours(new_root, new_targets)
        for signed, is_renewed in ((self._root, new_root), (self.targets, new_targets)):
            if not is_renewed and signed.is_expired(now):
                raise InputError(
                    f"the {signed.type} metadata expired on {signed.expires:%Y-%m-%d}, so devices refuse {self._repo}; "
                    f"renew it with the {signed.type} key in {self._keys.folder}"
                )
        old_root = [self._signer("root")] if new_root and not self.is_new else []
        signers = {role: self._signer(role) for role in needed}
        retired = {role: list(self._root.roles[role].keyids) for role in self._rotating}
        for role, key_ids in retired.items():
            for key_id in key_ids:
                self._root.revoke_key(key_id, role)
            signers[role] = self._keys.make(role)
            self._root.add_key(signers[role].public_key, role)

        if new_targets:
            self.targets.version, self.targets.expires = self._next("targets"), now + max(TARGETS_LIFE, life)
            self._stage(f"{self.targets.version}.targets.json", self.targets, signers["targets"])
        number = self._next("snapshot")
        snapshot = Snapshot(number, expires=now + life, meta={"targets.json": MetaFile(self.targets.version)})
        self._stage(f"{number}.snapshot.json", snapshot, signers["snapshot"])
        if new_root:
            self._root.version, self._root.expires = self._next("root"), now + max(ROOT_LIFE, life)
            for name in (f"{self._root.version}.root.json", "root.json"):
                self._stage(name, self._root, *old_root, *filter(None, [signers.get("root")]))
        timestamp = Timestamp(number, None, now + life, MetaFile(number), {SIGNED_AT: now.isoformat()})
        self._stage("timestamp.json", timestamp, signers["timestamp"])
        for path, data in self._files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)

        self._record_published({"targets": self.targets.version, "snapshot": number})
        self._tidy(retired)
        self.expiry = {"timestamp": timestamp.expires, "targets": self.targets.expires, "root": self._root.expires}

    def _check_not_rolled_back(self) -> None:
        """Raise if the timestamp, the snapshot or the record beside the keys knows of newer metadata than is there.

        Metadata that is newer than its parent says is accepted: it is what an interrupted `publish` leaves.
        """
        timestamp = _read_metadata(self._repo / "timestamp.json", "timestamp")
        snapshot = self._require_version("snapshot", timestamp.signed.snapshot_meta.version if timestamp else 1)
        self._require_version("targets", snapshot.signed.meta.get("targets.json", MetaFile()).version)

    def _require_version(self, role: str, min_version: int) -> Metadata[Any]:
        """Return the latest `role` metadata, which must be no older than `min_version` or than our own record."""
        record_path, latest = self._keys.get_record_path(role), self._find_latest(role)
        record = _read_metadata(record_path, role)
        expected_version = max(min_version, self._next(role) - 1, record.signed.version if record else 0)
        is_recorded = record and record.signed.version == expected_version
        if latest and latest.signed.version == expected_version and (not is_recorded or latest == record):
            return latest
        advice = f"copy {record_path} to it" if is_recorded else "restore it from your backup"
        raise InputError(
            f"{self._repo / f'{expected_version}.{role}.json'} is missing or was changed after signing, "
            f"and signing without it could undo a recall; {advice}"
        )

    def _record_published(self, versions: dict[str, int]) -> None:
        with suppress(InputError):  # keys may be on a read-only volume
            for role, version in versions.items():
                content = (self._repo / f"{version}.{role}.json").read_bytes()
                write_atomically(self._keys.get_record_path(role), content, private=True)

    def _check_ours(self, root: bool, targets: bool) -> None:
        """A lost targets key can be vouched for by the root."""
        held = {role: [signer.public_key for signer in self._keys.held(role).values()] for role in ("root", "targets")}
        root_is_ours = _is_signed(self._stored["root"], held["root"])
        targets_keys = [self._root.keys[key_id] for key_id in self._root.roles["targets"].keyids]
        vouched = targets_keys if root_is_ours else []
        if not targets and not _is_signed(self._stored["targets"], targets_keys):
            raise InputError(f"the targets metadata in {self._repo} was changed after signing; restore your copy")
        for role, to_sign, is_ours in (
            ("root", root, root_is_ours),
            ("targets", targets, _is_signed(self._stored["targets"], held["targets"] + vouched)),
        ):
            if to_sign and not is_ours:
                self._signer("root" if role in self._rotating else role)  # a missing key is the likelier cause
                raise InputError(f"the {role} metadata in {self._repo} was changed after signing; restore your copy")

    def _signer(self, role: str) -> Signer:
        held = self._keys.held(role)
        for key_id in self._root.roles[role].keyids:
            if key_id in held:
                return held[key_id]
        cure = "" if role == "root" else f", or replace it with --rotate {role}"
        raise InputError(f"{self._keys.folder} lacks the {role} key of {self._repo}; bring its file back{cure}")

    def _stage(self, name: str, signed: Signed, *signers: Signer) -> None:
        metadata: Metadata[Any] = Metadata(signed)
        for signer in signers:
            metadata.sign(signer, append=True)
        self._files[self._repo / name] = metadata.to_bytes()

    def _tidy(self, retired: dict[str, list[str]]) -> None:
        for role, key_ids in retired.items():
            for key_id in key_ids:
                self._keys.discard(role, key_id)
        superseded = [path for role in ("targets", "snapshot") for path in self._numbered(role)[: -1 - SUPERSEDED_KEPT]]
        for path in superseded + [self._file_of(each) for each in releases(self.targets) if each.recalled]:
            path.unlink(missing_ok=True)

    def _file_of(self, release: Release) -> Path:
        return self._repo / "targets" / release.target.get_prefixed_paths()[0]

    def _numbered(self, role: str) -> list[Path]:
        return sorted((path for path in self._repo.glob(f"*.{role}.json") if _number(path)), key=_number)

    def _next(self, role: str) -> int:
        return max(map(_number, self._numbered(role)), default=0) + 1

    def _latest(self, role: str) -> Metadata[Any]:
        if metadata := self._find_latest(role):
            return metadata
        raise InputError(f"the {role} metadata in {self._repo} is missing or damaged; restore your copy")

    def _find_latest(self, role: str) -> Metadata[Any] | None:
        return _read_metadata(paths[-1], role) if (paths := self._numbered(role)) else None


def _read_metadata(path: Path, role: str) -> Metadata[Any] | None:
    """Return None if the file is missing, damaged, or of another role."""
    with suppress(RepositoryError, FileNotFoundError):
        if (metadata := Metadata[Any].from_bytes(path.read_bytes())).signed.type == role:
            return metadata
    return None


def _number(path: Path) -> int:
    return int(digits) if (digits := path.name.partition(".")[0]).isdecimal() else 0


def _is_signed(metadata: Metadata[Any], keys: Collection[Key]) -> bool:
    for key in keys:
        with suppress(KeyError, UnverifiedSignatureError):
            key.verify_signature(metadata.signatures[key.keyid], metadata.signed_bytes)
            return True
    return False
