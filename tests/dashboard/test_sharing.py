"""Who is let in. All traffic is on loopback: another machine is a mocked peer address."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.request import Request, urlopen

import psutil
import pytest
from playwright.sync_api import expect
from tornado import httpserver

from factorscope.errors import InputError
from factorscope_dashboard.serving.access import from_this_machine, visitor_of
from factorscope_dashboard.uploads import MAX_UPLOAD_BYTES, Uploads

APP = Path(__file__).parents[2] / "dashboard" / "app.py"
ELSEWHERE = "192.0.2.7"  # reserved for examples, and never contacted
REFUSAL = "serves only the machine that it runs on"

# `panel serve`, with every connection's peer replaced by argv[1].
BARE_SERVE = """
import sys, tornado.httpserver as h, panel.command
peer, real = sys.argv.pop(1), h._HTTPRequestContext.__init__
h._HTTPRequestContext.__init__ = lambda c, s, a, *r, **k: real(c, s, (peer, a[1]), *r, **k)
panel.command.main()
"""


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
    request = SimpleNamespace(connection=connection, remote_ip="127.0.0.1")
    assert from_this_machine(request) is admitted


@pytest.mark.parametrize("peer", ["127.0.0.1", ELSEWHERE])
def test_a_bare_panel_serve_goes_by_the_peer_and_not_by_headers(launch, peer):
    serve = ["serve", APP, "--address", "127.0.0.1", "--port", "0", "--use-xheaders"]
    _, [socket] = launch(sys.executable, "-c", BARE_SERVE, peer, *serve, ready="process id")
    claimed = ELSEWHERE if peer == "127.0.0.1" else "127.0.0.1"
    headers = {"X-Forwarded-For": claimed, "X-Real-Ip": claimed}
    with urlopen(Request(f"http://127.0.0.1:{socket.port}/app", headers=headers)) as answer:
        html = answer.read().decode()
    assert (REFUSAL in html, "<script" in html) == (peer == ELSEWHERE, peer != ELSEWHERE)


def test_serve_listens_on_loopback_from_any_folder_and_stops_on_ctrl_c(launch):
    command = Path(sys.executable).with_name("factorscope")
    process, sockets = launch(command, "serve", "--port", "0", "--no-browser", ready="is at")
    assert [socket.ip for socket in sockets] == ["127.0.0.1"]
    with urlopen(f"http://127.0.0.1:{sockets[0].port}/") as answer:
        assert "<title>Start · factorscope" in answer.read().decode()
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 0


def test_another_machine_is_refused_by_default(visit, from_elsewhere):
    visit.page.goto(f"{visit.url}?page=themes")
    expect(visit.page.get_by_role("alert")).to_contain_text(REFUSAL)


def test_a_shared_server_admits_it_with_the_password_only(serving, new_visit, from_elsewhere):
    with serving(password="open sesame") as url:
        visit = new_visit(url)
        visit.page.goto(f"{url}?page=nowhere")
        for password in ("wrong", "open sesame"):
            visit.page.wait_for_url("**next=*")
            visit.page.get_by_label("password").fill(password)
            visit.page.get_by_role("button", name="Sign in").click()
            if password == "wrong":
                expect(visit.page.get_by_role("alert")).to_have_text("That is not the password.")
        expect(visit.wait().page.locator(".notices")).to_have_text("There is no page 'nowhere'.")
        visit.page.close()


def test_a_short_password_and_a_taken_port_get_a_sentence(serving, server_url):
    with pytest.raises(InputError, match="8 characters"), serving(password=""):
        pass
    port = int(server_url.strip("/").rsplit(":")[-1])
    with pytest.raises(InputError, match=f"Port {port} is in use"), serving(port=port):
        pass


def test_a_browser_can_name_no_path(visit, tmp_path):
    (file := tmp_path / "private.csv").write_text("text,label\nsecret,one\n")
    visit.open("themes", corpus=file, tab="data", spaces=1, topics=2, iterations=1, size=2)
    expect(visit.page.locator(".notices")).to_contain_text("must be one of those in its menu")
    assert visit.settings()["corpus"] == "transit"


def test_a_cookie_cannot_name_the_notebooks_visitor():
    assert visitor_of({"factorscope_visitor": "notebook"}) != "notebook"
    assert visitor_of({"factorscope_visitor": "ab" * 16}) == "ab" * 16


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
