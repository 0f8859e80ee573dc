"""A visitor's own recordings and score files on the Speakers page."""

import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from factorscope import SpeakerModel, SpeakerSettings, det_curve, load_utterances, run_speakers
from factorscope.corpora.speech_corpora import RecordingOptions
from factorscope.errors import InputError
from factorscope.experiments.speakers.score_comparison import compare_scores
from factorscope.runtime.cache import NoCache
from factorscope_dashboard.pages.speakers.page import SpeakersPage
from tests.dashboard.little_speech import AWKWARD, write_recordings

SMALL = {"gaussians": 4, "system": "gmm"}
RECORDINGS = "Your own recordings, as a zip"


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return write_recordings(tmp_path_factory.mktemp("own") / "mes voix", speaker_column="Qui")


def upload(visit, label, files, card):
    visit.control(label).set_input_files(files)
    visit.card(card).wait_for()
    return visit.wait()


def stored(cache):
    return {path for path in cache.rglob("*") if path.is_file() and "numba" not in str(path)}


def test_upload_choose_listen_and_delete(new_visit, recordings, scratch_cache, monkeypatch, capsys):
    visit = new_visit().open("speakers", tab="data", **SMALL)
    before = stored(scratch_cache)
    upload(visit, RECORDINGS, recordings, "preview")
    expect(visit.card("preview")).to_contain_text("Which column holds the speakers?")
    visit.control("Speaker column").select_option(label="Qui")
    expect(visit.wait().card("import-report")).to_contain_text("gone.wav is missing")
    visit.control("Audio channel").select_option(label="Channel 2")
    assert visit.wait().layout_faults() == visit.accessibility_faults() == []

    visit.click("Errors", "tab").press("Threshold", "Home")
    visit.page.reload()
    options = RecordingOptions({"speaker": "Qui"}, audio_channel=2)
    utterances = load_utterances(recordings, options=options, cache=NoCache())
    result = run_speakers(utterances, SpeakerSettings(**SMALL), NoCache())
    shown = visit.wait().data("operating-point", "eer")["miss"][0]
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
    assert "corpus" not in stranger.settings()

    visit.click("Data", "tab").card("python").press("Escape")
    visit.wait().click("Delete this upload").click("Yes, delete it")
    assert "corpus" not in visit.settings()
    assert stored(scratch_cache) <= before

    monkeypatch.chdir(recordings.parent)
    exec(code, {})
    assert capsys.readouterr().out.startswith(f"{result.det.eer} {result.det.det08} ")


def test_a_manifest_cannot_name_a_file_outside_its_upload(visit, recordings, tmp_path):
    elsewhere = next(recordings.with_suffix("").glob("*.wav"))
    (manifest := tmp_path / "manifest.csv").write_text(f"path,speaker,phrase\n{elsewhere},a,b\n")
    visit.open("speakers", tab="data").control(RECORDINGS).set_input_files(manifest)
    expect(
        visit.page.get_by_role("alert").filter(has_text="points outside its folder")
    ).to_be_visible()


def test_folders_need_no_columns(visit, recordings, tmp_path):
    with zipfile.ZipFile(folders := tmp_path / "folders.zip", "w") as archive:
        for wav in recordings.with_suffix("").glob("*.wav"):
            archive.write(wav, wav.name.replace("-", "/"))
    upload(visit.open("speakers", tab="data", **SMALL), RECORDINGS, folders, "preview")
    expect(visit.control("Speaker column")).to_have_count(0)
    assert [row["Speakers"] for row in visit.csv("import-report")] == ["4", "4"]


def test_four_speakers_get_a_model_at_the_sizes_that_the_caption_gives(visit, recordings, tmp_path):
    """Their manifest has no header, and gives times in milliseconds."""
    wavs = sorted(recordings.with_suffix("").glob("*.wav"))[:24]
    lines = [f"{wav.name},{wav.name[:3]},100,-1\n" for wav in wavs]
    (manifest := tmp_path / "manifest.csv").write_text("".join(lines))
    visit.open("speakers", tab="data", gaussians=512, system="gmm", speaker_rank=2, ivector_size=5)
    upload(visit, RECORDINGS, [manifest, *wavs], "preview").choose("Header", "no: data")
    visit.choose("Time unit", "milliseconds")
    for number, role in enumerate(["File", "Speaker", "Start", "End"], 1):
        visit.control(f"{role} column").select_option(index=number + (number > 2))
        visit.wait()
    model = visit.page.get_by_role("button", name="Speaker model", exact=True)
    assert SpeakerModel.load(visit.download(model)).settings.system == "gmm"

    code = visit.click("Errors", "tab").click("Copy as Python").card("python").locator("pre")
    assert "time_unit='milliseconds'" in code.text_content()
    visit.page.keyboard.press("Escape")
    [row, *_] = visit.wait().click("Systems", "tab").csv("systems")
    assert int(row["gaussians"]) < 512
    expect(visit.card("det").locator(".source")).to_contain_text(f"{row['gaussians']} Gaussians")


def test_score_files_are_paired_and_asked_about(visit, tmp_path):
    random = np.random.default_rng(0)
    pairs = [(model, test) for model in range(8) for test in range(40)]
    is_target = np.array([model == test % 8 for model, test in pairs])
    scores = random.normal(size=len(pairs)) + 2 * is_target - 5000
    columns = {"scores": scores, "key": np.where(is_target, "target", "nontarget")}
    for name, column in columns.items():
        lines = [f"m{m} t{t} {value}\n" for (m, t), value in zip(pairs, column, strict=True)]
        (tmp_path / name).write_text("".join(random.permutation(lines)))
    det = det_curve(scores[is_target], scores[~is_target])

    upload(
        visit.open("speakers", tab="scores"), "Score files", tmp_path / "scores", "score-metrics"
    )
    expect(visit.card("score-metrics")).to_contain_text("Drop the file that goes with this one")
    upload(visit, "Score files", tmp_path / "key", "threshold")
    expect(visit.control("Showing").locator("option")).to_have_text(
        ["nothing", "Yours: key and 1 more"]
    )
    for row in visit.csv("score-metrics"):
        assert float(row["value"]) == pytest.approx(getattr(det, row["metric"]))
    expect(visit.card("score-metrics").locator("tbody td").first).to_have_text(
        f"{100 * det.eer:.2f}"
    )
    threshold = float(visit.press("Threshold", "PageUp").settings()["threshold"])
    expect(visit.control("Threshold")).to_have_attribute("aria-valuetext", f"{threshold:.10g}")
    misses = (scores[is_target] < threshold).sum()
    expect(visit.page.locator("[data-live=misses]")).to_have_text(str(misses))
    assert visit.layout_faults() == visit.accessibility_faults() == []

    rows = (
        f"x;{-score};y;z;{int(label)};w\n" for score, label in zip(scores, is_target, strict=True)
    )
    (odd := tmp_path / "odd.csv").write_text("".join(rows))
    visit.control("Score files").set_input_files(odd)
    expect(visit.card("score-metrics")).to_contain_text("“Score columns”")
    visit.wait().type("Score columns", "-,score,-,-,label,-")
    expect(visit.card("score-metrics")).to_contain_text("“Distances: yes”")
    visit.choose("Distances", "yes: lower is alike")
    visit.open("speakers", tab="scores").choose("Showing", "Yours: odd.csv")
    assert float(visit.csv("score-metrics")[0]["value"]) == pytest.approx(det.eer)

    visit.click("key and 1 more", "checkbox")
    expect(visit.card("score-metrics")).to_contain_text("so it is not paired")
    better = scores + is_target
    lines = [f"m{m} t{t} {value}\n" for (m, t), value in zip(pairs, better, strict=True)]
    (tmp_path / "scores2").write_text("".join(lines))
    files = [tmp_path / name for name in ("scores", "scores2", "key")]
    visit.control("Score files").set_input_files(files)
    expect(visit.card("score-metrics")).to_contain_text("scores2")
    core = compare_scores(files[:2], files[2]).systems["scores2"]
    row = visit.wait().csv("score-metrics")[5]
    assert (float(row["difference_low"]), float(row["difference_high"])) == core.paired["eer"]
    assert visit.data("score-det", "eer")["miss"].tolist() == [det.eer, core.det.eer]
    visit.page.set_viewport_size({"width": 390, "height": 800})
    assert visit.wait().layout_faults() == visit.accessibility_faults() == []


@pytest.mark.slow
def test_uploaded_vectors_are_a_system_until_they_are_deleted(
    visit, tmp_path, scratch_cache, monkeypatch, capsys
):
    men = load_utterances("voices", group="male")
    vectors = {name: men.take(row)[:, 1:20].mean(axis=0) for row, name in enumerate(men.ids)}
    np.savez(tmp_path / "means.npz", **vectors)
    np.savez(tmp_path / "few.npz", **dict(list(vectors.items())[1:]))
    result = run_speakers(men, SpeakerSettings("vectors", "male"), NoCache(), vectors=vectors)
    visit.open("speakers", tab="data", speaker_rank=2, channel_rank=1, ivector_size=5, **SMALL)
    card = visit.card("vectors-upload")
    visit.control("Your own vectors").set_input_files(tmp_path / "few.npz")
    expect(card).to_contain_text(f"1 of the {len(men):,} takes: '{men.ids[0]}'")
    visit.control("Your own vectors").set_input_files(tmp_path / "means.npz")
    expect(card).to_contain_text("have a vector of 19 numbers")
    assert visit.wait().layout_faults() == visit.accessibility_faults() == []

    row = visit.click("Systems", "tab").csv("systems")[-1]
    assert (row["system"], float(row["eer"])) == ("vectors", result.det.eer)
    assert visit.data("det", "eer")["miss"][-1] == result.det.eer
    assert {row["id"] for row in visit.csv("efr")} <= {*men.ids[~men.background]}
    visit.click("vectors").click("Errors", "tab").page.reload()
    assert visit.wait().data("operating-point", "eer")["miss"][0] == result.det.eer
    monkeypatch.chdir(tmp_path)
    exec(visit.click("Copy as Python").card("python").locator("pre").text_content(), {})
    assert str(result.det.eer) in capsys.readouterr().out

    visit.card("python").press("Escape")
    visit.wait().click("Data", "tab").click("Delete this upload").click("Yes, delete it")
    assert not {"vectors", "system"} & visit.settings().keys()
    assert not list(scratch_cache.rglob("means.npz"))


def test_a_notebook_may_name_a_path_but_text_may_not(recordings):
    assert SpeakersPage(corpus=recordings).speech.where == recordings
    with pytest.raises(InputError, match="Corpus must be"):
        SpeakersPage(corpus=str(recordings))
