"""A class on one server: thirty visitors at once, and the memory that 100 visits leave behind.

Thirty Chromiums would measure this machine's cores, so a visitor here is a websocket that speaks
the page's own protocol. Its times end when the answer arrives, before any painting.
"""

import asyncio
import json
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

from benchmarks.dashboard_rig import Server, serving
from benchmarks.measure import Table, empty_cache, print_tables

VISITORS, MOVES, VISITS = 30, 10, 100
CLASS_PAGE = "?page=themes&spaces=64"  # a short sweep for all to share
LONG_SWEEP = "?page=themes&iterations=5000"
SESSION_SECONDS = 20  # for the server to drop a closed session
_CELLS = [{"size": size, "gaussians": count} for size in (60, 80, 100, 120) for count in (32, 64)]


class Visitor:
    def __init__(self) -> None:
        self._sent, self._shown = 0, dict[str, Any]()

    async def open(self, url: str, query: str) -> "Visitor":
        html = (await AsyncHTTPClient().fetch(url + query, request_timeout=120)).body.decode()
        [token] = re.findall(r'"token":\s*"([^"]+)"', html)
        request = HTTPRequest(url.replace("http", "ws") + "ws", request_timeout=120)
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        await self._read()  # the server's acknowledgement
        await self._send("PULL-DOC-REQ", {})
        while "status" not in self._shown:
            await self._read()
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        await self._patch({"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready})
        await self._request({"do": "connect"})
        return self

    async def move(self, settings: dict[str, Any]) -> float:
        """Seconds until the page shows the result."""
        start = time.perf_counter()
        await self._request({"do": "set", "settings": _map(settings)})
        await self.until_done()
        return time.perf_counter() - start

    async def until_done(self) -> None:
        shown = self._shown
        while shown.get("answered") != str(self._sent) or shown["status"]["state"] == "computing":
            await self._read()
        if shown["status"]["state"] != "done" or shown["shown"]["notices"]:
            raise RuntimeError(f"A visitor's page failed: {shown}")

    def leave(self) -> None:
        self._socket.close()

    async def _request(self, request: dict[str, Any]) -> None:
        self._sent += 1
        change = {"attr": "request", "new": _map({"id": str(self._sent), **request})}
        await self._patch({"kind": "ModelChanged", "model": {"id": self._frame}, **change})

    async def _patch(self, event: dict[str, Any]) -> None:
        await self._send("PATCH-DOC", {"events": [event]})

    async def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": str(self._sent), "msgtype": kind}, {}, content):
            await self._socket.write_message(json.dumps(part))

    async def _read(self) -> None:
        if (frame := await self._socket.read_message()) is None:
            raise RuntimeError("The server closed a visitor's connection.")
        content = json.loads(frame) if isinstance(frame, str) else {}
        values = {event.get("attr"): event.get("new") for event in content.get("events", [])}
        if "doc" in content:
            frame = content["doc"]["roots"][0]["attributes"]["data"]
            self._frame = frame["id"]
            values = frame["attributes"]["state"]["attributes"]["data"]["attributes"]
        for name in values.keys() & {"shown", "status", "answered"}:
            value = values[name]
            self._shown[name] = dict(value["entries"]) if isinstance(value, dict) else value


def _map(entries: dict[str, Any]) -> dict[str, Any]:
    return {"type": "map", "entries": list(entries.items())}


async def _play(visitors: list[Visitor]) -> list[float]:
    """Each moves a slider about once a second."""

    async def play(seed: int, visitor: Visitor) -> list[float]:
        choose, times = random.Random(seed), []
        for _ in range(MOVES):
            await asyncio.sleep(choose.uniform(0.5, 1.5))
            times.append(await visitor.move(choose.choice(_CELLS)))
        return times

    played = await asyncio.gather(*map(play, range(len(visitors)), visitors))
    return [seconds for times in played for seconds in times]


def _spread(seconds: list[float]) -> str:
    return "median {:.0f} ms, 95th percentile {:.0f} ms".format(
        *1000 * np.percentile(seconds, [50, 95])
    )


async def _class(server: Server) -> Table:
    start = time.perf_counter()
    visitors = await asyncio.gather(
        *(Visitor().open(server.url, CLASS_PAGE) for _ in range(VISITORS))
    )
    await asyncio.gather(*(visitor.until_done() for visitor in visitors))
    filled = time.perf_counter() - start
    alone = await _play(visitors)
    sweeper = await Visitor().open(server.url, LONG_SWEEP)
    beside = await _play(visitors)
    for visitor in (sweeper, *visitors):
        visitor.leave()
    stored = Counter(server.logged("stored"))
    rows = [
        ["All pages complete, from an empty cache (64 spaces)", f"{filled:.1f} s"],
        [f"{len(alone)} cached moves", _spread(alone)],
        ["The same during another visitor's long sweep", _spread(beside)],
        ["Distinct stages computed", len(stored)],
        ["Stages computed more than once", sum(count > 1 for count in stored.values())],
        ["Errors", server.errors()],
    ]
    return Table(f"{VISITORS} visitors on the Themes page", ["What", "Measured"], rows)


async def _memory(server: Server) -> Table:
    async def megabytes() -> str:
        await asyncio.sleep(SESSION_SECONDS)
        return f"{server.process.memory_info().rss / 1e6:.0f}"

    rows = [["Before", await megabytes()]]
    for batch in (1, 2):
        for visit in range(VISITS):
            visitor = await Visitor().open(server.url, CLASS_PAGE)
            await visitor.move(_CELLS[visit % len(_CELLS)])
            visitor.leave()
        rows.append([f"After {batch * VISITS} more visits", await megabytes()])
    return Table("The server's memory, once the sessions have ended", ["When", "MB"], rows)


def run() -> Iterator[Table]:
    with empty_cache() as env, serving("dashboard", env) as server:
        yield asyncio.run(_class(server))
        yield asyncio.run(_memory(server))


if __name__ == "__main__":
    print_tables(run())
