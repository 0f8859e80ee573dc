"""Downloads run against a server of our own on loopback."""

import hashlib
import threading
import time
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from factorscope.corpora.files import download
from factorscope.errors import InputError
from factorscope.runtime.cache import StageCache
from factorscope_dashboard.cli.storage import app
from factorscope_data.public_corpora import PUBLIC_CORPORA, PublicCorpus

FILES = {"LICENCE": b"free", "data/deep/train.tsv": b"a\tb\n"}


class Flaky(SimpleHTTPRequestHandler):
    """Meets requests for the licence with the server's `faults`, one each, and then serves it."""

    def do_GET(self):
        if self.path == "/LICENCE":
            self.server.times.append(time.monotonic())
        if self.path != "/LICENCE" or not self.server.faults:
            return super().do_GET()
        status, headers = self.server.faults.pop(0)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"fr")


CUT = 200, {"Content-Length": "4"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name, content in FILES.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_bytes(content)
    handler = partial(Flaky, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.faults, server.times = [], []
        monkeypatch.setattr(download, "_FIRST_PAUSE_SECONDS", 0.001)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name in PUBLIC_CORPORA:
            corpus = PublicCorpus(f"http://127.0.0.1:{server.server_port}/", "Some credit")
            monkeypatch.setitem(PUBLIC_CORPORA, name, corpus)
        sums = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
        monkeypatch.setattr(download, "checksums", lambda name: sums)
        monkeypatch.delenv("FACTORSCOPE_MIRROR", raising=False)
        monkeypatch.setenv("FACTORSCOPE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def stop(server):
    server.shutdown()
    server.server_close()


def test_downloads_once_and_repairs_damage(server):
    assert not download.is_local("multidogo")
    folder = download.corpus_files("multidogo")
    (folder / "LICENCE").write_bytes(b"fr")
    download.corpus_files("multidogo")
    stop(server)
    assert download.corpus_files("multidogo") == folder
    assert download.is_local("multidogo")
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES


def test_a_changed_file_is_refused_and_not_kept(server, tmp_path):
    (tmp_path / "site/LICENCE").write_bytes(b"altered")
    with pytest.raises(InputError, match="wrong checksum"):
        download.corpus_files("multidogo")
    assert not (download.downloads_folder() / "multidogo/LICENCE").exists()


def test_passing_faults_are_retried(server):
    server.faults = [CUT, (503, {"Retry-After": "soon"}), (200, {})]
    assert (download.corpus_files("multidogo") / "LICENCE").read_bytes() == b"free"


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(server, as_date):
    when = formatdate(time.time() + 2.5, usegmt=True) if as_date else "1"
    server.faults = [(429, {"Retry-After": when})]
    assert (download.corpus_files("multidogo") / "LICENCE").read_bytes() == b"free"
    assert server.times[1] - server.times[0] >= 1


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        (CUT, "broke off before a file was whole", 4),
        ((200, {}), "cut short", 4),
        ((500, {}), "busy or failing", 4),
        ((404, {}), "refused a file", 1),
        ((429, {"Retry-After": "3600"}), "a wait of 3,600 s", 1),
    ],
)
def test_a_lasting_fault_is_named_and_leaves_no_file(server, fault, cause, attempts):
    server.faults = [fault] * 9
    with pytest.raises(InputError, match=cause):
        download.corpus_files("multidogo")
    assert len(server.times) == attempts
    assert [path.name for path in (download.downloads_folder() / "multidogo").iterdir()] == ["data"]


def test_no_network_says_what_to_do(server):
    stop(server)
    with pytest.raises(InputError, match=r"cannot be reached.*FACTORSCOPE_MIRROR"):
        download.corpus_files("earnings21")


def test_a_mirror_replaces_the_network(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FACTORSCOPE_MIRROR", str(tmp_path))
    (tmp_path / "multidogo").mkdir()
    assert download.corpus_files("multidogo") == tmp_path / "multidogo"
    with pytest.raises(InputError, match="no folder earnings21"):
        download.corpus_files("earnings21")


def test_fetch_and_cache_commands(server):
    run = partial(CliRunner().invoke, app, catch_exceptions=False)
    assert "Some credit" in run(["fetch", "earnings21:google"]).stdout
    StageCache().put("result", "x" * 2**20)
    assert "Results:  1.0 MB" in run(["cache"]).stdout
    assert "Results:  0.0 MB" in run(["cache", "--clear"]).stdout
    assert download.is_local("earnings21")
    run(["cache", "--clear-corpora"])
    assert not download.is_local("earnings21")


@pytest.mark.parametrize("name", PUBLIC_CORPORA)
def test_checksums_match_the_mirror(mirror, name):
    for path, digest in download.checksums(name).items():
        assert hashlib.sha256((mirror / name / path).read_bytes()).hexdigest() == digest
