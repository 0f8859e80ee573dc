"""The check before every page and websocket of `factorscope serve`, and the sign-in behind it.

Redirects and cookies name no path but the server's own prefix, so that they also hold behind a
proxy which strips a prefix that we never see.
"""

import asyncio
import secrets
from collections.abc import Collection
from http.cookies import SimpleCookie
from importlib.resources import files
from typing import Any, cast
from weakref import WeakValueDictionary

from bokeh.server.auth_provider import AuthProvider
from tornado.template import Template
from tornado.web import Finish, HTTPError, RequestHandler
from tornado.websocket import WebSocketHandler

from factorscope_dashboard.serving.access import (
    COOKIE,
    COOKIE_DAYS,
    is_loopback,
    peer_of,
    refusal,
    visitor_of,
)

SIGNED_IN = "factorscope_signed_in"
SIGNED_IN_DAYS = 1
WRONG_PASSWORD_SECONDS = 1.0


class Gate(AuthProvider):
    """Admits this machine or, given a password, whoever has signed in with it."""

    def __init__(self, password: str | None, prefix: str, proxy_hosts: Collection[str]) -> None:
        self._password, self._prefix, self._proxy_hosts = password, prefix, proxy_hosts
        self._attempts: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        super().__init__()

    @property
    def get_user_async(self) -> Any:
        return self._admit

    @property
    def login_url(self) -> str:
        return "/login"

    @property
    def endpoints(self) -> Any:
        if self._password is None:
            return []
        return [("/login", _SignIn, {"gate": self}), ("/logout", _SignOut, {"gate": self})]

    async def _admit(self, handler: RequestHandler) -> str:
        request, shared = handler.request, self._password is not None
        if page := refusal(request, shared=shared, proxy_hosts=self._proxy_hosts):
            handler.set_status(403)
            raise Finish(page)
        if shared and not handler.get_signed_cookie(SIGNED_IN, max_age_days=SIGNED_IN_DAYS):
            if isinstance(handler, WebSocketHandler):
                raise HTTPError(403)
            self.redirect(handler, "login")
            raise Finish
        visitor = visitor_of(handler.get_cookie(COOKIE))
        cookies = cast(SimpleCookie, request.cookies)
        cookies[COOKIE] = visitor  # for the session that this very request opens
        handler.set_cookie(COOKIE, visitor, expires_days=COOKIE_DAYS, **self.cookie_scope(handler))
        return "visitor"

    def redirect(self, handler: RequestHandler, page: str) -> None:
        """The query goes along, so that a link outlives the sign-in."""
        query = handler.request.query
        handler.redirect(f"{self._prefix or '.'}/{page}" + (f"?{query}" if query else ""))

    def cookie_scope(self, handler: RequestHandler) -> dict[str, Any]:
        """Given an empty path, a browser keeps the cookie to the folder in its address bar."""
        https = handler.request.headers.get("X-Forwarded-Proto") == "https"
        return {"path": self._prefix, "httponly": True, "samesite": "Lax", "secure": https}

    async def check_password(self, request: Any, attempt: str) -> bool:
        """An address's attempts form a queue, so sending many at once gains nothing."""
        async with self._attempts.setdefault(self._address_of(request), asyncio.Lock()):
            if self._password and secrets.compare_digest(attempt.encode(), self._password.encode()):
                return True
            await asyncio.sleep(WRONG_PASSWORD_SECONDS)
            return False

    def _address_of(self, request: Any) -> str:
        """Only a declared proxy is believed, and only in the entry that it added itself."""
        peer = peer_of(request)
        if self._proxy_hosts and is_loopback(peer):
            return str(request.headers.get("X-Forwarded-For", peer)).split(",")[-1].strip()
        return peer


class _SignIn(RequestHandler):
    def initialize(self, gate: Gate) -> None:
        self.gate = gate

    def get(self) -> None:
        self._show_form(wrong=False)

    async def post(self) -> None:
        attempt = self.get_body_argument("password", "", strip=False)
        if await self.gate.check_password(self.request, attempt):
            self.set_signed_cookie(SIGNED_IN, "yes", SIGNED_IN_DAYS, **self.gate.cookie_scope(self))
            self.gate.redirect(self, "")
        else:
            self._show_form(wrong=True)

    def _show_form(self, *, wrong: bool) -> None:
        form = files("factorscope_dashboard").joinpath("look/login.html").read_bytes()
        self.write(Template(form).generate(wrong=wrong))


class _SignOut(RequestHandler):
    def initialize(self, gate: Gate) -> None:
        self.gate = gate

    def get(self) -> None:
        self.clear_cookie(SIGNED_IN, **self.gate.cookie_scope(self))
        self.gate.redirect(self, "login")
