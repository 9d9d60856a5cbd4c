"""The page's files, and its way to the control socket. Nothing is decided here."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from aiohttp import web

from edge.runtime import messages as m
from edge.runtime.control import socket_address
from edge.web.guard import HEADERS, Guard, is_paired

PAGE = Path(__file__).with_name("page")
MAX_UPLOAD_BYTES = 64 << 20
STALL_S, REPLY_S, UPLOAD_S = 5.0, 300.0, 300.0
MOST_RELAYS = 16

Asked = m.Inquiry | m.Browse | m.Watch | m.Trace | m.Act | m.Say | m.Correct | m.Show | m.Lesson
"""Not those that name a file of the device's, nor one that could keep the source from the recognizer."""

_RELAYS = web.AppKey("relays", list[web.Request])


def application(host: str) -> web.Application:
    app = web.Application(middlewares=[Guard(host).check], client_max_size=m.MAX_REQUEST)
    app[_RELAYS] = []
    app.on_response_prepare.append(_add_headers)
    files = {f"/{path.name}": path for path in PAGE.iterdir()} | {"/": PAGE / "index.html"}
    app.add_routes(web.get(url, partial(_file, path)) for url, path in files.items())
    app.add_routes([web.get("/api/status", _status), web.post("/api/ask", _ask)])
    app.add_routes([web.get("/api/takes", _download), web.put("/api/takes", _upload)])
    return app


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


async def _file(path: Path, _: web.Request) -> web.StreamResponse:
    return web.FileResponse(path)


async def _status(_: web.Request) -> web.StreamResponse:
    return web.Response(body=msgspec.json.encode(await _outcome(m.Inquiry())), content_type="application/json")


async def _ask(request: web.Request) -> web.StreamResponse:
    try:
        asked = msgspec.json.decode(await asyncio.wait_for(request.read(), STALL_S), type=Asked)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise web.HTTPBadRequest(text=f"that is no request ({error})") from None
    except asyncio.TimeoutError:
        raise web.HTTPRequestTimeout(text="the request never ended") from None
    return await _relay(request, asked)


async def _download(request: web.Request) -> web.StreamResponse:
    with TemporaryDirectory() as folder:
        path = Path(folder, "signs.npz")
        await _outcome(m.Export(str(path), request.query.get("model", "")))
        return web.Response(body=path.read_bytes(), content_type="application/octet-stream")


async def _upload(request: web.Request) -> web.StreamResponse:
    if request.content_length is None:
        raise web.HTTPLengthRequired(text="say how long the file is")
    if request.content_length > MAX_UPLOAD_BYTES:
        limit = f"that file is larger than {MAX_UPLOAD_BYTES >> 20} MiB; use handsay teach --from"
        raise web.HTTPRequestEntityTooLarge(MAX_UPLOAD_BYTES, request.content_length, text=limit)

    async def receive() -> None:
        with path.open("wb") as file:
            async for chunk in request.content.iter_any():
                file.write(chunk)

    with TemporaryDirectory() as folder:
        path = Path(folder, "signs.npz")
        try:
            await asyncio.wait_for(receive(), UPLOAD_S)
        except asyncio.TimeoutError:
            raise web.HTTPRequestTimeout(text="the file never ended") from None
        return await _relay(request, m.Restore(str(path)))


async def _relay(request: web.Request, asked: m.Request) -> web.StreamResponse:
    """The replies as they come. A browser that stops reading is dropped, and so is the oldest of too many."""
    relays, response = request.app[_RELAYS], web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
    relays.append(request)
    try:
        for oldest in relays[:-MOST_RELAYS]:
            _drop(oldest)
        async with _connected(asked) as replies:
            await response.prepare(request)
            try:
                while (chunk := await asyncio.wait_for(replies.read(1 << 16), REPLY_S)) and is_paired(request):
                    await asyncio.wait_for(response.write(chunk), STALL_S)
            except (asyncio.TimeoutError, OSError):
                _drop(request)
        return response
    finally:
        relays[:] = [each for each in relays if each is not request]


async def _outcome(asked: m.Request) -> m.Reply:
    """The last reply."""
    async with _connected(asked) as replies:
        with suppress(asyncio.TimeoutError, OSError, IndexError):
            reply: m.Reply = msgspec.json.decode(
                (await asyncio.wait_for(replies.read(), REPLY_S)).splitlines()[-1], type=m.Reply
            )
            if isinstance(reply, m.Failure):
                raise web.HTTPConflict(text=reply.message)
            return reply
    raise web.HTTPServiceUnavailable(text="the recognizer gave no answer; try again")


@asynccontextmanager
async def _connected(asked: m.Request) -> AsyncIterator[asyncio.StreamReader]:
    try:
        with socket_address() as address:
            reader, writer = await asyncio.wait_for(asyncio.open_unix_connection(address), STALL_S)
    except (OSError, asyncio.TimeoutError):
        raise web.HTTPServiceUnavailable(text="the recognizer is starting; try again") from None
    with closing(writer):
        writer.write(msgspec.json.encode(asked) + b"\n")
        yield reader


def _drop(request: web.Request) -> None:
    if request.transport:
        request.transport.abort()
