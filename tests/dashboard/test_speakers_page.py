"""The Speakers page in a browser. Whatever it plots must equal what the core computes."""

import base64
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from factorscope import SpeakerModel, SpeakerSettings, load_utterances, run_speakers
from factorscope.corpora.scores.score_files import read_scores
from factorscope.corpora.utterance_sources import utterance_wav
from factorscope.experiments.speakers import published
from factorscope.experiments.speakers.export import corpus_ivectors
from factorscope.experiments.speakers.sampling_view import sampling_view
from factorscope.experiments.speakers.settings import SYSTEMS
from factorscope.scoring.det import probit
from factorscope.scoring.det_intervals import paired_intervals
from factorscope_dashboard.pages.speakers import as_python
from factorscope_dashboard.plots import speaker_tables

SMALL = {"gaussians": 4, "speaker_rank": 2, "channel_rank": 1, "ivector_size": 5}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
SETTINGS = SpeakerSettings(group="male", **SMALL)


@pytest.fixture(scope="module")
def men():
    return load_utterances("voices", group="male")


def slider_value(visit):
    return visit.data("threshold", "Cursor")["threshold"][0]


def assert_sound(visit):
    assert visit.layout_faults() == []
    assert visit.accessibility_faults() == []


def copied_python_prints(visit, capsys):
    visit.click("Copy as Python")
    capsys.readouterr()
    exec(visit.card("python").locator("pre").text_content(), {})
    return capsys.readouterr().out


def assert_errors_shown(visit, result, threshold):
    accepted, target = result.scores.astype(float) >= threshold, result.is_target
    misses, alarms = (target & ~accepted).sum(), (~target & accepted).sum()
    expect(visit.page.locator("[data-live=misses]")).to_have_text(f"{misses:,}")
    expect(visit.page.locator("[data-live=alarms]")).to_have_text(f"{alarms:,}")
    point = visit.data("operating-point", "Ring")
    assert point["x"][0] == pytest.approx(probit(alarms / (~target).sum(), (~target).sum()))
    assert point["y"][0] == pytest.approx(probit(misses / target.sum(), target.sum()))
    return misses, alarms


def test_every_system_is_listed_drawn_pinned_and_reproduced(visit, men, capsys):
    visit.open("speakers", **SMALL)
    core = {system: run_speakers(men, replace(SETTINGS, system=system)) for system in SYSTEMS}
    rows = visit.csv("systems")
    assert [row["system"] for row in rows] == list(SYSTEMS)
    for row in rows:
        det, bounds = core[row["system"]].det, core[row["system"]].intervals["eer"]
        names = ("eer", "det08", "det10", "eer_low", "eer_high")
        assert [float(row[name]) for name in names] == [det.eer, det.det08, det.det10, *bounds]
        assert "synthetic" in row["corpus"]

    visit.click("ivector", "checkbox")
    drawn = [core[system].det for system in ("gmm", "mfa", "tmfa", "ivector", "refined")]
    assert visit.data("det", "eer")["miss"].tolist() == [det.eer for det in drawn]
    assert visit.data("det", "det08")["miss"].tolist() == [det.det08_point.miss for det in drawn]

    visit.click("Pin this setting").click("gmm")
    visit.page.reload()
    paired = paired_intervals(core["gmm"].trials, core["tmfa"].trials)
    for row in visit.wait().csv("comparison"):
        assert (float(row["low"]), float(row["high"])) == paired[row["metric"]]
        assert float(row["pinned"]) == getattr(core["tmfa"].det, row["metric"])
    assert_sound(visit)
    printed = copied_python_prints(visit, capsys)
    assert str(paired) in printed
    assert all(f"{system} {result.det.eer} " in printed for system, result in core.items())


def test_each_control_gives_the_cores_result(visit, men):
    visit.open("speakers", tab="errors", **SMALL)
    settings, seen = SETTINGS, set()

    def check(utterances=men, **moved):
        nonlocal settings
        settings = replace(settings, **moved)
        visit.wait()
        result = run_speakers(utterances, settings)
        assert visit.data("operating-point", "eer")["miss"] == [result.det.eer]
        assert_errors_shown(visit, result, threshold := slider_value(visit))
        assert threshold not in seen
        seen.add(threshold)

    check()
    visit.press("Gaussians", "ArrowRight")
    check(gaussians=8)
    visit.press("Speaker rank", "ArrowRight")
    check(speaker_rank=5)
    visit.press("Channel rank", "ArrowRight")
    check(channel_rank=2)
    visit.press("Phrase-dependent", "Space")
    check(phrase_dependent=True)
    visit.control("System").select_option("gmm")
    check(system="gmm")
    expect(visit.page.locator(".control-speaker_rank [disabled]").first).to_be_visible()
    visit.page.get_by_text("More settings").click()
    visit.type("Enrolment takes", "2", "Enter")
    check(enrolment_takes=2)
    visit.choose("Gaussianise features", "Yes")
    check(load_utterances("voices", group="male", gaussianise=True))
    visit.choose("Gender", "Women")
    visit.press("Channel variation", "ArrowRight")
    check(load_utterances("voices", group="female", channel=0.75, gaussianise=True), group="female")


def test_the_threshold_follows_the_hand_and_leads_to_audio(new_visit, men, capsys):
    visit, result = new_visit(), run_speakers(men, SETTINGS)
    start = slider_value(visit.open("speakers", tab="errors", **SMALL))
    with visit.server_paused():
        for key in ("PageUp", "PageDown", "PageDown", "ArrowLeft"):
            visit.control("Threshold").press(key)
            misses, alarms = assert_errors_shown(visit, result, threshold := slider_value(visit))
    assert float(visit.wait().settings()["threshold"]) == threshold < start
    visit.click("Score files", "tab").click("Errors", "tab")
    assert slider_value(visit) == threshold
    visit.click(f"{alarms:,} let in").click("Next").click("Trial 10")
    assert_sound(visit)

    linked = new_visit(**PHONE)
    linked.page.goto(visit.page.url)
    assert_errors_shown(linked.wait(), result, threshold)
    wrong = np.flatnonzero(~result.is_target & (result.scores >= threshold))
    wrong = wrong[np.argsort(-result.scores[wrong])]
    assert [row["test_take"] for row in linked.csv("trials")] == men.ids[
        result.tests[wrong]
    ].tolist()
    test, enrolment = result.tests[wrong[9]], result.enrolment[result.models[wrong[9]]]
    players = linked.card("trials").locator("audio").all()
    for player, take in zip(players, men.ids[[test, *enrolment]], strict=True):
        wav = base64.b64decode(player.get_attribute("src").split(",")[1])
        assert wav == utterance_wav("voices", take)
    assert players[0].evaluate("async audio => (await audio.play(), audio.duration)") > 0.5
    assert_sound(linked)
    cut = "cells => cells.filter((cell) => cell.scrollWidth > cell.clientWidth).length"
    assert linked.card("trials").locator("td, .content").evaluate_all(cut) == 0

    linked.click("See how the TMFA samples this trial")
    view = sampling_view(men, SETTINGS, test, enrolment=enrolment)
    claimed = f"{men.speakers[enrolment[0]]} (an impostor)"
    rows = [row for row in linked.csv("surface") if row["model"] == claimed]
    assert [float(row["log_likelihood"]) for row in rows] == pytest.approx(view.surface.ravel())
    assert float(rows[0]["score"]) == pytest.approx(result.scores[wrong[9]], abs=1e-4)
    assert_sound(linked)
    assert str(view.best) in copied_python_prints(linked, capsys)
    assert f"misses: {misses}\nfalse alarms: {alarms}" in copied_python_prints(visit, capsys)


def test_a_cost_opens_at_its_threshold_and_back_returns_on_a_phone(new_visit, men):
    visit = new_visit(**PHONE)
    det = (result := run_speakers(men, replace(SETTINGS, system="gmm"))).det
    visit.open("speakers", threshold=123, **SMALL)
    assert_sound(visit)
    assert visit.card("systems").locator(".content").evaluate("e => e.scrollWidth <= e.clientWidth")
    visit.card("systems").get_by_role("button", name=f"{det.det08:.3f}").first.tap()
    assert_errors_shown(visit.wait(), result, det.det08_point.threshold)
    expect(visit.page.locator("[data-live=det08]")).to_have_text(f"{det.det08:.3f}")
    assert_sound(visit)
    visit.click_at("threshold", det.det08_point.threshold - 1, 1)
    visit.page.wait_for_url("**threshold=*")
    assert slider_value(visit) == pytest.approx(det.det08_point.threshold - 1, abs=0.1)
    assert_errors_shown(visit, result, slider_value(visit))
    visit.page.go_back()
    expect(visit.card("systems")).to_be_visible()
    assert visit.wait().settings().get("system", "tmfa") == "tmfa"


def test_sampling_shows_the_chosen_take_on_one_scale(visit, men):
    visit.open("speakers", tab="sampling", speaker="nobody", **SMALL)
    expect(visit.page.locator(".notices")).to_contain_text("'nobody'")
    visit.choose("Speaker", "m20").press("Take", "ArrowDown")
    take = visit.settings()["take"]
    view = sampling_view(men, SETTINGS, men.ids.tolist().index(take))
    top = max(visit.csv("surface")[:225], key=lambda row: float(row["log_likelihood"]))
    assert take.startswith("m20") and (float(top["y1"]), float(top["y2"])) == view.best
    scales = visit.figures(
        "surface", "views => views.map(({model}) => model.renderers[0].glyph.color_mapper.low)"
    )
    assert len(scales) == 3 and len(set(scales)) == 1
    assert [int(row["ubm"]) for row in visit.csv("alignment")] == (view.fixed + 1).tolist()
    assert_sound(visit)


def test_table_1_has_both_genders_and_marks_what_is_quoted(visit, men, monkeypatch, capsys):
    for module in (speaker_tables, as_python):
        monkeypatch.setattr(module, "TABLE_ROWS", [("gmm", 4, False), ("tmfa", 4, True)])
    visit.open("speakers", tab="table", **SMALL)
    ours, quoted = (rows := visit.csv("table-1"))[:4], rows[4:]
    assert [row["group"] for row in ours] == ["male", "female"] * 2
    by_phrase = run_speakers(men, replace(SETTINGS, phrase_dependent=True))
    assert float(ours[2]["eer"]) == by_phrase.det.eer
    assert {row["corpus"] for row in quoted} == {published.SOURCE}
    expect(visit.card("table-1")).to_contain_text("from another corpus")
    assert_sound(visit)
    visit.page.set_viewport_size(PHONE["viewport"])
    assert_sound(visit.wait())
    assert len(visit.click("Show the paper's own figures", "checkbox").csv("table-1")) == 4
    printed = copied_python_prints(visit, capsys)
    assert all(f"{row['group']} {row['eer']} {row['det08']}" in printed for row in ours)


@pytest.mark.slow
def test_scores_ivectors_and_the_model_download(visit, men, tmp_path):
    visit.open("speakers", tab="data", **SMALL)
    result = run_speakers(men, SETTINGS)

    def downloaded(label):
        return visit.download(visit.page.get_by_role("button", name=label, exact=True))

    zipfile.ZipFile(downloaded("Scores for Kaldi")).extractall(tmp_path)
    read = read_scores(*tmp_path.glob("*scores"), *tmp_path.glob("*trials"))
    assert sorted(read.scores[read.is_target]) == sorted(result.scores[result.is_target])
    vectors = np.load(downloaded("i-vectors as npz"))["vectors"]
    assert np.array_equal(vectors, corpus_ivectors(men, SETTINGS).vectors)
    assert len(downloaded("i-vectors as CSV").read_text().splitlines()) == 1 + len(men)
    model = SpeakerModel.load(downloaded("Speaker model"))
    model = model.enrol("him", [men.take(row) for row in result.enrolment[result.models[0]]])
    own = result.models == result.models[0]
    llrs = model.verify("him", [men.take(row) for row in result.tests[own]])
    assert model.trained_for_noise
    assert llrs[result.is_target[own]].mean() > 0 > llrs[~result.is_target[own]].mean()


def test_each_bad_value_of_a_link_gets_a_message(visit):
    visit.open("speakers", tab="data", corpus="/tmp", pin="system:best", threshold="nan")
    expect(visit.page.locator(".notices p")).to_contain_text(["Corpus", "'best'", "Threshold"])
    assert_sound(visit)


def test_too_few_takes_get_a_sentence(visit):
    visit.open("speakers", until="failed", enrolment_takes=9, **SMALL)
    expect(visit.card("det")).to_contain_text("10 takes of the same phrase")
    assert visit.layout_faults() == []
