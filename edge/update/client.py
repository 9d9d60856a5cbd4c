"""A repository as a device sees it: only what the trusted root vouches for."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

from tuf.api import exceptions as tuf
from tuf.api.metadata import Metadata, Root, Targets, Timestamp
from tuf.ngclient import Updater, UpdaterConfig

from edge.store.atomic import make_folder, write_atomically
from edge.store.installed import updates_folder
from edge.store.places import SUFFIX
from edge.update.address import RepositoryAddress, mask_secrets, parse_address
from edge.update.fetcher import STALL_S, Fetcher
from edge.update.repository import MAX_MODEL_BYTES, SIGNED_AT, Release, identity
from firmware_bridge.errors import HandsayError, InputError

CLOCK_SLACK = timedelta(days=1)
SPARE_BYTES = 4 << 20
"""An update leaves this much of the disk for the wearer's takes."""


class Refused(HandsayError):
    """Something that the repository offers won't be installed."""


class Postponed(HandsayError):
    """Nothing is wrong that time can't mend."""


class Client:
    """python-tuf works in a scratch folder, since it neither syncs its files nor lets the home's group read them."""

    def __init__(self, address: RepositoryAddress, root: bytes, scratch: Path, stall_s: float) -> None:
        self._address, self._scratch = address, scratch
        self._kept = updates_folder() / "trusted" / identity(Metadata[Root].from_bytes(root).signed)
        if self._kept.is_dir():
            shutil.copytree(self._kept, scratch / "metadata", copy_function=shutil.copyfile)
        url, fetcher, metadata = address.base_url, Fetcher(address, stall_s), str(scratch / "metadata")
        self._tuf = Updater(metadata, url, None, f"{url}targets/", fetcher, bootstrap=root)

    def refresh(self) -> Targets:
        metadata = self._scratch / "metadata"
        with _explaining(self._address, "the repository's metadata"):
            try:
                self._tuf.refresh()
            finally:  # whatever was verified guards against a replay from now on
                self._keep(metadata)
        signed_at = (
            Metadata[Timestamp].from_file(str(metadata / "timestamp.json")).signed.unrecognized_fields[SIGNED_AT]
        )
        if datetime.now(timezone.utc) + CLOCK_SLACK < datetime.fromisoformat(signed_at):
            raise Postponed(
                f"{_clock()}, but the repository was signed on {signed_at[:10]}; the clock must be set first"
            )
        return Metadata[Targets].from_file(str(metadata / "targets.json")).signed

    def download(self, release: Release) -> Path:
        """To a scratch file of the model's name."""
        version, length = release.version, release.target.length
        if length > MAX_MODEL_BYTES:
            raise Refused(f"{version} is larger than {MAX_MODEL_BYTES >> 20} MiB, the limit for an update")
        if shutil.disk_usage(make_folder(updates_folder())).free < length + SPARE_BYTES:
            raise Postponed(f"the disk is too full for {version}; free {(length + SPARE_BYTES) / 1e6:.0f} MB")
        with _explaining(self._address, str(version)):
            return Path(self._tuf.download_target(release.target, str(self._scratch / f"{version.name}{SUFFIX}")))

    def _keep(self, metadata: Path) -> None:
        for path in (*metadata.glob("root_history/*.json"), *metadata.glob("*.json")):
            kept, data = self._kept / path.relative_to(metadata), path.read_bytes()
            if not path.is_symlink() and not (kept.exists() and kept.read_bytes() == data):
                write_atomically(make_folder(kept.parent) / kept.name, data)


@contextmanager
def open_client(location: str, root: Path, stall_s: float = STALL_S) -> Iterator[Client]:
    """`location` is a URL or a directory."""
    address = parse_address(location)
    if address.directory and not os.path.isdir(address.directory):  # noqa: PTH112 (it raises nothing with the path)
        directory = mask_secrets(str(address.directory))
        raise Postponed(f"there is no directory {directory}; plug the stick in, or begin a URL with https://")
    if not os.path.exists(root):  # noqa: PTH110
        raise InputError(f"there is no file {mask_secrets(str(root))}; give the root.json that the maker gave")
    with root.open("rb") as file, TemporaryDirectory(prefix="handsay-update-") as scratch:
        try:
            client = Client(address, file.read(UpdaterConfig().root_max_length), Path(scratch), stall_s)
        except tuf.RepositoryError as error:
            raise InputError(f"{root} is no root to trust ({error}); use the root.json that the maker gave") from None
        yield client


@contextmanager
def _explaining(address: RepositoryAddress, what: str) -> Iterator[None]:
    try:
        yield
    except tuf.ExpiredMetadataError:
        raise Postponed(
            f"{what} has expired, or the clock is wrong: {_clock()}; if so, the maker must renew it"
        ) from None
    except tuf.UnsignedMetadataError:
        raise Refused(f"{what} is not signed by the trusted root's keys; check the URL and the root") from None
    except tuf.BadVersionNumberError as error:
        raise Refused(f"{what} is older than what this device has seen ({error}); get a fresh copy") from None
    except (tuf.LengthOrHashMismatchError, tuf.DownloadLengthMismatchError):
        raise Refused(f"{what} is not what the maker signed: it was cut short, changed or made longer") from None
    except tuf.RepositoryError as error:
        raise Refused(f"{what} is not valid ({error}); check that {address} has a handsay repository") from None
    except tuf.DownloadError as error:
        raise Postponed(
            f"can't get {what} from {address} ({error}); check the network, the clock and the URL"
        ) from None


def _clock() -> str:
    return f"this device takes it to be {datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC"
