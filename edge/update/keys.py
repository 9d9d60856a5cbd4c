"""The maker's private keys, a file for each."""

from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from securesystemslib.signer import CryptoSigner

from edge.store.atomic import write_atomically
from firmware_bridge.errors import InputError


class KeyRing:
    """Those of one repository. A new key gets a new file, so a rotation that is cut short loses none."""

    def __init__(self, folder: Path, repository: str) -> None:
        self.folder, self._repository = folder, repository

    def held(self, role: str) -> dict[str, CryptoSigner]:
        """By key id."""
        signers = map(_read, self.folder.glob(f"{role}-{self._repository}-*.pem"))
        return {signer.public_key.keyid: signer for signer in signers}

    def make(self, role: str) -> CryptoSigner:
        signer = CryptoSigner.generate_ed25519()
        write_atomically(self._path(role, signer.public_key.keyid), signer.private_bytes, private=True, shared=False)
        return signer

    def discard(self, role: str, key_id: str) -> None:
        self._path(role, key_id).unlink(missing_ok=True)

    def get_record_path(self, role: str) -> Path:
        """Where the copy of the last `role` metadata that was published with these keys is kept."""
        return self.folder / f"last-{role}-{self._repository}.json"

    def _path(self, role: str, key_id: str) -> Path:
        return self.folder / f"{role}-{self._repository}-{key_id[:8]}.pem"


def _read(path: Path) -> CryptoSigner:
    try:
        return CryptoSigner(load_pem_private_key(path.read_bytes(), None))
    except (ValueError, TypeError):
        raise InputError(f"{path} is not a private key without a password; restore it from your backup") from None
