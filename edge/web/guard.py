"""What every request must pass."""

import ipaddress
import secrets
import socket
from contextlib import suppress

from aiohttp import web
from aiohttp.typedefs import Handler

from edge.web.pairing import stored_token
from firmware_bridge.clock import SYSTEM_CLOCK, Clock

BURST, REQUESTS_PER_S, MOST_PEERS = 100, 20, 256
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def is_paired(request: web.Request) -> bool:
    scheme, _, shown = request.headers.get("Authorization", "").partition(" ")
    right = stored_token().encode()
    return bool(right) and scheme.lower() == "bearer" and secrets.compare_digest(shown.encode(errors="replace"), right)


class Guard:
    """The page's own files hold nothing of the wearer's, so they alone need no token."""

    def __init__(self, host: str, clock: Clock = SYSTEM_CLOCK) -> None:
        own = socket.gethostname().lower()
        self._names, self._clock = {host, "localhost", own, f"{own}.local"}, clock
        self._allowances: dict[tuple[str | None, bool], tuple[float, float]] = {}

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        paired = is_paired(request)
        if not self._admits(request.remote, paired):
            raise web.HTTPTooManyRequests(text="too many requests; wait a moment", headers={"Retry-After": "1"})
        if request.path.startswith("/api/") and not paired:
            cure = "open the link that handsay pair shows"
            raise web.HTTPUnauthorized(text=f"not paired; {cure}", headers={"WWW-Authenticate": "Bearer"})
        if not self._is_ours(request):
            raise web.HTTPForbidden(text="that is not this device's name; use its address")
        if request.headers.get("Origin", own := f"http://{request.host}").lower() != own.lower():
            raise web.HTTPForbidden(text="only the device's own page may ask")
        return await handler(request)

    def _is_ours(self, request: web.Request) -> bool:
        """Another site can point its own name at us, but it can't pose as an address."""
        with suppress(ValueError):
            host = (request.url.host or "").rstrip(".")
            return host in self._names or bool(ipaddress.ip_address(host))
        return False

    def _admits(self, peer: str | None, paired: bool) -> bool:
        """Strangers at the wearer's address have an allowance of their own, so that they can't use up the wearer's."""
        now = self._clock.now()
        left, then = self._allowances.pop((peer, paired), (BURST, now))
        left = min(left + (now - then) * REQUESTS_PER_S, BURST)
        self._allowances[peer, paired] = left - (left >= 1), now
        if len(self._allowances) > MOST_PEERS:
            del self._allowances[next(iter(self._allowances))]
        return left >= 1
