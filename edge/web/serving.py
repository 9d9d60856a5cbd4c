"""The HTTP server on a listening socket."""

import asyncio
import logging
import socket

from aiohttp import web

from edge.web.routes import application

MOST_CONNECTIONS = 64
IDLE_S = 30.0


async def serve(host: str, listener: socket.socket, closing: socket.socket) -> None:
    """Until `closing` can be read."""
    silent = logging.Logger("page", logging.CRITICAL)  # or anyone on the network could fill the log
    runner = web.AppRunner(
        application(host),
        handler_cancellation=True,
        shutdown_timeout=0.1,
        access_log=None,
        logger=silent,
        keepalive_timeout=IDLE_S,
        auto_decompress=False,
    )
    await runner.setup()

    def connection() -> asyncio.Protocol:
        """Connections that never speak must not use up the descriptors that the glove and the voice need."""
        assert runner.server
        for oldest in runner.server.connections[:-MOST_CONNECTIONS]:
            if oldest.transport:
                oldest.transport.abort()
        return runner.server()

    loop = asyncio.get_running_loop()
    server = await loop.create_server(connection, sock=listener, backlog=MOST_CONNECTIONS)
    closing.setblocking(False)
    await loop.sock_recv(closing, 1)
    server.close()
    await runner.cleanup()
