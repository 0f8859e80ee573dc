"""A report does not tell where its author's files lie."""

import numpy as np
import pytest
from typer.testing import CliRunner

from factorscope import load_utterances
from factorscope_dashboard.cli import app
from factorscope_dashboard.report.paths import without_folders
from tests.dashboard.little_speech import write_recordings


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ("Left out: /home/a b/Take 1.wav is silent.", "Left out: …/Take 1.wav is silent."),
        ("u1 (C:\\Users\\a b\\x.wav) is silent", "u1 (…/x.wav) is silent"),
        ("/a/x.wav is a copy of //host/b.c/y.wav", "…/x.wav is a copy of …/y.wav"),
        ("/a/x.wav is a copy of b/y.wav", "…/x.wav is a copy of b/y.wav"),
        ("with no theme: '/a/b/x', '~/c/y'.", "with no theme: '…/x', '…/y'."),
        ("Split 4 / 2 / 2 as speaker/phrase/take: https://example.org/a/b", None),
    ],
)
def test_only_absolute_paths_are_cut(note, shown):
    assert without_folders(note) == (shown or note)


def report_on(source, options):
    arguments = ["report", str(source), "-o", str(file := source.with_suffix(".html"))]
    CliRunner().invoke(app, [*arguments, *options.split()], catch_exceptions=False)
    return file.read_text("utf-8")


def test_a_manifest_of_absolute_paths(tmp_path):
    write_recordings(folder := tmp_path / "confidential client")
    header, *rows = (folder / "manifest.csv").read_text().splitlines()
    (source := tmp_path / "takes.csv").write_text(
        "\n".join([header, *(f"{folder}/{r}" for r in rows)])
    )
    ids = load_utterances(source).ids
    np.savez(tmp_path / "v.npz", id=ids, vectors=np.random.default_rng(0).random((len(ids), 5)))
    html = report_on(source, f"--systems tmfa --gaussians 4 --vectors {tmp_path / 'v.npz'}")
    assert ("…/gone.wav" in html, "confidential" in html, str(tmp_path) in html) == (
        True,
        False,
        False,
    )


def test_transcripts_whose_ids_are_absolute_paths(tmp_path):
    themes = ["bus", "fare"] * 30
    rows = [f"/confidential/{n}.wav,{theme} call{n},{theme}" for n, theme in enumerate(themes)]
    rows.append("/confidential/60.wav,,bus")  # skipped, so the report names it
    (source := tmp_path / "calls.csv").write_text("\n".join(["id,text,theme", *rows]))
    html = report_on(source, "--spaces 2 --topics 3 --gaussians 2 --size 4 --systems cvector")
    assert ("…/60.wav" in html, "confidential" in html, str(tmp_path) in html) == (
        True,
        False,
        False,
    )
