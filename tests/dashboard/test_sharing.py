"""Who is let in. All traffic is on loopback: another machine is a mocked peer address."""

import os
import re
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from socket import SHUT_WR, create_connection
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
import requests
import websocket
from bokeh.util.token import generate_jwt_token, generate_session_id, get_token_payload
from playwright.sync_api import expect
from tornado import httpserver

from factorscope.errors import InputError
from factorscope_dashboard.serving import gate
from factorscope_dashboard.serving.access import COOKIE, refusal, visitor_of
from factorscope_dashboard.uploads import MAX_UPLOAD_BYTES, Uploads

APP = Path(__file__).parents[2] / "dashboard" / "app.py"
ELSEWHERE = "192.0.2.7"  # reserved for examples, and never contacted
REFUSAL = "serves only the machine that it runs on"
WRONG_NAME = "answers only to localhost"
HUB = "hub.example"  # a reserved name: it appears in headers alone, or is mapped to loopback
PASSWORD = "open sesame"

# `panel serve`, with every connection's peer replaced by argv[1].
BARE_SERVE = """
import sys, tornado.httpserver as h, panel.command
peer, real = sys.argv.pop(1), h._HTTPRequestContext.__init__
h._HTTPRequestContext.__init__ = lambda c, s, a, *r, **k: real(c, s, (peer, a[1]), *r, **k)
panel.command.main()
"""


def ask(url, method="GET", headers=None, **options):
    with requests.Session() as session:
        session.trust_env = False  # no proxy of the environment's
        return session.request(method, url, headers=headers, allow_redirects=False, **options)


def handshake(url, host, origin=None):
    """The status with which the server answers a browser's request for a websocket."""
    headers = {
        "Host": host,
        "Origin": origin or f"http://{host}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
        "Sec-WebSocket-Protocol": "bokeh, " + token_of(ask(url).text),
    }
    with closing(ask(f"{url.rstrip('/')}/ws", headers=headers, stream=True)) as answer:
        return answer.status_code


def token_of(html):
    found = re.search(r'"token":"([^"]+)"', html)
    return found[1] if found else "none"


@contextmanager
def proxy_to(url, path="", strip=False):
    """A proxy on another port that serves only `path` and keeps Host. With no path, a tunnel."""

    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)
            sink.shutdown(SHUT_WR)

    class Relay(BaseRequestHandler):
        def handle(self):
            head = self.request.recv(2**16).decode()
            if not re.match(rf"\w+ {re.escape(path)}/", head):
                self.request.sendall(b"HTTP/1.1 404 Not Found\r\n\r\n")
                return
            with create_connection(("127.0.0.1", urlsplit(url).port)) as onward:
                onward.sendall(
                    head.replace(path, "", strip).replace("keep-alive", "close").encode()
                )
                Thread(target=copy, args=(self.request, onward), daemon=True).start()
                copy(onward, self.request)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()


@pytest.fixture
def tab(browser, chromium_path):
    """A browser to which every name means loopback. It must stay on the site that it opened."""
    rules = ["--host-resolver-rules=MAP * 127.0.0.1", "--no-proxy-server"]
    with browser.browser_type.launch(executable_path=chromium_path, args=rules) as mapped:
        page, sites, errors = mapped.new_page(), set(), []
        page.set_default_timeout(30_000)
        page.on("request", lambda request: sites.add(urlsplit(request.url).netloc))
        page.on("response", lambda answer: answer.status == 404 and errors.append(answer.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert (len(sites - {""}), errors) == (1, [])


def wait_until_connected(tab):
    """The page's content comes over the websocket."""
    tab.wait_for_function("window.Bokeh?.documents[0]?.is_idle")


def sign_in(tab, password):
    tab.get_by_label("password").press_sequentially(password)
    tab.keyboard.press("Enter")


@pytest.fixture
def from_elsewhere(monkeypatch):
    real = httpserver._HTTPRequestContext.__init__

    def mocked(context, stream, address, *rest, **named):
        real(context, stream, (ELSEWHERE, address[1]), *rest, **named)

    monkeypatch.setattr(httpserver._HTTPRequestContext, "__init__", mocked)


@pytest.fixture
def launch(tmp_path):
    """Start a server process, and give it with its listening sockets once it says `ready`."""
    started = []

    def start(*command, ready):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(process := subprocess.Popen(command, cwd=tmp_path, **output))
        assert any(ready in line for line in process.stdout)
        sockets = psutil.Process(process.pid).net_connections()
        return process, [one.laddr for one in sockets if one.status == psutil.CONN_LISTEN]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(
    ("peer", "admitted"),
    [
        (("127.0.0.1", 1), True),
        (("::1", 1, 0, 0), True),
        (("::ffff:127.0.0.1", 1, 0, 0), True),
        ((ELSEWHERE, 1), False),
        ((f"::ffff:{ELSEWHERE}", 1, 0, 0), False),
        (("10.0.0.2", 1), False),
        (None, False),
    ],
)
def test_only_a_loopback_peer_is_this_machine(peer, admitted):
    connection = SimpleNamespace(context=SimpleNamespace(address=peer))
    request = SimpleNamespace(
        connection=connection, host="localhost", headers={}, query_arguments={}
    )
    assert (REFUSAL not in refusal(request)) is admitted


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "127.0.0.1:81", "[::1]:5006"])
def test_a_loopback_name_is_served_on_any_port(server_url, host):
    assert ask(server_url, headers={"Host": host}).status_code == 200
    assert handshake(server_url, host) == 101


@pytest.mark.parametrize("host", [HUB, f"localhost.{HUB}:5006", f"127.0.0.1.{HUB}", ELSEWHERE])
def test_any_other_name_is_refused(server_url, host):
    for header in ("Host", "X-Forwarded-Host"):
        answer = ask(server_url, headers={header: host})
        assert (answer.status_code, WRONG_NAME in answer.text) == (403, True)
    assert handshake(server_url, host) == 403
    assert handshake(server_url, "localhost:9000", origin=f"http://{host}") == 403


def test_only_the_declared_proxy_is_trusted(serving, request):
    with serving(proxy_hosts=[HUB]) as url:
        assert handshake(url, HUB) == 101
        assert handshake(url, "localhost", origin=f"https://{HUB}") == 101  # Host rewritten
        assert handshake(url, f"other.{HUB}") == 403
        request.getfixturevalue("from_elsewhere")
        assert REFUSAL in ask(url, headers={"Host": HUB}).text


@pytest.mark.parametrize(
    "link", ["?bokeh-session-id=known", "autoload.js?bokeh-autoload-element=a"]
)
def test_no_other_site_can_get_hold_of_a_session(server_url, link):
    assert ask(server_url + link).status_code == 403


def test_a_tunnel_to_another_port_works(server_url, tab):
    with proxy_to(server_url) as port:
        tab.goto(f"http://localhost:{port}/")
        wait_until_connected(tab)
        expect(tab).to_have_title("Start · factorscope")


@pytest.mark.parametrize("password", [None, PASSWORD])
@pytest.mark.parametrize("strip", [True, False])
def test_a_path_prefix_works_from_sign_in_to_sign_out(serving, tab, strip, password):
    path = "/user/a@b.example/proxy/5006"
    options = {"password": password} if password else {"proxy_hosts": [HUB]}
    with (
        serving(prefix="" if strip else path, **options) as url,
        proxy_to(url, path, strip) as port,
    ):
        site = f"http://{HUB}:{port}{path}"
        tab.goto(f"{site}/?page=nowhere")
        if password:
            sign_in(tab, password)
        expect(tab.get_by_text("There is no page 'nowhere'.")).to_be_visible()
        assert {cookie["path"] for cookie in tab.context.cookies()} == {path}
        if password:
            tab.goto(f"{site}/logout")
            tab.goto(f"{site}/")
            assert tab.url == f"{site}/login"


def test_the_visitors_cookie_comes_by_header_and_is_renewed(server_url):
    first = ask(server_url)
    [cookie] = first.cookies
    assert (cookie.name, cookie.has_nonstandard_attr("HttpOnly")) == (COOKIE, True)
    assert cookie.expires > time.time() + 360 * 86400
    assert get_token_payload(token_of(first.text))["cookies"] == {COOKIE: cookie.value}
    assert "document.cookie" not in first.text
    assert ask(server_url, cookies=first.cookies).cookies[COOKIE] == cookie.value


@pytest.mark.parametrize("peer", ["127.0.0.1", ELSEWHERE])
def test_a_bare_panel_serve_goes_by_the_peer_and_not_by_headers(launch, peer):
    serve = ["serve", APP, "--address", "127.0.0.1", "--port", "0", "--use-xheaders"]
    _, [socket] = launch(sys.executable, "-c", BARE_SERVE, peer, *serve, ready="process id")
    claimed = ELSEWHERE if peer == "127.0.0.1" else "127.0.0.1"
    headers = {"X-Forwarded-For": claimed, "X-Real-Ip": claimed}
    url = f"http://127.0.0.1:{socket.port}/app"
    html = ask(url, headers=headers).text
    assert (REFUSAL in html, "<script" in html) == (peer == ELSEWHERE, peer != ELSEWHERE)


def test_a_bare_panel_serve_answers_to_no_other_name(launch):
    serve = ["-m", "panel", "serve", APP, "--address", "127.0.0.1", "--port", "0"]
    _, [socket] = launch(sys.executable, *serve, ready="process id")
    url = f"http://127.0.0.1:{socket.port}/app"
    html = ask(url, headers={"Host": HUB}).text
    assert (WRONG_NAME in html, "<script" in html) == (True, False)
    assert "<script" not in ask(f"{url}?bokeh-session-id=known").text

    def models_sent(host):  # to a websocket that opens a session of its own
        token = generate_jwt_token(generate_session_id())
        options = {"host": host, "origin": f"http://{host}", "subprotocols": ["bokeh", token]}
        with closing(
            websocket.create_connection(f"ws{url[4:]}/ws", 60, http_no_proxy=["*"], **options)
        ) as ws:
            assert "ACK" in "".join(ws.recv() for _ in range(3))
            for part in ('{"msgid": "1", "msgtype": "PULL-DOC-REQ"}', "{}", "{}"):
                ws.send(part)
            return "".join(ws.recv() for _ in range(3))

    assert "Speakers" in models_sent("localhost:9000")
    assert "Speakers" not in models_sent(HUB)


def test_serve_listens_on_loopback_from_any_folder_and_stops_on_ctrl_c(launch):
    command = Path(sys.executable).with_name("factorscope")
    process, sockets = launch(command, "serve", "--port", "0", "--no-browser", ready="is at")
    assert [socket.ip for socket in sockets] == ["127.0.0.1"]
    assert (
        "<title>Start · factorscope" in ask(f"http://127.0.0.1:{sockets[0].port}/").content.decode()
    )
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 0


def test_another_machine_is_refused_by_default(server_url, tab, from_elsewhere):
    tab.goto(f"{server_url}?page=themes")
    expect(tab.get_by_role("alert")).to_contain_text(REFUSAL)


def test_a_shared_server_admits_it_with_the_password_only(serving, tab, from_elsewhere):
    with serving(password=PASSWORD) as url:
        assert handshake(url, HUB) == 403
        tab.goto(f"{url}?page=nowhere")
        sign_in(tab, "wrong")
        expect(tab.get_by_role("alert")).to_have_text("That is not the password.")
        sign_in(tab, PASSWORD)
        expect(tab.get_by_text("There is no page 'nowhere'.")).to_be_visible()


@pytest.mark.parametrize("proxy_hosts", [[], [HUB]])
def test_wrong_passwords_from_one_address_wait_in_line(serving, monkeypatch, proxy_hosts):
    monkeypatch.setattr(gate, "WRONG_PASSWORD_SECONDS", 0.2)
    with serving(password=PASSWORD, proxy_hosts=proxy_hosts) as url, ThreadPoolExecutor(5) as pool:

        def guess(number):
            claimed = f"192.0.2.{number}" + (f", {ELSEWHERE}" if proxy_hosts else "")
            return ask(f"{url}login", "POST", {"X-Forwarded-For": claimed}, data={"password": "é"})

        started = time.monotonic()
        assert not any(answer.cookies for answer in pool.map(guess, range(5)))
        assert time.monotonic() - started > 0.99


def test_bad_options_and_a_taken_port_get_a_sentence(serving, server_url):
    with pytest.raises(InputError, match="8 characters"), serving(password=""):
        pass
    with pytest.raises(InputError, match="a name such as"), serving(proxy_hosts=["*"]):
        pass
    with pytest.raises(InputError, match="a path such as"), serving(prefix=f"https://{HUB}/a"):
        pass
    port = int(server_url.strip("/").rsplit(":")[-1])
    with pytest.raises(InputError, match=f"Port {port} is in use"), serving(port=port):
        pass


def test_a_browser_can_name_no_path(visit, tmp_path):
    (file := tmp_path / "private.csv").write_text("text,label\nsecret,one\n")
    visit.open("themes", corpus=file, tab="data", spaces=1, topics=2, iterations=1, size=2)
    expect(visit.page.locator(".notices")).to_contain_text("must be one of those in its menu")
    assert "corpus" not in visit.settings()
    expect(visit.card("corpus")).to_contain_text("transit (synthetic)")


def test_a_cookie_cannot_name_the_notebooks_visitor():
    assert visitor_of("notebook") != "notebook"
    assert visitor_of("ab" * 16) == "ab" * 16


def test_uploads_stay_in_a_private_folder_and_go_with_their_results():
    mine = Uploads("one")
    upload = mine.receive("themes", [("../../calls.csv", 3)]).write(b"abc")
    assert upload.path.parent == upload.folder
    assert (upload.path.suffix, upload.path.read_bytes()) == (".csv", b"abc")
    upload.cache.put("result", "private")
    if os.name == "posix":
        for path in (upload.path, upload.folder, mine.folder, upload.cache.folder):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert (list(mine.of("themes")), Uploads("two").of("themes")) == ([upload.id], {})
    upload.delete()
    assert (mine.of("themes"), upload.cache.size()) == ({}, 0)
    upload.cache.put("late result", "private")
    assert upload.cache.size() == 0


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([("a.csv", MAX_UPLOAD_BYTES + 1)], "at most"),
        ([("a.csv", 0)], "empty"),
        ([("a.csv", 9), ("b.csv", -5)], "empty"),
        ([("a.csv", 1), ("A.csv", 1)], "one name"),
    ],
)
def test_bad_uploads_are_refused_before_any_byte(files, message):
    with pytest.raises(InputError, match=message):
        Uploads("three").receive("themes", files)


def test_no_more_is_taken_than_was_declared():
    uploads = Uploads("four")
    with pytest.raises(InputError, match="changed while"):
        uploads.receive("themes", [("a.csv", 2)]).write(b"abc")
    assert uploads.of("themes") == {}
