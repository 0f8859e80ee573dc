"""Who may use the dashboard, and which visitor a browser is."""

import re
import secrets
from ipaddress import ip_address
from typing import Any

COOKIE = "factorscope_visitor"


def from_this_machine(request: Any) -> bool:
    """Judged by the socket's peer. Tornado's `remote_ip` can be set by a header, so is not used."""
    try:
        peer = ip_address(request.connection.context.address[0])
    except (AttributeError, IndexError, TypeError, ValueError):
        return False
    return (getattr(peer, "ipv4_mapped", None) or peer).is_loopback


def visitor_of(cookies: dict[str, str]) -> str:
    """The secret that this browser was given, or a new one."""
    secret = cookies.get(COOKIE, "")
    return secret if re.fullmatch("[0-9a-f]{32}", secret) else secrets.token_hex(16)
