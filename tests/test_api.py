"""Every public name has a docstring, whose example runs, and the API reference follows them."""

import doctest
import runpy
import shutil
from pathlib import Path

import pytest

import factorscope

FIXTURES = Path(__file__).with_name("fixtures")
FILES = {  # that the examples open
    "calls.model": "themes-format-1/tfidf_svm.model",
    "voices.model": "speakers-format-1/gmm-pd.model",
    "ann.flac": "speakers-format-1/synthetic-a.flac",
    "stranger.flac": "speakers-format-1/synthetic-b.flac",
}


@pytest.mark.parametrize("name", sorted({*factorscope.__all__} - {"InputError"}))
def test_the_docstrings_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for copy, fixture in FILES.items():
        shutil.copy(FIXTURES / fixture, copy)
    value = getattr(factorscope, name)
    example = doctest.DocTestParser().get_doctest(value.__doc__, {name: value}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


def test_the_api_reference_is_current():
    script = runpy.run_path(str(Path(__file__).parents[1] / "docs/build_api.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run python docs/build_api.py"
