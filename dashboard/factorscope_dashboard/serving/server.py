"""The server behind `factorscope serve`: on loopback, or shared behind a password."""

import errno
import os
import secrets
import socket
import sys
import webbrowser
from contextlib import suppress
from importlib import import_module
from threading import Thread
from typing import Any

from panel.io.server import get_server

from factorscope.errors import InputError
from factorscope_dashboard.board import LOOK
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.shell import open_page

LOOPBACK = "127.0.0.1"
MIN_PASSWORD = 8


def make_server(port: int, password: str | None = None, address: str = LOOPBACK) -> Any:
    """With a password, any browser that reaches `address` may log in."""
    options: dict[str, Any] = {}
    if password is not None:
        if len(password) < MIN_PASSWORD:
            raise InputError(f"The password needs {MIN_PASSWORD} characters or more.")
        options = {
            "basic_auth": password,
            "cookie_secret": secrets.token_hex(32),
            "login_template": str(LOOK / "login.html"),
        }
    try:
        server: Any = get_server(
            {"/": lambda: open_page(shared=password is not None)},
            location=False,
            port=port,
            address=address,
            check_unused_sessions_milliseconds=2_000,
            **options,
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(f"Port {port} is in use: choose another with --port.") from error
    # Bokeh admits pages from localhost alone. A class may know this machine by any name.
    server._tornado.websocket_origins.add("*" if password else f"{LOOPBACK}:{server.port}")
    return server


def _import_ahead() -> None:
    """While the browser starts and the start page is read."""
    PAGES["themes"].load()
    import_module("factorscope.experiments.themes.experiment")


def run(port: int, *, browser: bool, share: bool) -> None:
    password = (
        (os.environ.get("FACTORSCOPE_PASSWORD") or secrets.token_urlsafe(9)) if share else None
    )
    server = make_server(port, password, "" if share else LOOPBACK)
    sys.setswitchinterval(0.001)  # so that a job in pure Python holds up the pages for less
    server.start()
    url = f"http://localhost:{server.port}/"
    print(f"factorscope is at {url} (Ctrl-C stops it)", flush=True)
    if share:
        print(f"Others open http://{socket.gethostname()}:{server.port}/", flush=True)
        print(f"Their password is {password}", flush=True)
    Thread(target=_import_ahead, daemon=True).start()
    if browser:
        Thread(target=webbrowser.open, args=[url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.io_loop.start()
