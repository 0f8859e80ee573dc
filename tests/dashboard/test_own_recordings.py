"""A visitor's own recordings and score files on the Speakers page."""

import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from factorscope import SpeakerSettings, det_curve, load_utterances, run_speakers
from factorscope.corpora.speech_corpora import RecordingOptions
from factorscope.errors import InputError
from factorscope.runtime.cache import NoCache
from factorscope_dashboard.pages.speakers.page import SpeakersPage
from tests.dashboard.little_speech import AWKWARD, write_recordings

SMALL = {"gaussians": 4, "system": "gmm"}


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return write_recordings(tmp_path_factory.mktemp("own") / "mes voix", speaker_column="Qui")


def upload(visit, control, files, card, until="done"):
    visit.page.locator(control).set_input_files(files)
    visit.card(card).wait_for()
    return visit.wait(until)


def stored(cache):
    return {path for path in cache.rglob("*") if path.is_file() and "numba" not in str(path)}


def test_upload_choose_listen_and_delete(new_visit, recordings, scratch_cache, monkeypatch, capsys):
    visit = new_visit().open("speakers", tab="data", **SMALL)
    before = stored(scratch_cache)
    upload(visit, "#recordings", recordings, "preview", until="failed")
    expect(visit.card("import-report")).to_contain_text("no speaker column")
    visit.control("Speaker column").select_option(label="Qui")
    expect(visit.wait().card("import-report")).to_contain_text("gone.wav is missing")
    visit.control("Audio channel").select_option(label="Channel 2")
    assert visit.wait().layout_faults() == []

    visit.click("Errors", "tab").press("Threshold", "Home")
    visit.page.reload()
    options = RecordingOptions({"speaker": "Qui"}, audio_channel=2)
    utterances = load_utterances(recordings, options=options, cache=NoCache())
    result = run_speakers(utterances, SpeakerSettings(**SMALL), NoCache())
    shown = visit.wait().data("operating-point", "points")["miss"][0]
    assert shown == result.det.eer
    visit.click(f"{result.det.nontargets} let in")
    rows = visit.csv("trials")
    assert sorted(float(row["score"]) for row in rows) == sorted(result.scores[~result.is_target])
    assert "'=1+1" in {row["speaker"] for row in rows}
    expect(visit.card("trials")).to_contain_text("<unk>")
    expect(visit.card("trials").locator("audio")).to_have_count(4)
    visit.click("See how the TMFA samples this trial")
    assert set(AWKWARD.values()) < set(visit.control("Speaker").locator("option").all_inner_texts())
    assert visit.page.locator(".page img").count() == 0
    code = visit.click("Errors", "tab").click("Copy as Python").card("python").locator("pre")
    code = code.text_content()
    assert str(scratch_cache) not in visit.page.locator(".page").inner_html()

    stranger = new_visit().open("speakers", tab="data", corpus=visit.settings()["corpus"])
    assert stranger.settings()["corpus"] == "voices"

    visit.click("Data", "tab").card("python").press("Escape")
    visit.wait().click("Delete this upload")
    assert visit.settings()["corpus"] == "voices"
    assert stored(scratch_cache) <= before

    monkeypatch.chdir(recordings.parent)
    exec(code, {})
    assert capsys.readouterr().out.startswith(f"{result.det.eer} {result.det.det08} ")


def test_a_manifest_cannot_name_a_file_outside_its_upload(visit, recordings, tmp_path):
    elsewhere = next(recordings.with_suffix("").glob("*.wav"))
    (manifest := tmp_path / "manifest.csv").write_text(f"path,speaker,phrase\n{elsewhere},a,b\n")
    visit.open("speakers", tab="data").page.locator("#recordings").set_input_files(manifest)
    expect(visit.card("import-report")).to_contain_text("points outside its folder")


def test_folders_need_no_columns(visit, recordings, tmp_path):
    with zipfile.ZipFile(folders := tmp_path / "folders.zip", "w") as archive:
        for wav in recordings.with_suffix("").glob("*.wav"):
            archive.write(wav, wav.name.replace("-", "/"))
    upload(visit.open("speakers", tab="data", **SMALL), "#recordings", folders, "preview")
    expect(visit.control("Speaker column")).to_have_count(0)
    assert [row["Speakers"] for row in visit.csv("import-report")] == ["4", "4"]


def test_score_files_give_their_det(visit, tmp_path):
    random = np.random.default_rng(0)
    pairs = [(model, test) for model in range(8) for test in range(40)]
    is_target = np.array([model == test % 8 for model, test in pairs])
    scores = random.normal(size=len(pairs)) + 2 * is_target
    columns = {"a.txt": np.where(is_target, "target", "nontarget"), "b.txt": scores}
    for name, column in columns.items():
        lines = [f"m{m} t{t} {value}\n" for (m, t), value in zip(pairs, column, strict=True)]
        (tmp_path / name).write_text("".join(random.permutation(lines)))
    visit.open("speakers", tab="scores")
    upload(visit, "#score_files", [tmp_path / name for name in columns], "score-metrics")
    det = det_curve(scores[is_target], scores[~is_target])
    for row in visit.csv("score-metrics"):
        assert float(row["value"]) == pytest.approx(getattr(det, row["metric"]))
    x = visit.data("operating-point", "curves")["x"][0]
    np.testing.assert_allclose(x, det.probits()[0], atol=1e-6)
    threshold = visit.press("Threshold", "PageUp").settings()["threshold"]
    misses = (scores[is_target] < threshold).sum()
    expect(visit.page.locator("[data-count=misses]")).to_have_text(str(misses))
    assert visit.layout_faults() == []

    visit.click("Delete these")
    (bad := tmp_path / "bad.csv").write_text("score,label\n1,target\nnan,nontarget\n")
    upload(visit, "#score_files", bad, "score-metrics", until="failed")
    expect(visit.card("score-metrics")).to_contain_text("ine 3")


def test_a_notebook_may_name_a_path_but_text_may_not(recordings):
    assert SpeakersPage(corpus=recordings).speech.where == recordings
    with pytest.raises(InputError, match="Corpus must be"):
        SpeakersPage(corpus=str(recordings))
