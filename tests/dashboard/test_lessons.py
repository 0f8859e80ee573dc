"""The lessons in a browser: their numbers are the core's, and their presets keep their promises."""

import re
import time
from threading import Event

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import ndimage, stats

from factorscope import EFR, ThemeExperiment, ThemeSettings, det_curve, load_transcripts
from factorscope.corpora.text.word_errors import align_words
from factorscope.errors import InputError
from factorscope.experiments.lessons import call_trace, clouds, detection, dirichlet, tied
from factorscope.experiments.lessons.alpha_effects import WideSweep
from factorscope.experiments.lessons.gibbs_trace import trace_gibbs
from factorscope.runtime.progress import checkpoint
from factorscope.topics.engines import SweepPlan
from factorscope_dashboard.plots.lessons.call_trace import errors_plot
from factorscope_dashboard.plots.lessons.clouds import stage_captions
from factorscope_dashboard.plots.notes import notes_of

SWEEP = {"spaces": 16, "iterations": 20}
STAGE = "Stage, a = 0 to d = 3"
SMALL = {**SWEEP, "gaussians": 4, "size": 20}


@pytest.fixture(scope="module")
def core():
    return ThemeExperiment(load_transcripts("transit"), ThemeSettings(**SMALL))


def attempt(visit, label):
    """Press a preset by keyboard. It keeps the focus, and whatever it shows must fit."""
    button = visit.page.get_by_role("button", name=f"Try: {label}.")
    button.press("Enter")
    visit.wait()
    expect(button).to_have_attribute("aria-pressed", "true")
    expect(button).to_be_focused()
    assert visit.page.locator(".notices").inner_text() == ""
    assert visit.layout_faults() == []


def keys(visit, label, *pressed):
    """Move a slider without waiting for the server."""
    for key in pressed:
        visit.control(label).press(key)


def points(visit, card="animation", group="Vectors"):
    data = visit.data(card, group)
    return np.column_stack([data["x"], data["y"]])


def readouts(visit, card):
    return visit.card(card).locator(".readouts b").all_inner_texts()


def accuracies(visit):
    """Rows: nearest mean and Mahalanobis. Columns: stages (a) to (d)."""
    return np.array(visit.card("measures").locator("td").all_inner_texts(), float).reshape(2, 4)


def play(visit):
    visit.page.get_by_role("button", name="Play", exact=True).click()


def test_det(visit):
    visit.open("det", separation=2, spread=1.5, p_target=0.1, c_miss=2, threshold=0.123)
    scores, is_target = detection.toy_trials(2, 1.5, 20_000)
    targets, impostors = scores[is_target], scores[~is_target]

    def check(threshold):
        miss, alarm = np.mean(targets < threshold), np.mean(impostors >= threshold)
        cost = (0.2 * miss + 0.9 * alarm) / 0.2
        assert points(visit, "curves", "Here")[0] == pytest.approx(stats.norm.ppf([alarm, miss]))
        assert visit.data("scores", "Here")["cost"] == pytest.approx([cost])
        assert visit.data("scores", "Cursor")["threshold"] == pytest.approx([threshold])
        tail = visit.data("scores", "Misses")
        assert tail["right"][tail["right"] > tail["left"]].max() == pytest.approx(threshold)
        shown = [float(text.rstrip("%")) for text in readouts(visit, "curves")]
        assert shown == pytest.approx([100 * alarm, 100 * miss, cost], abs=0.006)

    check(0.123)
    with visit.server_paused():
        keys(visit, "Threshold", "ArrowRight", "ArrowRight")
        check(0.2)
    visit.wait()
    check(0.2)
    det = det_curve(targets, impostors)
    assert visit.data("curves", "Equal")["false_alarm"] == pytest.approx([100 * det.eer])
    assert "off the curve" not in visit.card("curves").locator(".reading").inner_text()
    least = [float(row["Cost"]) for row in visit.csv("applications")]
    assert least == pytest.approx([det.min_cost(0.1, 2, 1).cost, det.det08, det.det10])
    visit.click("det08")
    assert visit.data("scores", "Here")["cost"] == pytest.approx([det.det08])

    attempt(visit, "Mostly impostors")
    here, best = visit.data("curves", "Here"), visit.data("scores", "Best")
    assert 100 - here["accepted"] == pytest.approx(here["false_alarm"], abs=1)
    assert visit.data("scores", "Here")["cost"] > 1 > best["cost"] and best["threshold"] > 1.25
    attempt(visit, "A far better verifier")
    curve = visit.data("curves", "Rates")
    middle = np.minimum(100 - curve["accepted"], curve["false_alarm"]) > 0.1
    assert np.corrcoef(curve["x"][middle], curve["y"][middle])[0, 1] < -0.99

    attempt(visit, "Only 50 trials")
    curve, mixed = visit.data("curves", "Rates"), visit.data("curves", "Mixed")
    assert curve["accepted"] / 2 == pytest.approx((curve["accepted"] / 2).round())
    [eer] = visit.data("curves", "Equal")["false_alarm"]
    single = np.maximum(100 - curve["accepted"], curve["false_alarm"]).min()
    assert eer < single - 1
    expect(visit.card("curves")).to_contain_text(f"no one threshold gets both below {single:.1f}%")
    assert np.interp(eer, 100 - mixed["accepted"], mixed["false_alarm"]) == pytest.approx(eer)
    assert visit.accessibility_faults() == []


def test_efr_on_the_toy(visit):
    shape = {"stretch": 5, "tilt": 20, "offset": 1, "separation": 2, "radial": 0.2}
    visit.open("efr", **shape)
    cloud = clouds.toy_cloud(**shape)
    stages = EFR().fit(cloud.train).stages(cloud.train)

    def check(number):
        np.testing.assert_allclose(points(visit), stages[number], atol=1e-5)
        expect(visit.card("animation").locator(".narration")).to_contain_text(f"({'abcd'[number]})")
        spreads = np.linalg.eigvalsh(np.cov(stages[number].T))[::-1]
        shares = visit.data("measures", "Spectrum")["top"]
        assert shares == pytest.approx(100 * spreads / spreads.sum())

    check(0)
    with visit.server_paused():
        keys(visit, STAGE, "End")
        check(3)
        lengths = visit.data("measures", "Lengths")
        assert (lengths["left"] + lengths["right"])[lengths["top"] == 100] == pytest.approx([2])
    for number in (1, 2):
        visit.wait().click(f"({'abcd'[number]})")
        check(number)
    assert np.linalg.norm(points(visit, group="Ellipse"), axis=1) == pytest.approx(1, abs=1e-5)

    # Between two frames, the download holds what the browser shows.
    visit.press(STAGE, "ArrowRight", "ArrowRight", "ArrowRight")
    saved = [[float(row["x"]), float(row["y"])] for row in visit.csv("animation")]
    np.testing.assert_allclose(points(visit), saved, atol=1e-5)
    visit.press("Pass", "ArrowRight").press(STAGE, "Home")
    np.testing.assert_allclose(points(visit), stages[3], atol=1e-5)
    expect(visit.card("animation")).to_contain_text("As pass 1 left them")

    attempt(visit, "Uneven lengths")
    a, b, c, d = accuracies(visit)[1]
    assert a == b == c < d - 0.5

    # A preset stops Play, and undoes a zoom into an empty corner.
    def span():
        return visit.figures("animation", "([{frame}]) => frame.x_range.end - frame.x_range.start")

    whole, box = span(), visit.card("animation").locator(".bk-Figure").bounding_box()
    visit.page.mouse.move(box["x"] + 80, box["y"] + 20)
    visit.page.mouse.down()
    visit.page.mouse.move(box["x"] + 110, box["y"] + 45, steps=3)
    visit.page.mouse.up()
    assert visit.wait() and span() < whole / 4
    visit.press(STAGE, "Home")
    play(visit)
    expect(visit.card("animation").locator(".narration")).to_contain_text("(b)")
    attempt(visit, "A needle")
    expect(visit.page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    assert visit.wait().settings()["stage"] == "1.0"
    assert span() > np.ptp(points(visit)[:, 0]) and np.ptp(points(visit)[:, 1]) < 1
    assert accuracies(visit)[0, 2] > accuracies(visit)[0, 1] + 10
    assert visit.accessibility_faults() == []


@pytest.mark.parametrize(
    ("stretch", "offset", "shown_pass", "words"),
    [
        (3, 2, 1, r"As given. Its centre is (1.9|2.0) from .* 3\.\d times as long as wide"),
        (1, 2, 1, "from the origin, and the cloud is nearly round"),
        (10, 5, 2, "As pass 1 left them, all of length 1. It is centred, .* nearly round"),
    ],
)
def test_the_first_caption_is_true_of_the_cloud(stretch, offset, shown_pass, words):
    study = clouds.study_efr(clouds.toy_cloud(stretch, 35, offset, 3, 0), shown_pass)
    assert re.search(words, stage_captions(study)[0])


@pytest.mark.slow
def test_efr_on_cvectors_keeps_the_toys_shape(new_visit, core):
    visit = new_visit(viewport={"width": 1920, "height": 1080}, color_scheme="dark")
    toy = points(visit.open("efr", **SMALL).press("Stretch", "End"))
    visit.choose("Vectors", "A corpus's c-vectors")
    cvectors, train = core.cvectors(), core.corpus.rows("train")
    np.testing.assert_allclose(points(visit), cvectors.vectors[train, :2], atol=1e-4)
    assert accuracies(visit)[1, 3] == pytest.approx(100 * core.result().accuracy(), abs=0.051)
    visit.choose("Vectors", "A toy cloud, in 2-D")
    np.testing.assert_allclose(points(visit), toy, atol=1e-5)
    attempt(visit, "c-vectors in 100-D")
    assert np.linalg.norm(points(visit), axis=1).max() < 0.8
    expect(visit.card("animation")).to_contain_text("The other 98 coordinates")
    expect(visit.card("animation").locator(".source")).to_contain_text("synthetic")


def test_tied(visit):
    visit.open("tied", frames=4, noise=0.8, y1=-1, seed=5)
    model = tied.toy_model(1, 0.8)
    frames = tied.toy_takes(model, (-1, -0.5), 5).tied[0, :4]
    found = tied.infer(model, frames)
    np.testing.assert_allclose(points(visit, "takes", "Observed"), frames)
    likeliest = np.sort(found.exact.probabilities)[::-1][:8]
    shares = [float(row["percent"]) for row in visit.csv("sequences")]
    assert shares[:8] == pytest.approx(100 * likeliest)

    def densities():
        images = (visit.data("posterior", name)["image"] for name in ("Exact", "Sampled"))
        return [np.reshape(image / 255, found.exact_density.shape) ** 2 for image in images]

    for shown, density in zip(
        densities(), (found.exact_density, found.sampled_density), strict=True
    ):
        np.testing.assert_allclose(shown, density / density.max(), atol=4e-3)

    attempt(visit, "One frame")
    assert [ndimage.label(density > 0.03)[1] for density in densities()] == [2, 1]
    attempt(visit, "Eight frames")
    np.testing.assert_allclose(*densities(), atol=1e-2)
    rows = visit.card("alignment").locator("tbody tr").all()
    assert [row.locator(".wrong").count() for row in rows] == [0, 0, 0, 1]
    attempt(visit, "Everyone sounds alike")
    prior = np.exp(-np.add.outer(tied.LATENT_AXIS**2, tied.LATENT_AXIS**2) / 2)
    np.testing.assert_allclose(densities()[0], prior, atol=4e-3)
    exact, _, untied = readouts(visit, "alignment")
    assert exact == untied
    assert visit.accessibility_faults() == []


def test_dirichlet(visit, core):
    visit.open("dirichlet", alpha=1, **SWEEP)
    effects = WideSweep(core.corpus, core.settings, core.cache).effects()
    assert visit.data("entropy", "Spaces")["entropy"] == pytest.approx(effects.curve.entropy)
    assert visit.data("accuracy", "test")["accuracy"] == pytest.approx(100 * effects.curve.test)
    assert visit.data("simplex", "Rings")["color"] == pytest.approx(0, abs=1e-6)

    def check(alpha):
        space, rings = effects.curve.nearest(alpha), dirichlet.contours(30)[:, 0]
        density = (stats.dirichlet.logpdf(rings.T, [alpha] * 3) - np.log(2)) / np.log(10)
        assert visit.data("simplex", "Rings")["color"] == pytest.approx(density, abs=1e-4)
        sums = [*map(float, readouts(visit, "simplex"))]
        assert sums == pytest.approx(alpha * np.array([1, 3, 50]))
        largest = visit.data("mixtures", "Largest")["right"]
        assert largest == pytest.approx(100 * effects.mixtures[space, :, 0])
        for card in ("entropy", "accuracy"):
            [cursor] = visit.data(card, "Cursor")["alpha"]
            assert cursor == pytest.approx(effects.curve.alphas[space])

    with visit.server_paused():
        keys(visit, "α per topic", "Home")
        check(0.002)
    visit.wait().click_at("accuracy", 2, 60)
    assert float(visit.settings()["alpha"]) == pytest.approx(2, rel=0.1)
    check(float(visit.settings()["alpha"]))

    def largest_shares():
        rows = [row for row in visit.csv("simplex") if row["series"] == "draw"]
        draws = [[float(row[f"topic_{name}"]) for name in "abc"] for row in rows]
        return np.max(draws, axis=1), visit.data("mixtures", "Largest")["right"]

    attempt(visit, "α = 0.002")
    draws, documents = largest_shares()
    assert np.mean(draws > 0.9) > 0.97 and documents.max() < 80
    attempt(visit, "α = 20")
    draws, documents = largest_shares()
    assert draws.max() < 0.6 and documents.max() < 4

    visit.press("α of A", "End")
    draws = np.array([list(row.values())[:3] for row in visit.csv("unequal")], float)
    for shares, own in zip(draws.T, (20, 2, 2), strict=True):
        assert stats.kstest(shares, stats.beta(own, 24 - own).cdf).pvalue > 0.01
    shades = visit.data("unequal", "Density")["image"].reshape(104, 120)
    assert shades[8, 10] == 255 and shades[8, 110] == shades[90, 60] == 0  # by A, B and C
    assert visit.accessibility_faults() == []


def test_lda(visit):
    def check(draw, alpha=0.3, beta=0.1):
        """The table's counts are those of the colours on show."""
        colours, token = visit.data("calls", "Words")["color"].astype(int), (draw - 1) % 72
        expected = trace_gibbs(alpha, beta, 2).topics[draw - 1]
        assert colours.tolist() == [*expected[:token], 3, *expected[token + 1 :]]
        boxes, [bottom] = visit.data("calls", "Copies"), visit.data("calls", "Call")["bottom"]
        copies = np.rint(boxes["left"].astype(float) + 0.4) - 6 * np.rint(boxes["top"] - 0.4)
        groups = (
            colours.reshape(12, 6)[-round(bottom + 0.5)],
            colours[copies[copies >= 0].astype(int)],
        )
        n_dk, n_wk, n_k = (np.bincount(group, minlength=4)[:3] for group in (*groups, colours))
        weights = (n_dk + alpha) * (n_wk + beta) / (n_k + 11 * beta)
        rows = zip(n_dk, n_wk, n_k, weights, strict=True)
        assert [text.strip() for text in visit.card("draw").locator("td").all_inner_texts()] == [
            text
            for d, w, k, weight in rows
            for text in (
                f"{d} + {alpha}",
                f"({w} + {beta}) / ({k} + {11 * beta:g})",
                f"{weight:.2g}",
            )
        ]
        return n_dk, n_wk, weights, colours.reshape(12, 6)

    visit.open("lda").click("Step")
    check(2)
    with visit.server_paused():
        keys(visit, "Draw", "ArrowRight", "ArrowRight")
        check(4)

    attempt(visit.wait(), "A word with two meanings")
    n_dk, n_wk, weights, colours = check(1395)
    assert weights.argmax() == n_dk.argmax() != n_wk.argmax() == colours[6, 1]
    first, second = (visit.data("seeds", f"Seed{n}")["color"] for n in range(2))
    assert np.mean(first == second) < 0.5
    views = [visit.data("agreement", f"View{n}")["top"] for n in range(2)]
    assert np.corrcoef(views)[0, 1] > 0.9
    attempt(visit, "Tiny α and β")
    [stuck], [free] = (visit.data("likelihood", f"Now{n}")["log_likelihood"] for n in range(2))
    assert stuck < free - 20
    attempt(visit, "A huge α")
    assert min(len(set(call) - {3}) for call in check(1440, alpha=10)[3]) > 1
    assert visit.accessibility_faults() == []


def test_the_prior_is_live_while_the_sweep_runs_stops_or_fails(visit, monkeypatch):
    fail = Event()

    def stuck(*_):
        while not fail.wait(0.02):
            checkpoint()
        raise InputError("The sweep has failed.")

    def check(card_says):
        expect(visit.card("mixtures")).to_contain_text(card_says)
        before = points(visit, "simplex", "Draws")
        keys(visit, "α per topic", "ArrowRight")
        assert not np.allclose(points(visit, "simplex", "Draws"), before)

    monkeypatch.setattr(SweepPlan, "fit_block", stuck)
    visit.open("dirichlet", until="computing", spaces=3, seed=77)
    check("Computing")
    visit.page.get_by_role("button", name="Cancel").click()
    check("Cancelled")
    fail.set()
    visit.page.get_by_role("button", name="Resume").click()
    check("The sweep has failed.")


def test_views(visit, core):
    visit.open("views", **SMALL)
    corpus, row = core.corpus, call_trace.examples_by_errors(core.corpus, 50)[24]
    aligned = align_words(corpus.clean_texts[row], corpus.texts[row])
    said = [word.said or "+" for word in aligned if word.kind != "correct"]
    assert visit.card("transcript").locator("rt").all_inner_texts() == said
    views, call = call_trace.call_views(core, row), call_trace.call_vector(core, row)
    np.testing.assert_allclose(visit.data("views", "Views")["image"][0], views.deviations.ravel())
    assert visit.data("occupancy", "Gaussians")["views"].sum() == pytest.approx(16)
    heard = visit.data("vector", "Heard")
    assert heard["top"] + heard["bottom"] == pytest.approx(call.vector)
    with visit.server_paused():
        keys(visit, "View, by its α", "Home")
        assert visit.data("occupancy", "Here")["gaussian"] == [call.best_gaussians[0] + 1]
        first = views.words[views.top_words(0)[0]]
        expect(visit.card("views")).to_contain_text(f"View 1 most expects {first}")

    attempt(visit.wait(), "The worst-recognised call")
    assert int(readouts(visit, "transcript")[-1].rstrip("%")) > 50
    expect(visit.card("views").locator("[data-live=expected]")).to_contain_text("*")
    began = time.monotonic()
    play(visit)
    number = visit.card("views").locator("[data-live=number]")
    expect(number).not_to_have_text(re.compile("^[12]$"))
    assert time.monotonic() - began > 2.5  # a slow machine only lengthens it
    cosines = []
    for label, size in (("The best-recognised call", 100), ("Only ten numbers", 10)):
        attempt(visit, label)
        heard = visit.data("vector", "Heard")
        assert len(heard["top"]) == size
        cosines.append((heard["top"] + heard["bottom"]) @ visit.data("vector", "Said")["said"])
    assert cosines[0] < cosines[1]
    assert visit.accessibility_faults() == []


@pytest.mark.parametrize(
    ("lesson", "slider", "card"),
    [
        ("dirichlet", "α per topic", "simplex"),
        ("lda", "Draw", "calls"),
        ("views", "View, by its α", "views"),
        ("efr", STAGE, "animation"),
        ("det", "Threshold", "scores"),
        ("tied", "Frames observed", "posterior"),
    ],
)
def test_on_a_phone_a_moved_sliders_figure_is_in_view(new_visit, lesson, slider, card):
    visit = new_visit(viewport={"width": 390, "height": 800}, has_touch=True)
    before = visit.open(lesson, **SMALL if lesson in ("dirichlet", "views") else {}).settings()
    thumb = visit.control(slider).bounding_box()
    x, y = thumb["x"] + thumb["width"] / 2, thumb["y"] + thumb["height"] / 2
    assert visit.swipe((x, y), (x + 90, y)).settings() != before
    figure = visit.card(card).locator(".bk-Figure").first.bounding_box()
    sheet = visit.page.locator(".side").bounding_box()
    assert 0 <= figure["y"] < figure["y"] + figure["height"] <= sheet["y"]
    assert visit.layout_faults() == visit.accessibility_faults() == []


def test_a_users_words_stay_text_in_the_views_lesson(tmp_path):
    nasty = "<img src=x onerror=alert(1)>"
    rows = [f"{nasty} <unk> word{n} word{n % 5},{nasty if n % 2 else 'b'}" for n in range(40)]
    (path := tmp_path / "calls.csv").write_text("\n".join(["text,theme", *rows]))
    for wer in (0, 0.3):
        html = notes_of(errors_plot(load_transcripts(path, wer=wer), 1)).html
        assert "<img" not in html and "&lt;unk&gt;" in html
