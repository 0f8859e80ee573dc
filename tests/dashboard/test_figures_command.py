"""`factorscope figures`, and the options that it shares with the other commands."""

import csv
from xml.etree import ElementTree

import pytest
import typer
from typer.testing import CliRunner

from factorscope import (
    SpeakerSettings,
    ThemeExperiment,
    ThemeSettings,
    load_transcripts,
    load_utterances,
    run_speakers,
)
from factorscope.errors import InputError
from factorscope_dashboard.cli import app
from tests.dashboard.little_speech import write_recordings

SMALL = {"spaces": 4, "topics": 5, "iterations": 5, "gaussians": 2, "size": 10}
OPTIONS = [f"--{name}={value}" for name, value in SMALL.items()]


def figures(*arguments):
    outcome = CliRunner().invoke(app, ["figures", *map(str, arguments)], catch_exceptions=False)
    return outcome.stdout.splitlines()


def test_the_first_papers_figures(tmp_path):
    folder = tmp_path / "new" / "figures"
    arguments = "transit", "-o", folder, "--systems", "cvector", *OPTIONS
    assert sorted(figures(*arguments)) == sorted(map(str, folder.iterdir()))
    images = {"simplex.pdf", "efr-synthetic.pdf", "alpha-synthetic.pdf", "det-synthetic.pdf"}
    assert {path.name for path in folder.glob("*.pdf")} == images
    assert all(b"/MediaBox [ 0 0 226.77" in (folder / name).read_bytes() for name in images)
    result = ThemeExperiment(load_transcripts("transit"), ThemeSettings(**SMALL)).result()
    table = (folder / "table-synthetic.tex").read_text("utf-8")
    assert f"10 & {100 * result.accuracy():.1f} $\\star$" in table and "(synthetic)" in table
    assert all(name in (folder / "captions.txt").read_text("utf-8") for name in images)

    (folder / "det-synthetic.pdf").write_text("mine")
    (folder / "simplex.pdf").unlink()
    with pytest.raises(InputError, match=r"det-synthetic\.pdf already exists"):
        figures(*arguments)
    assert (folder / "det-synthetic.pdf").read_text() == "mine"
    assert not (folder / "simplex.pdf").exists()


def test_the_second_papers_figures_as_svg(tmp_path):
    source = write_recordings(tmp_path / "voix")
    options = "--systems", "tmfa", "--gaussians", 4, "--tmfa-iterations", 2, "--width", 127
    figures(source, "-o", tmp_path / "out", "--format", "SVG", *options)
    settings = SpeakerSettings("tmfa", gaussians=4, tmfa_iterations=2)
    eer = run_speakers(load_utterances(source), settings).det.eer
    svg = ElementTree.parse(tmp_path / "out" / "all-det.svg").getroot()
    assert svg.get("width") == "360pt" and f"tmfa {eer:.1%}" in "".join(svg.itertext())
    assert "tmfa iterations 2" in (tmp_path / "out" / "all-systems.tex").read_text("utf-8")


def test_refusals_come_before_any_work(tmp_path):
    with (source := tmp_path / "captions.txt").open("w", newline="") as file:
        csv.writer(file).writerows([["text", "label"], ["hello", "x"]])
    for arguments, message in [
        (["transit", "-o", source], "Cannot write"),
        (["transit", "-o", tmp_path], "already exists"),
        ([source, "-o", tmp_path, "--force"], "among this command's inputs"),
        (["transit", "-o", tmp_path / "a", "--format", "gif"], "pdf, svg or png"),
        (["transit", "-o", tmp_path / "a", "--width", 3.3], "millimetres"),
        (["transit", "-o", tmp_path / "a", "--ivector-size", 9], "--ivector-size is for speakers"),
    ]:
        with pytest.raises(InputError, match=message):
            figures(*arguments)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("command", ["figures", "report"])
def test_every_option_of_both_experiments_is_taken(command):
    commands = typer.main.get_command(app).commands
    options = {name: {p.opts[0] for p in one.params} for name, one in commands.items()}
    lacking = (options["themes"] | options["speakers"]) - options[command]
    assert lacking == {"--save", "--export", "--json"}
