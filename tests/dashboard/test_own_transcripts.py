"""A researcher's spreadsheet, from the upload to its deletion."""

import csv
import re
import secrets
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from factorscope import ThemeExperiment, ThemeSettings, learning_curves, load_transcripts, suggest
from factorscope_dashboard.pages.themes.page import ThemesPage
from factorscope_dashboard.pages.themes.settings import TranscriptsPage
from factorscope_dashboard.serving.access import COOKIE, visitor_of
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.uploads import Uploads

SMALL = {"spaces": 4, "topics": 4, "iterations": 10, "gaussians": 4, "size": 120, "view_words": 12}
THEMES = {
    "=1+1": "arrêt ligne horaire retard bus",
    "<img src=x onerror=alert(1)>": "tarif prix ticket carte euros",
    "$$007$$": "perdu sac clés parapluie oublié",
}


@pytest.fixture
def spreadsheet(tmp_path):
    """As French Excel saves it, with column names that nobody could guess."""
    random, path = np.random.default_rng(0), tmp_path / "appels d'été.csv"
    everything = " ".join(THEMES.values()).split()
    with path.open("w", encoding="cp1252", newline="") as file:
        rows = csv.writer(file, delimiter=";")
        rows.writerow(["Ce qui est dit", "Sorte"])
        for theme, words in list(THEMES.items()) * 30:
            said = [*random.choice(words.split(), 6), *random.choice(everything, 6)]
            rows.writerow([f"je vous appelle pour le <unk> {' '.join(said)}", theme])
    return path


def drop(visit, files, until="done"):
    visit.control("Your own transcripts").set_input_files(files)
    expect(visit.control("Your own transcripts")).to_have_value("")
    return visit.wait(until)


def made(files):
    return [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in files.items()]


def test_upload_choose_columns_explore_and_delete(new_visit, spreadsheet, scratch_cache):
    visit = drop(new_visit().open("themes", **SMALL, tab="data"), spreadsheet)
    expect(visit.card("preview")).to_contain_text("Which column holds the transcripts?")
    expect(visit.card("preview").locator("tbody")).to_contain_text("<unk>")
    expect(visit.card("preview").locator("tbody")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(visit.card("preview").locator("tbody")).to_contain_text("$$007$$")
    visit.click("Accuracy", "tab").click("Answer on the Data tab")
    visit.choose("Text column", "Ce qui est dit").choose("Theme column", "Sorte")
    expect(visit.card("corpus")).to_contain_text("90 documents on 3 themes")
    expect(visit.card("corpus")).to_contain_text("Stop words: fr")
    upload = visit.settings()["corpus"]
    for width in (390, 1280):
        visit.page.set_viewport_size({"width": width, "height": 720})
        assert (visit.wait().layout_faults(), visit.accessibility_faults()) == ([], [])

    # Its columns are remembered: from a bare link, from the menu, and by a page without menus.
    visit.open("themes", **SMALL, tab="data", corpus=upload)
    expect(visit.card("corpus")).to_contain_text("90 documents on 3 themes")
    visit.choose("Corpus", "transit (synthetic)")
    assert "text" not in visit.settings()
    for button, name in (("Model (c-vector)", "cvector"), ("c-vectors as npz", "cvectors")):
        with visit.page.expect_download() as saved:
            visit.page.get_by_role("button", name=button).press("Enter")
        assert saved.value.suggested_filename.startswith(f"{name}-synthetic.")
    visit.choose("Corpus", f"Yours: {spreadsheet.name}")
    visitor = visitor_of(
        next(c["value"] for c in visit.page.context.cookies() if c["name"] == COOKIE)
    )
    lesson = TranscriptsPage(visitor=visitor, corpus=upload)
    assert lesson.study.source.load().themes == sorted(THEMES)

    corpus = load_transcripts(spreadsheet, text="Ce qui est dit", label="Sorte")
    result = ThemeExperiment(corpus, ThemeSettings(**SMALL)).result()
    visit.wait().click("Errors", "tab").page.reload()
    rows = visit.wait().csv("confusion")
    assert [list(map(int, list(row.values())[1:])) for row in rows] == result.confusion().tolist()
    assert "'=1+1" in [row["true theme"] for row in rows]
    expect(visit.card("confusion")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(visit.card("confusion")).to_contain_text(f"size {result.used['size']:g}")
    for tab in ("EFR", "Topics", "Try a transcript", "Data"):
        assert visit.click(tab, "tab").layout_faults() == []

    other = new_visit().open("themes", **{k: v for k, v in visit.settings().items() if k != "page"})
    expect(other.page.locator(".notices p")).to_have_text([re.compile("^Private or deleted")])
    expect(other.control("Corpus")).not_to_contain_text("appels")

    parts = set((scratch_cache / "stages").glob("part-*"))
    visit.click("Pin this setting").click("Data", "tab")
    visit.click("Delete this upload").click("Yes, delete it")
    expect(visit.control("Corpus")).not_to_contain_text("appels")
    assert list(scratch_cache.rglob(f"*{upload}*")) == []
    assert len(parts - set((scratch_cache / "stages").glob("part-*"))) == 1
    expect(visit.click("Accuracy", "tab").card("comparison")).to_contain_text("Private or deleted")


def test_several_files_and_the_readers_menus(visit, scratch_cache):
    calls = [(f"c{n}", *item) for n, item in enumerate(list(THEMES.items()) * 8)]
    calls = [
        (name, theme, f"{words} {'abcdefgh'[int(name[1:]) // 3] * 3}")
        for name, theme, words in calls
    ]
    key = "id,theme\n" + "".join(f"{name},{theme}\n" for name, theme, _ in calls)
    cue = "1\n00:00:00,000 --> 00:00:02,000\n{}\n"
    visit.open("themes", **SMALL, tab="data")
    drop(visit, made({f"{name}.srt": cue.format(said).encode() for name, _, said in calls}))
    expect(visit.card("preview")).to_contain_text("c0.srt")
    expect(visit.card("corpus")).to_contain_text("24 unlabelled")
    expect(visit.card("corpus")).to_contain_text("open the Review tab")
    drop(visit, made({"labels.csv": key.encode()}))
    expect(visit.card("corpus")).to_contain_text("24 documents on 3 themes")
    assert "upload-" not in "".join(visit.page.locator(".card :is(li, p, td)").all_inner_texts())

    text = "".join(f"{name} {said}\n" for name, _, said in calls)
    drop(visit, made({"text": text.encode("cp850"), "key.csv": key.encode()}), "failed")
    complaint = visit.card("preview").get_by_role("alert").inner_text()
    assert str(scratch_cache) not in complaint
    assert "--" not in complaint
    visit.control("Encoding").select_option(label="Western, DOS (cp850)")
    visit.wait().choose("Label file", "key.csv")
    expect(visit.card("preview").locator("tbody")).to_contain_text("arrêt ligne")
    expect(visit.card("corpus")).to_contain_text("24 documents on 3 themes")
    expect(visit.click("Copy as Python").card("python")).to_contain_text("labels_file='key.csv'")


def test_from_no_labels_through_a_sheet_to_a_review(new_visit, spreadsheet, tmp_path):
    truth = load_transcripts(spreadsheet, text=1, label=2).to_frame()
    with zipfile.ZipFile(calls := tmp_path / "calls.zip", "w") as archive:
        for call in truth.itertuples():
            archive.writestr(f"{call.id}.txt", call.text)
    small = SMALL | {"size": 4, "calls_to_label": 20}
    visit = drop(new_visit().open("themes", **small, tab="data"), calls)
    expect(visit.click("Errors", "tab").card("no-labels")).to_be_visible()
    assert len(visit.click("See the c-vectors").data("efr", "Vectors")["a_x"]) == 90
    visit.click("Accuracy", "tab").click("Choose calls to label")
    sheet = visit.download(visit.page.get_by_role("button", name="Sheet to label"))
    sheet = pd.read_csv(sheet, dtype=str)
    settings = ThemeSettings(**SMALL | {"size": 4})
    wanted = suggest(ThemeExperiment(load_transcripts(calls), settings), 20)
    assert sheet.id.tolist() == [call.id for call in wanted] and list(sheet)[1:] == [
        "text",
        "label",
    ]

    themes = dict(zip(truth.id + ".txt", truth.theme, strict=True))
    sheet["label"], wrong = sheet.id.map(themes), sheet.id[0]
    sheet.loc[0, "label"] = next(theme for theme in THEMES if theme != themes[wrong])
    sheet.to_csv(filled := tmp_path / "to-label-after-0.csv", index=False)
    drop(visit.click("Data", "tab"), filled)
    expect(visit.card("corpus")).to_contain_text("20 labelled, 70 unlabelled")
    assert visit.click("Review", "tab").csv("audit")[0]["id"] == wrong
    visit.card("audit").get_by_role("button", name=wrong, exact=True).press("Enter")
    expect(visit.wait().card("call")).to_contain_text(f"likelier {themes[wrong]}")
    marks = visit.card("call").locator("mark")
    assert marks.first.inner_text() in THEMES[themes[wrong]].split()
    expect(marks.first).to_have_css("background-color", "rgb(255, 233, 173)")
    visit.page.keyboard.press("Escape")
    for width in (390, 1280):
        visit.page.set_viewport_size({"width": width, "height": 720})
        assert visit.wait().layout_faults() == []
    assert visit.accessibility_faults() == []

    experiment = ThemeExperiment(load_transcripts(calls, labels_file=filled), settings)
    curves = learning_curves(experiment, ["refined"])
    visit.click("Few labels", "tab")
    with visit.server_paused():
        visit.control("Labels per theme").press("Home")
        row = visit.card("ranking").get_by_role("row").filter(has_text=re.compile(r"^refined\d"))
        expect(row).to_contain_text(f"{100 * curves.accuracies['refined'][0].mean():.1f}")
        assert visit.data("learning", "Cursor")["labels"].tolist() == [2]
    assert visit.wait().accessibility_faults() == []
    bins = visit.click("Errors", "tab").csv("reliability")
    assert sum(int(row["documents"]) for row in bins if row["curve"] == "probability") == 20
    expect(visit.card("confusion")).to_contain_text("on cross-validation")

    [verdict] = experiment.model().explain([text := "un sac perdu et des clés"])
    visit.click("Try a transcript", "tab").type("Transcript", text)
    expect(visit.card("typed")).to_contain_text(f"the runner-up is {verdict.runner_up}")
    assert {*visit.card("typed").locator("mark").all_inner_texts()} == {*verdict.evidence} != set()


def test_settings_reach_the_reader_and_a_pin_keeps_its_own(tmp_path):
    visitor = secrets.token_hex()
    upload = Uploads(visitor).receive("themes", [("a.xlsx", 1)]).write(b"x")
    upload.remember({"text": ":auto", "group": "none", "header": "no", "sheet": ":May"})
    page = ThemesPage(visitor=visitor, corpus=upload.id, language="none")
    chosen = {"text": "auto", "group": "", "header": False, "sheet": "May", "language": "none"}
    assert page.file_options() == {"seed": 0, **chosen}
    assert page.twin({"corpus": upload.id}).file_options() == {"seed": 0}
    with pytest.raises(ValueError, match="in its menu"):
        page.set(header="perhaps")
    page.set(labels_file=f":{tmp_path}")  # a browser can name no path
    assert page.study.source.arguments()[1]["labels_file"] is None


def test_a_new_page_reads_a_folder_again(tmp_path):
    def write(theme, number):
        (tmp_path / theme).mkdir(exist_ok=True)
        (tmp_path / theme / f"{number}.txt").write_text(f"{theme} call{number}")

    for number in range(20):
        write(("bus", "fare")[number % 2], number)
    assert len(ThemesPage(corpus=tmp_path).study.source.load().texts) == 20
    write("bus", 20)
    assert len(ThemesPage(corpus=tmp_path).study.source.load().texts) == 21


@pytest.mark.parametrize(("tab", "own"), [("priors", "map"), ("review", "audit")])
def test_the_sweep_waits_for_a_tab_that_does_not_need_it(tab, own):
    def started(finished):
        def ask(key, work, *, long=False, after=None):
            if after and not after.done:
                return after.pending()
            asked.append(key[0])
            if key[0] == "transcripts":
                return Answer(work(), "done")
            return Answer(None, "failed", "broken") if finished else Answer()

        page, asked = ThemesPage(tab=tab, **SMALL), []
        page.ask = ask
        page.request()
        return asked

    assert own in started(False) and "curve" not in started(False)
    assert "curve" in started(True)


def test_a_name_in_a_file_may_be_a_menus_own_label():
    page = ThemesPage()
    page.adjust("turns_of", options={"auto": "everyone", ":everyone": "everyone"})
    assert page.param.turns_of.get_range() == {"everyone": "auto", "“everyone”": ":everyone"}


def test_a_notebook_may_name_a_path_but_text_may_not(spreadsheet):
    page = ThemesPage(corpus=spreadsheet, text=":Ce qui est dit", label=":Sorte")
    assert page.study.source.load().themes == sorted(THEMES)
    with pytest.raises(ValueError, match="in its menu"):
        ThemesPage(corpus=str(spreadsheet))
