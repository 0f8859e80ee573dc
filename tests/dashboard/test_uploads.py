"""Uploads, whatever they hold: their transfer, their limits, their menus and their deletion."""

import secrets

import numpy as np
import pytest
from playwright.sync_api import expect

from factorscope.errors import InputError
from factorscope_dashboard import uploads
from factorscope_dashboard.pages import PAGES, Entry
from factorscope_dashboard.pages.corpus_page import CorpusPage
from factorscope_dashboard.ui.cards import prose
from factorscope_dashboard.ui.settings import menu
from factorscope_dashboard.uploads import Uploads


class FilesPage(CorpusPage):
    """Takes files and reads none. `trials` joins the upload before it."""

    subject, other_uploads, named_corpora = "files", ("scores",), {"none": "none"}
    scores = menu({"": ""}, "Showing")

    def joins(self, setting, upload, names):
        return names == ["trials"]

    def sidebar(self):
        return ["scores"]

    def cards(self):
        yield prose("files", title="Files", controls=self.boxes["scores"].controls("Your files"))


@pytest.fixture
def files_page(monkeypatch):
    load = Entry.load
    monkeypatch.setitem(PAGES, "files", Entry("Files", "files"))
    monkeypatch.setattr(Entry, "load", lambda e: FilesPage if e.home == "files" else load(e))


def payloads(files):
    return [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in files.items()]


def drop(visit, files):
    visit.control("Your files").set_input_files(payloads(files))
    expect(visit.control("Your files")).to_have_value("")
    return visit.wait()


def kept(cache, visit):
    """The files of the upload that the page shows."""
    (folder,) = cache.glob(f"uploads/*/*/{visit.settings()['scores']}")
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.slow
def test_files_arrive_exactly_and_within_the_limits(visit, files_page, scratch_cache, monkeypatch):
    visit.open("files")
    files = {
        "bom.txt": "\ufeffcafé\r\n".encode(),
        "empty": b"",
        "big.txt": np.random.default_rng(0).bytes(30 * 10**6),
        f"{'long ' * 30}name.txt": "café".encode("cp1252"),
    }
    visit.card("files").locator("progress").evaluate(
        """(bar) => {
            shares = []
            new MutationObserver(() => shares.push(bar.value)).observe(bar, {attributes: true})
        }"""
    )
    with visit.page.expect_file_chooser() as chooser:
        visit.control("Your files").press("Space")
    chooser.value.set_files(payloads(files))
    expect(visit.control("Showing")).to_contain_text("big.txt and 3 more")
    assert kept(scratch_cache, visit.wait()) == files
    assert len({share for share in visit.page.evaluate("shares") if 0 < share < 1}) > 10

    drop(drop(visit, {"scores": b"a b 1"}), {"trials": b"a b target"})
    assert kept(scratch_cache, visit) == {"scores": b"a b 1", "trials": b"a b target"}
    expect(visit.control("Showing").locator("option")).to_have_count(3)

    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 2**20)
    drop(visit, {"big": bytes(2**20 + 1)})
    expect(visit.card("files").get_by_role("alert")).to_have_text("An upload can be 1 MB at most.")
    assert list(scratch_cache.glob("uploads/*/scores/partial-*")) == []
    assert visit.accessibility_faults() == []


def test_one_upload_goes_after_confirming(new_visit, files_page, scratch_cache):
    visit = new_visit(viewport={"width": 390, "height": 800}, has_touch=True).open("files")
    for content in (b"1", b"2", b"3"):
        drop(visit, {"same.txt": content})
    options = visit.control("Showing").locator("option")
    assert len(set(options.all_inner_texts())) == 4
    link, label = visit.page.url, options.last.inner_text().removeprefix("Yours: ")
    other_tab = type(visit)(visit.page.context, visit.url).open("files", **link_settings(visit))

    visit.page.get_by_role("button", name="Delete this upload").dblclick(delay=150)
    expect(visit.wait().card("files")).to_contain_text(f"Delete {label}")
    assert (visit.layout_faults(), visit.accessibility_faults()) == ([], [])
    visit.page.get_by_role("button", name="Keep it").tap()
    expect(visit.control("Your files")).to_be_focused()
    expect(options).to_have_count(4)

    visit.click("Delete this upload")
    visit.page.get_by_role("button", name="Yes, delete it").dblclick(delay=150)
    visit.wait()
    expect(options).to_have_count(3)
    left = scratch_cache.glob("uploads/*/scores/*/same.txt")
    assert {file.read_bytes() for file in left} == {b"1", b"2"}
    expect(visit.page.locator(".notices")).to_be_empty()

    other_tab.click("Delete this upload")
    expect(other_tab.page.locator(".notices")).to_contain_text("Private or deleted")
    expect(other_tab.page.get_by_role("button", name="Yes, delete it")).to_have_count(0)
    visit.page.goto(link)
    expect(visit.page.locator(".notices")).to_contain_text("Private or deleted")


def link_settings(visit):
    return {name: value for name, value in visit.settings().items() if name != "page"}


def test_transfers_under_way_count_against_the_share(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_VISITOR_BYTES", 100)
    mine = Uploads(secrets.token_hex())
    first = mine.receive("themes", [("a", 60)])
    with pytest.raises(InputError, match="your share"):
        mine.receive("scores", [("b", 60)])
    first.abandon()
    monkeypatch.setattr(uploads, "MAX_UPLOADS", 1)
    second = mine.receive("scores", [("b", 60)])
    with pytest.raises(InputError, match="your share"):
        mine.receive("scores", [("c", 1)])
    monkeypatch.setattr(uploads, "SPARE_DISK_BYTES", 2**60)
    with pytest.raises(InputError, match="no room"):
        second.write(bytes(60))


def test_a_joined_upload_keeps_its_id_and_keys_other_jobs():
    mine = Uploads(secrets.token_hex())
    alone = mine.receive("scores", [("scores", 1)]).write(b"s")
    paired = mine.receive("scores", [("trials", 1)], alone).write(b"t")
    assert mine.of("scores") == {alone.id: paired}
    assert paired != alone
    with pytest.raises(InputError, match="one name"):
        mine.receive("scores", [("Trials", 1)], paired)
    paired.remember({"text": ":a"})
    paired.delete()
    assert list((mine.folder / "scores").iterdir()) == []
    with pytest.raises(InputError, match="Private or deleted"):
        _ = paired.path
