"""Getting bytes from a web server or a directory, in bounded time."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPMessage, HTTPResponse, IncompleteRead
from queue import Empty, Full, Queue
from ssl import SSLEOFError
from typing import IO
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from tuf.api.exceptions import DownloadError, DownloadHTTPError, SlowRetrievalError
from tuf.ngclient import FetcherInterface

from edge.update.address import RepositoryAddress
from firmware_bridge.clock import SYSTEM_CLOCK, Clock

STALL_S = 20.0
SLOWEST_BYTES_PER_S = 1000
CHUNK_BYTES = 1 << 16
RETRY_DELAYS_S = (0.5, 1.0)


class InterruptedDownloadError(DownloadError):
    def __init__(self) -> None:
        super().__init__("the connection closed before the end of the file")


class _UnverifiedEnd(Exception):
    """The body ended with the connection and had no stated length, so only its content shows whether it is whole."""


class Fetcher(FetcherInterface):
    """A thread does the reading, since a socket's timeout starts again with each byte that a server dribbles.

    python-tuf sees only URLs without credentials, so that none can reach its log or its error messages.
    """

    def __init__(self, address: RepositoryAddress, stall_s: float = STALL_S, clock: Clock = SYSTEM_CLOCK) -> None:
        self._address, self._stall_s, self._clock = address, stall_s, clock
        self._opener = build_opener(_RedirectHandler(address))
        self._is_end_verified = True

    @contextmanager
    def download_file(self, url: str, max_length: int) -> Iterator[IO[bytes]]:
        """An interrupted download is retried after each of RETRY_DELAYS_S."""
        for delay_s in (*RETRY_DELAYS_S, None):
            with suppress(InterruptedDownloadError), super().download_file(url, max_length) as file:
                if self._is_end_verified or not _is_truncated(url, file, max_length):
                    yield file
                    return
            if delay_s is None:
                raise InterruptedDownloadError
            self._clock.wait(delay_s, threading.Event())

    def _fetch(self, url: str) -> Iterator[bytes]:
        chunks, abandoned, base_url = Queue[bytes | Exception](4), threading.Event(), self._address.base_url
        request = _build_request(self._address, base_url + quote(url.removeprefix(base_url)))
        threading.Thread(target=self._read, args=(request, chunks, abandoned), name="fetch", daemon=True).start()
        deadline, self._is_end_verified = self._clock.now() + self._stall_s, True
        try:
            while chunk := chunks.get(timeout=max(min(deadline - self._clock.now(), self._stall_s), 0)):
                if isinstance(chunk, Exception):
                    raise chunk
                deadline += len(chunk) / SLOWEST_BYTES_PER_S
                yield chunk
        except _UnverifiedEnd:
            self._is_end_verified = False
        except Empty:
            raise SlowRetrievalError("the download stalled") from None
        finally:
            abandoned.set()

    def _read(self, request: Request, chunks: Queue[bytes | Exception], abandoned: threading.Event) -> None:
        with suppress(Full):
            try:
                with self._opener.open(request, timeout=2 * self._stall_s) as response:
                    while (chunk := response.read1(CHUNK_BYTES)) and not abandoned.is_set():
                        chunks.put(chunk, timeout=self._stall_s)
                    chunks.put(_get_end_marker(response), timeout=self._stall_s)
            except Full:
                raise
            except Exception as error:
                chunks.put(_as_download_error(error), timeout=self._stall_s)


class _RedirectHandler(HTTPRedirectHandler):
    """Follows redirects, with the credentials only to the repository's own server."""

    def __init__(self, address: RepositoryAddress) -> None:
        self._address = address

    def redirect_request(
        self, req: Request, fp: IO[bytes], code: int, msg: str, headers: HTTPMessage, newurl: str
    ) -> Request:
        parts = urlsplit(newurl)
        if parts.scheme not in ("http", "https") or "@" in parts.netloc:
            fp.close()
            raise DownloadError("the server redirects to a URL that has a password, or is neither http nor https")
        return _build_request(self._address, newurl)


def _build_request(address: RepositoryAddress, url: str) -> Request:
    if not address.is_same_server(url):
        return Request(address.remove_query(url))
    headers = {"Authorization": address.authorization} if address.authorization else {}
    return Request(address.add_query(url), headers=headers)


def _get_end_marker(response: object) -> bytes | Exception:
    """`read1` returns no bytes at the end of the connection, whether or not Content-Length bytes have come."""
    if not isinstance(response, HTTPResponse) or response.chunked or response.length == 0:
        return b""
    return _UnverifiedEnd() if response.length is None else InterruptedDownloadError()


def _is_truncated(url: str, file: IO[bytes], max_length: int) -> bool:
    """A model's `max_length` is its signed length. Metadata is a JSON object of unknown length."""
    if not url.endswith(".json"):
        is_truncated = file.seek(0, 2) < max_length
    else:
        try:
            json.loads(content := file.read())
            is_truncated = False
        except ValueError:
            is_truncated = content.lstrip()[:1] in (b"", b"{")
    file.seek(0)
    return is_truncated


def _as_download_error(error: Exception) -> DownloadError:
    """An exception's own text is not used, since it may quote the URL or the server's reply."""
    if isinstance(error, DownloadError):
        return error
    if isinstance(error, HTTPError):
        error.close()
        return DownloadHTTPError(f"HTTP status {error.code}", error.code)
    cause = error.reason if isinstance(error, URLError) else error
    if isinstance(cause, FileNotFoundError):
        return DownloadHTTPError("no such file", 404)
    if isinstance(cause, IncompleteRead | ConnectionResetError | SSLEOFError):
        return InterruptedDownloadError()
    return DownloadError(getattr(cause, "strerror", None) or type(error).__name__)
