"""What other systems bring, simulated: Windows' pipes and folders, and a Python without gensim."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
THEMES = {"駅": "bus tram station", "Thème α": "fare price ticket"}
SMALL = "--spaces 2 --topics 3 --iterations 5 --gaussians 2 --size 4 --systems cvector"

# The command, with the streams that Windows gives it when they are redirected, and no gensim.
ELSEWHERE = r"""
import sys
for stream in (sys.stdout, sys.stderr):
    stream.reconfigure(encoding="cp1252", newline="\r\n")
sys.modules["gensim"] = None
from factorscope_dashboard.cli import main
main()
"""


def factorscope(folder, arguments):
    command = [sys.executable, "-c", ELSEWHERE, *arguments.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    return done.returncode, done.stdout.decode("utf-8"), done.stderr.decode("utf-8")


@pytest.fixture
def folder(tmp_path):
    rows = [f"{words} call{n},{theme}" for n in range(30) for theme, words in THEMES.items()]
    (tmp_path / "calls.csv").write_text("\n".join(["text,theme", *rows]), "utf-8")
    return tmp_path


def test_redirected_output_is_whole_and_has_no_blank_rows(folder):
    assert "α" in factorscope(folder, "themes --help")[1]
    status, _, errors = factorscope(
        folder, "themes calls.csv --systems tfidf_svm --save calls.model"
    )
    assert status == 0, errors
    printed = factorscope(folder, "predict calls.model calls.csv")[1]
    _, *rows = csv.reader(io.StringIO(printed, newline=None))
    assert [row[1] for row in rows] == [*THEMES] * 30


def test_without_gensim_its_engine_says_so(folder):
    status, _, errors = factorscope(folder, f"themes calls.csv {SMALL} --engine gensim")
    assert (status, "Traceback" in errors) == (1, False)
    assert "need gensim, which is not installed" in errors


@pytest.mark.parametrize("scripts", ["bin", "Scripts"])
def test_make_finds_the_environments_programs(tmp_path, scripts):
    (tmp_path / scripts).mkdir()
    planned = subprocess.check_output(
        ["make", "-n", "run", f"VENV={tmp_path}"], cwd=ROOT, text=True
    )
    assert f"{tmp_path}/{scripts}/factorscope serve" in planned
