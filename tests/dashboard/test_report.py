"""`factorscope report`, opened from its file in a browser."""

import csv
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from typer.testing import CliRunner

from factorscope import (
    SpeakerSettings,
    ThemeExperiment,
    ThemeSettings,
    load_transcripts,
    load_utterances,
    run_speakers,
)
from factorscope.corpora.speech_corpora import RecordingOptions
from factorscope.errors import InputError
from factorscope_dashboard.cli import app
from factorscope_dashboard.report.subject import subject_of
from tests.dashboard.little_speech import AWKWARD, write_recordings

THEMES = dict(zip(AWKWARD.values(), ["bus tram", "fare price", "lost umbrella"], strict=True))


def report(*arguments):
    outcome = CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)
    return outcome.stdout.strip()


def faults(page):
    """What spills out of the window or a card, and what axe-core rates serious or critical."""
    spills = page.locator("html, .card").evaluate_all(
        "(all) => all.filter((el) => el.scrollWidth > el.clientWidth + 1).map((el) => el.className)"
    )
    found = Axe().run(page).response["violations"]
    serious = [one for one in found if one["impact"] in ("serious", "critical")]
    return spills + [(one["id"], one["nodes"][0]["html"][:200]) for one in serious]


def drawn(page, group, column):
    find = "([name, column]) => [...Bokeh.documents[0].get_model_by_name(name).data[column]]"
    return page.evaluate(find, [group, column])


@contextmanager
def opened(browser, file):
    """It must load nothing but itself, raise no error, and hold no element from a user's text."""
    heard = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.on("request", lambda request: heard.append(request.url))
        page.on("pageerror", lambda error: heard.append(str(error)))
        page.on("console", lambda said: said.type == "error" and heard.append(said.text))
        page.goto(file.as_uri())
        page.wait_for_function("() => Bokeh.documents?.[0]?.is_idle", timeout=60_000)
        assert page.locator(".bk-Figure").count() == page.locator(".figures > div").count() > 3
        assert page.locator("img").count() == 0
        assert faults(page) == []
        yield page
        page.set_viewport_size({"width": 390, "height": 844})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 390")
        assert faults(page) == []
    assert heard == [file.as_uri()]


def sheet(page, card):
    with page.expect_download() as saved:
        page.locator(f"[data-card={card}]").get_by_role("link", name="CSV").click()
    return list(csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines()))


def test_a_report_on_recordings(browser, tmp_path, monkeypatch):
    source = write_recordings(tmp_path / "<i>voix", speaker_column="Qui")
    monkeypatch.chdir(tmp_path)
    options = "--gaussians", 4, "--systems", "gmm,tmfa", "--speaker-rank", 100
    name = report(source, "--speaker", "Qui", *options)
    assert name == "factorscope-i-voix.zip.html"
    utterances = load_utterances(source, options=RecordingOptions({"speaker": "Qui"}))
    gmm, tmfa = (
        run_speakers(utterances, SpeakerSettings(s, gaussians=4, speaker_rank=100))
        for s in ("gmm", "tmfa")
    )
    with opened(browser, tmp_path / name) as page:
        expect(page.locator("body > header")).to_contain_text("<i>voix.zip")
        expect(page.locator("[data-card=import-report]")).to_contain_text("gone.wav is missing")
        assert [float(row["eer"]) for row in sheet(page, "all-systems")] == [
            gmm.det.eer,
            tmfa.det.eer,
        ]
        page.get_by_role("slider").press("End")
        expect(page.locator("[data-live=misses]")).to_have_text(str(tmfa.det.targets))
        assert drawn(page, "Cursor", "threshold")[0] > np.quantile(tmfa.scores, 0.99)
        ranks = "ranks ({speaker_rank}, {channel_rank})".format(**tmfa.sizes)
        assert tmfa.sizes["speaker_rank"] < 100
        for card in ("all-systems", "all-threshold", "surface"):
            expect(page.locator(f"[data-card={card}] .source")).to_contain_text(ranks)


def test_a_report_on_transcripts(browser, tmp_path):
    random, source, file = np.random.default_rng(0), tmp_path / "calls.csv", tmp_path / "calls.html"
    everything = " ".join(THEMES.values()).split()
    with source.open("w", newline="") as table:
        rows = csv.writer(table, delimiter=";")
        rows.writerow(["Said", "Sort"])
        for theme, words in list(THEMES.items()) * 30:
            said = [*random.choice(words.split(), 5), *random.choice(everything, 8), "<unk>"]
            rows.writerow([" ".join(said), theme])
    small = {"spaces": 4, "topics": 3, "iterations": 10, "gaussians": 2, "size": 4}
    options = [part for name, value in small.items() for part in (f"--{name}", value)]
    report(
        source, "--text", "Said", "--label", "Sort", "--systems", "cvector", "-o", file, *options
    )
    corpus = load_transcripts(source, text="Said", label="Sort")
    experiment = ThemeExperiment(corpus, ThemeSettings(**small))
    with opened(browser, file) as page:
        for theme in THEMES:
            expect(page.locator("[data-card=corpus]")).to_contain_text(theme)
        [row] = sheet(page, "systems")
        assert float(row["cross-validation"]) == experiment.result().accuracy()
        accuracy = f"{100 * experiment.result().accuracy():.1f}"
        expect(page.locator("[data-card=table]")).to_contain_text(accuracy)
        page.get_by_role("slider").press("End")
        last = f"{100 * experiment.sweep.curve().test[-1]:.1f}"
        expect(page.locator("[data-card=alpha] .readout")).to_contain_text(f"validation {last}%")
        alpha = experiment.sweep.curve().alphas[-1]
        assert drawn(page, "Cursor", "alpha") == [alpha]
        expect(page.locator("[data-card=topics] .readout")).to_contain_text(f"α = {alpha:.3g} ")
        assert page.locator("button:enabled:not([class^=bk])").count() == 0
        assert "Choose a" not in page.locator("body").inner_text()
    with browser.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).goto(file.as_uri())
        assert accuracy in page.locator("[data-card=table] table").inner_text()


@pytest.mark.parametrize(
    ("name", "content", "subject"),
    [
        ("a.csv", "text,label\nhello,x\n", "themes"),
        ("a.csv", "wav,text,label\n1.wav,hello,x\n", "themes"),
        ("a.csv", "path,speaker,text\n1.WAV,ann,hello\n", "speakers"),
        ("wav.scp", "a 1.wav\n", "speakers"),
        ("text", "a hello\n", "themes"),
    ],
)
def test_the_subject_is_told_from_the_source(tmp_path, name, content, subject):
    (tmp_path / name).write_text(content)
    assert subject_of(str(tmp_path / name)) == subject


def test_the_subject_of_names_and_zips(tmp_path):
    assert [subject_of(name) for name in ("voices", "earnings21")] == ["speakers", "themes"]
    for inside, subject in [("ann/hi/1.flac", "speakers"), ("fares/1.txt", "themes")]:
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr(inside, "")
        assert subject_of(str(tmp_path / "a.zip")) == subject


def test_refusals_come_before_any_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (both := tmp_path / "both.csv").write_text(text := "path,speaker,text,label\n1.wav,a,hi,x\n")
    for arguments, message in [
        ([both], "add --subject"),
        (["nowhere"], "neither a path nor a corpus"),
        (["voices", "--wer", 0.2], "--wer is for themes"),
        (["voices", "--systems", "best"], "no system 'best'"),
        (["voices", "--gaussians", "4,8"], "one number"),
        (["voices", "-o", "no/folder.html"], "Cannot write"),
        ([both, "-o", both], "would replace"),
    ]:
        with pytest.raises(InputError, match=message):
            report(*arguments)
    assert list(tmp_path.iterdir()) == [both] and both.read_text() == text
