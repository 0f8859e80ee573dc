"""Tests get a scratch cache. Those that lack a program or the mirror skip, except in CI."""

import os
import shutil
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def _lacking(what):
    if os.environ.get("FACTORSCOPE_NO_SKIPS"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACTORSCOPE_CACHE", str(folder))
        yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("FACTORSCOPE_MIRROR")
    if not folder or not Path(folder).is_dir():
        _lacking("the public corpora: set FACTORSCOPE_MIRROR")
    return Path(folder)


@pytest.fixture(scope="session")
def gensim():
    if not find_spec("gensim"):
        _lacking("gensim, which has no wheel for this Python")


@pytest.fixture(scope="session")
def chromium_path():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        _lacking("chromium on PATH")
    return path


@pytest.fixture(scope="session")
def tex():
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        _lacking("pdflatex and pdftotext on PATH")
