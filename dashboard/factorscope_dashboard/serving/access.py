"""Which requests come from this machine, and which visitor a browser is."""

import re
import secrets
from collections.abc import Collection
from ipaddress import ip_address
from typing import Any

from tornado.httputil import split_host_and_port

COOKIE = "factorscope_visitor"
COOKIE_DAYS = 365

OTHER_MACHINE = (
    "This factorscope serves only the machine that it runs on. Its owner can admit others with "
    "<code>factorscope serve --share</code>."
)
OTHER_NAME = (
    "This factorscope answers only to localhost. If you reach it through a proxy that signs users "
    "in, such as JupyterHub, start it with <code>factorscope serve --proxy-host NAME</code>, where "
    "NAME is the host in your address bar."
)
EMBEDDED = "This factorscope opens as a page of its own, and cannot be embedded in another."


def is_loopback(address: str) -> bool:
    try:
        parsed = ip_address(address.strip("[]"))
    except ValueError:
        return False
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


def peer_of(request: Any) -> str:
    """The socket's other end. Tornado's `remote_ip` can be set by a header, so is not used."""
    try:
        return str(request.connection.context.address[0])
    except (AttributeError, IndexError, TypeError):
        return ""


def refusal(request: Any, *, shared: bool = False, proxy_hosts: Collection[str] = ()) -> str:
    """Why this request gets no page, as a page that says so. Empty if it may have one."""
    # With these, another site could choose a session's id, or read its token from a script.
    if any(name.startswith("bokeh-") for name in request.query_arguments):
        reason = EMBEDDED
    elif shared:
        return ""
    elif not is_loopback(peer_of(request)):
        reason = OTHER_MACHINE
    elif not all(_is_trusted(host, proxy_hosts) for host in _hosts_of(request)):
        reason = OTHER_NAME
    else:
        return ""
    return (
        '<!DOCTYPE html><html lang="en"><meta name="viewport" content="width=device-width">'
        '<title>factorscope</title><link rel="icon" href="data:,"><main><p role="alert" '
        f'style="font: 16px/1.5 system-ui; max-width: 34em; margin: 20vh auto">{reason}</p></main>'
    )


def _hosts_of(request: Any) -> list[str]:
    """The names by which the browser knows us. Any site can point its own name at 127.0.0.1."""
    forwarded = request.headers.get("X-Forwarded-Host", "").split(",")
    origin = request.headers.get("Origin", "").split("//")[-1]
    return [request.host, *(host.strip() for host in [*forwarded, origin] if host)]


def _is_trusted(host: str, proxy_hosts: Collection[str]) -> bool:
    """On any port, since a tunnel may end on another."""
    name, *proxies = (split_host_and_port(each.lower())[0] for each in [host, *proxy_hosts])
    return is_loopback(name) or name.split(".")[-1] == "localhost" or name in proxies


def visitor_of(cookie: str | None) -> str:
    """The secret that this browser was given, or a new one."""
    return cookie if cookie and re.fullmatch("[0-9a-f]{32}", cookie) else secrets.token_hex(16)
