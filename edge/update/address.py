"""A repository's URL or directory, split into the part that may be shown and the credentials, which never are."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import SplitResult, quote, unquote, unquote_to_bytes, urlsplit

from firmware_bridge.errors import InputError

MASK = "***"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_ENCODING_ADVICE = "in a password, token or path, write @ as %40, / as %2F, ? as %3F and # as %23"


@dataclass(frozen=True)
class RepositoryAddress:
    """`base_url` ends with a slash and has no user information or query. `authorization` is an HTTP header's value."""

    base_url: str = field(repr=False)
    authorization: str = field(default="", repr=False)
    query: str = field(default="", repr=False)

    def __str__(self) -> str:
        """A directory, or a server without the path, which may itself be a secret."""
        parts = urlsplit(self.base_url)
        return str(self.directory or f"{parts.scheme}://{parts.netloc}")

    @property
    def directory(self) -> Path | None:
        parts = urlsplit(self.base_url)
        return Path(unquote(parts.path, errors="surrogateescape")) if parts.scheme == "file" else None

    def is_same_server(self, url: str) -> bool:
        """Whether `url` may receive the credentials: its scheme, host and port are those of `base_url`."""
        return _get_origin(urlsplit(url)) == _get_origin(urlsplit(self.base_url))

    def add_query(self, url: str) -> str:
        """Return `url` with each parameter of `query` exactly once."""
        parts = urlsplit(self.remove_query(url))
        return parts._replace(query="&".join(filter(None, (parts.query, self.query)))).geturl()

    def remove_query(self, url: str) -> str:
        """Return `url` without the parameters that repeat one of `query`, as a redirect's often do."""
        parts, secrets = urlsplit(url), [unquote(pair) for pair in self.query.split("&") if pair]
        kept = [pair for pair in parts.query.split("&") if not any(each in unquote(unquote(pair)) for each in secrets)]
        return parts._replace(query="&".join(kept)).geturl()


def parse_address(location: str) -> RepositoryAddress:
    """Parse a URL or a directory. No error message repeats any part of a URL, since a malformed one can't be masked."""
    if "://" not in location:
        return _parse_directory(location)
    try:
        parts = urlsplit(location.strip())
        scheme, host, _ = _get_origin(parts)
    except ValueError:
        raise InputError(f"the update URL has no valid host and port; {_ENCODING_ADVICE}") from None
    if scheme == "file" and parts.netloc in ("", "localhost"):
        return _parse_directory(unquote(parts.path))
    if scheme not in _DEFAULT_PORTS:
        raise InputError("the update URL must begin with https:// or http://, or else name a directory")
    if not re.fullmatch(r"[\w.:%-]+", host) or "#" in location or _has_ambiguous_host(parts):
        raise InputError(f"the update URL is malformed or ambiguous; {_ENCODING_ADVICE}")
    user_info, _, server = parts.netloc.rpartition("@")
    if MASK in (user_info, parts.query):
        raise InputError(f"the update URL has {MASK} where handsay doctor masked its secret; put the secret back")
    if (user_info or parts.query) and scheme == "http" and not _is_loopback(host):
        raise InputError("the update URL has a password or a query, which http would send unencrypted; use https://")
    credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}".encode(errors="surrogateescape"))
    authorization = f"Basic {b64encode(credentials).decode()}" if user_info else ""
    return RepositoryAddress(
        f"{scheme}://{server}{_encode(parts.path).rstrip('/')}/", authorization, _encode(parts.query)
    )


def mask_secrets(location: str) -> str:
    """Return `location` with MASK for all that may be user information or a query, even if it is no valid URL."""
    if "://" not in location and os.path.exists(location):  # noqa: PTH110 (it never raises)
        return location
    match = re.match(r"\s*(?:https?|file)://", location, re.IGNORECASE)
    scheme = match[0] if match else ""
    user_info, at_sign, remainder = location.removeprefix(scheme).rpartition("@")
    if re.search("[?#]", user_info):  # the @ may be within a query, or the ? within a password
        return f"{scheme}{MASK}@{MASK}"
    return scheme + (MASK + at_sign if at_sign else "") + re.sub(r"(?s)[?#].*", f"?{MASK}", remainder)


def _parse_directory(path: str) -> RepositoryAddress:
    return RepositoryAddress(f"{Path(path).absolute().as_uri().rstrip('/')}/")


def _get_origin(parts: SplitResult) -> tuple[str, str, int | None]:
    return parts.scheme, parts.hostname or "", parts.port or _DEFAULT_PORTS.get(parts.scheme)


def _has_ambiguous_host(parts: SplitResult) -> bool:
    """Whether what parses as the host may be the start of user information that has an unescaped / or ? in it."""
    _, at_sign, remainder = f"{parts.path}?{parts.query}".rpartition("@")
    is_before_host = re.match(r"([\w-]+\.)+[^\W\d]{2,}[:/?]|(\d+\.){3}\d|localhost|\[", f"{remainder}/")
    return bool(at_sign and (is_before_host or not re.fullmatch(r"[\w-]+(\.[\w-]+)+", parts.netloc)))


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _encode(component: str) -> str:
    """Percent-encode what a request line can't carry, and leave existing escapes as they are."""
    return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", component), safe="%/?:@!$&'()*+,;=", errors="surrogateescape")
