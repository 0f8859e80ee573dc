"""A researcher's spreadsheet, from the upload to its deletion."""

import csv

import numpy as np
import pytest
from playwright.sync_api import expect

from factorscope import ThemeExperiment, ThemeSettings, load_transcripts
from factorscope_dashboard.pages.themes.page import ThemesPage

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


def test_upload_choose_columns_explore_and_delete(new_visit, spreadsheet, scratch_cache):
    visit = new_visit().open("themes", **SMALL, tab="data")
    visit.control("Your own transcripts").set_input_files(spreadsheet)
    expect(visit.card("preview")).to_contain_text("<unk>")
    complaint = visit.wait("failed").card("corpus").get_by_role("alert").inner_text()
    assert "Ce qui est dit" in complaint
    assert str(scratch_cache) not in complaint
    visit.control("Text column").select_option(label="Ce qui est dit")
    visit.control("Theme column").select_option(label="Sorte")
    expect(visit.card("corpus")).to_contain_text("90 documents on 3 themes")
    expect(visit.card("corpus")).to_contain_text("Stop words: fr")

    corpus = load_transcripts(spreadsheet, text="Ce qui est dit", label="Sorte")
    result = ThemeExperiment(corpus, ThemeSettings(**SMALL)).result()
    visit.wait().click("Errors", "tab").page.reload()
    rows = visit.wait().csv("confusion")
    assert [list(map(int, list(row.values())[1:])) for row in rows] == result.confusion().tolist()
    assert "'=1+1" in [row["true theme"] for row in rows]
    expect(visit.card("confusion")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(visit.card("confusion")).to_contain_text(f"size {result.used['size']:g}")
    for tab in ("EFR", "Topics", "Try a transcript", "Errors", "Data"):
        assert visit.click(tab, "tab").layout_faults() == []

    other = new_visit()
    other.page.goto(visit.page.url)
    expect(other.page.locator(".notices")).to_contain_text("must be one of those in its menu")
    expect(other.control("Corpus")).not_to_contain_text("appels")

    upload = visit.settings()["corpus"]
    parts = set((scratch_cache / "stages").glob("part-*"))
    visit.click("Delete this upload")
    expect(visit.control("Corpus")).not_to_contain_text("appels")
    assert list(scratch_cache.rglob(upload)) == []
    assert len(parts - set((scratch_cache / "stages").glob("part-*"))) == 1


def test_a_notebook_may_name_a_path_but_text_may_not(spreadsheet):
    page = ThemesPage(corpus=spreadsheet, text=":Ce qui est dit", label=":Sorte")
    assert page.study.source.load().themes == sorted(THEMES)
    with pytest.raises(ValueError, match="in its menu"):
        ThemesPage(corpus=str(spreadsheet))
