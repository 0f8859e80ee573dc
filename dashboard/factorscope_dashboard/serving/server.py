"""The server behind `factorscope serve`: on loopback, or shared behind a password."""

import errno
import logging
import os
import re
import secrets
import socket
import sys
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from threading import Thread
from typing import Any

from panel.io.server import get_server

from factorscope.errors import InputError
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.serving.access import COOKIE
from factorscope_dashboard.serving.gate import Gate
from factorscope_dashboard.serving.jobs import JOBS
from factorscope_dashboard.shell import open_page

LOOPBACK = "127.0.0.1"
MIN_PASSWORD = 8


def make_server(
    port: int,
    password: str | None = None,
    address: str = LOOPBACK,
    prefix: str = "",
    proxy_hosts: Sequence[str] = (),
) -> Any:
    """With a password, any browser that reaches `address` may sign in."""
    _check_options(password, prefix, proxy_hosts)
    prefix = f"/{prefix.strip('/')}".rstrip("/")
    # Visitors may reach this machine by any name. Another site's websocket lacks a signed token,
    # so Bokeh's warning about the wildcard does not apply.
    origins = ["*"] if password else list(proxy_hosts)
    logging.getLogger("bokeh.server.util").setLevel(logging.ERROR)
    try:
        return get_server(
            {"/": lambda: open_page(admitted=True)},
            location=False,
            port=port,
            address=address,
            prefix=prefix,
            websocket_origin=origins,
            auth_provider=Gate(password, prefix, proxy_hosts),
            cookie_secret=secrets.token_hex(32),
            sign_sessions=True,
            secret_key=secrets.token_hex(32).encode(),
            include_cookies=[COOKIE],  # a page's scripts can read its token
            include_headers=[],
            check_unused_sessions_milliseconds=2_000,
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(f"Port {port} is in use: choose another with --port.") from error


def _check_options(password: str | None, prefix: str, proxy_hosts: Sequence[str]) -> None:
    if password is not None and len(password) < MIN_PASSWORD:
        raise InputError(f"The password needs {MIN_PASSWORD} characters or more.")
    if not re.fullmatch(r"[\w/.@%~-]*", prefix, re.ASCII):
        raise InputError(f"--prefix takes a path such as /services/factorscope, not {prefix!r}.")
    for host in proxy_hosts:
        if not re.fullmatch(r"[\w.-]+(:\d+)?", host, re.ASCII):
            raise InputError(f"--proxy-host takes a name such as hub.example.org, not {host!r}.")


def _import_ahead() -> None:
    """While the browser starts and the start page is read."""
    PAGES["themes"].load()
    import_module("factorscope.experiments.themes.experiment")


def run(
    port: int, *, browser: bool, share: bool, prefix: str = "", proxy_hosts: Sequence[str] = ()
) -> None:
    password = None
    if share:
        password = os.environ.get("FACTORSCOPE_PASSWORD") or secrets.token_urlsafe(9)
    server = make_server(port, password, "" if share else LOOPBACK, prefix, proxy_hosts)
    if share:
        JOBS.share()
    sys.setswitchinterval(0.001)  # so that a job in pure Python holds up the pages for less
    server.start()
    url = f"http://localhost:{server.port}{server.prefix}/"
    print(f"factorscope is at {url} (Ctrl-C stops it)", flush=True)
    if share:
        print(
            f"Others open http://{socket.gethostname()}:{server.port}{server.prefix}/", flush=True
        )
        print(f"Their password is {password}", flush=True)
    Thread(target=_import_ahead, daemon=True).start()
    if browser:
        Thread(target=webbrowser.open, args=[url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.io_loop.start()
