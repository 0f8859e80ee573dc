"""The lessons in a browser: their numbers are the core's, and their presets keep their promises."""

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
from factorscope.runtime.progress import checkpoint
from factorscope.topics.engines import SweepPlan
from factorscope_dashboard.plots.lessons.call_trace import errors_plot

SWEEP = {"spaces": 16, "iterations": 20}
SMALL = {**SWEEP, "gaussians": 4, "size": 20}


@pytest.fixture(scope="module")
def core():
    return ThemeExperiment(load_transcripts("transit"), ThemeSettings(**SMALL))


def attempt(visit, label):
    """Press a preset. Whatever it shows must fit, with the first figures on the first screen."""
    button = visit.page.get_by_role("button", name=f"Try: {label}.")
    button.click()
    visit.wait()
    expect(button).to_have_attribute("aria-pressed", "true")
    assert visit.page.locator(".notices").inner_text() == ""
    assert visit.layout_faults() == []
    for card in visit.page.locator(".card.figure").all()[:2]:
        box = card.locator(".figures:not(:empty), .heard").bounding_box()
        assert box["y"] + box["height"] < visit.page.viewport_size["height"]


def hold(visit, name, place):
    """Drag a slider to a share of its length and keep hold of it. The server hears nothing."""
    state = visit.page.locator(f"input#{name}").evaluate(
        """(slider, place) => {
            slider.value = place
            slider.dispatchEvent(new Event("input"))
            return slider.closest(".page").dataset.state
        }""",
        place,
    )
    assert state != "asking"
    return visit.settings()[name]


def points(visit, card="passage", source="points"):
    data = visit.data(card, source)
    return np.column_stack([data["x"], data["y"]])


def readouts(visit, card):
    return visit.card(card).locator(".readouts b").all_inner_texts()


def accuracies(visit):
    """Rows: nearest mean and Mahalanobis. Columns: stages (a) to (d)."""
    return np.array(visit.card("measures").locator("td").all_inner_texts(), float).reshape(2, 4)


def test_det(visit):
    visit.open("det", separation=2, spread=1.5, p_target=0.1, c_miss=2, threshold=0.123)
    scores, is_target = detection.toy_trials(2, 1.5, 20_000)
    targets, impostors = scores[is_target], scores[~is_target]

    def check(threshold):
        miss, alarm = np.mean(targets < threshold), np.mean(impostors >= threshold)
        cost = (0.2 * miss + 0.9 * alarm) / 0.2
        assert points(visit, "curves", "here")[0] == pytest.approx(stats.norm.ppf([alarm, miss]))
        assert visit.data("scores", "here")["cost"] == pytest.approx([cost])
        assert visit.data("scores", "cursor")["threshold"] == pytest.approx([threshold])
        tails = visit.data("scores", "tails")
        assert tails["cut"] == pytest.approx(np.clip(threshold, tails["left"], tails["right"]))
        shown = [float(text.rstrip("%")) for text in readouts(visit, "curves")]
        assert shown == pytest.approx([100 * alarm, 100 * miss, cost], abs=0.006)

    check(0.123)
    check(hold(visit, "threshold", 0.5))
    visit.press("Threshold", "ArrowRight")
    check(2.55)
    det = det_curve(targets, impostors)
    assert visit.data("curves", "equal")["miss"] == pytest.approx([det.eer])
    least = [float(row["Cost"]) for row in visit.csv("applications")]
    assert least == pytest.approx([det.min_cost(0.1, 2, 1).cost, det.det08, det.det10])
    visit.click("det08")
    assert visit.data("scores", "here")["cost"] == pytest.approx([det.det08])

    attempt(visit, "Mostly impostors")
    here, best = visit.data("curves", "here"), visit.data("scores", "best")
    assert here["miss"] == pytest.approx(here["false_alarm"], abs=0.01)
    assert visit.data("scores", "here")["cost"] > 1 > best["cost"] and best["threshold"] > 1.25
    attempt(visit, "A far better verifier")
    curve = visit.data("curves", "curve")
    middle = np.minimum(curve["miss"], curve["false_alarm"]) > 0.001
    assert np.corrcoef(curve["x"][middle], curve["y"][middle])[0, 1] < -0.99
    assert visit.data("curves", "equal")["miss"] < 0.01
    attempt(visit, "Only 50 trials")
    steps = visit.data("curves", "curve")["miss"] / 0.02
    assert steps == pytest.approx(steps.round())


def test_efr_on_the_toy(visit):
    shape = {"stretch": 5, "tilt": 20, "offset": 1, "separation": 2, "radial": 0.2}
    visit.open("efr", **shape)
    cloud = clouds.toy_cloud(**shape)
    for number, stage in enumerate(EFR().fit(cloud.train).stages(cloud.train)):
        assert hold(visit, "stage", number / 3) == number
        np.testing.assert_allclose(points(visit), stage, atol=1e-5)
        expect(visit.card("passage").locator(".telling")).to_contain_text(f"({'abcd'[number]})")
        spreads = np.linalg.eigvalsh(np.cov(stage.T))[::-1]
        assert visit.data("measures", "spectrum")["share"] == pytest.approx(spreads / spreads.sum())
    lengths = visit.data("measures", "lengths")
    assert lengths["length"][lengths["share"] == 1] == pytest.approx([1])
    visit.click("(c)")
    assert np.linalg.norm(points(visit, source="ellipse"), axis=1) == pytest.approx(1, abs=1e-5)

    # Between two frames, the download holds what the browser shows.
    visit.press("Stage, a = 0 to d = 3", "ArrowRight", "ArrowRight", "ArrowRight")
    saved = [[float(row["x"]), float(row["y"])] for row in visit.csv("passage")]
    np.testing.assert_allclose(points(visit), saved, atol=1e-5)
    visit.press("Pass", "ArrowRight")
    hold(visit, "stage", 0)
    np.testing.assert_allclose(points(visit), EFR().fit_transform(cloud.train), atol=1e-5)

    attempt(visit, "A needle")
    assert accuracies(visit)[0, 2] > accuracies(visit)[0, 1] + 10
    attempt(visit, "Uneven lengths")
    a, b, c, d = accuracies(visit)[1]
    assert a == b == c < d - 0.5
    visit.page.get_by_role("button", name="Play").click()
    visit.page.wait_for_url(lambda url: "stage=3" in url)
    assert np.linalg.norm(points(visit), axis=1) == pytest.approx(1, abs=1e-5)


def test_efr_on_cvectors(new_visit, core):
    visit = new_visit(viewport={"width": 1920, "height": 1080}, color_scheme="dark")
    visit.open("efr", cloud="real", **SMALL)
    cvectors, train = core.cvectors(), core.corpus.rows("train")
    np.testing.assert_allclose(points(visit), cvectors.vectors[train, :2], atol=1e-4)
    assert accuracies(visit)[1, 3] == pytest.approx(100 * core.result().accuracy(), abs=0.051)
    attempt(visit, "c-vectors in 100-D")
    assert np.linalg.norm(points(visit), axis=1).max() < 0.8
    expect(visit.card("passage")).to_contain_text("the other 98 coordinates")
    expect(visit.card("passage").locator(".source")).to_contain_text("synthetic")
    attempt(visit, "A needle")


def test_tied(visit):
    visit.open("tied", frames=4, noise=0.8, y1=-1, seed=5)
    model = tied.toy_model(1, 0.8)
    frames = tied.toy_takes(model, (-1, -0.5), 5).tied[0, :4]
    found = tied.infer(model, frames)
    np.testing.assert_allclose(points(visit, "takes", "heard"), frames)
    likeliest = np.sort(found.exact.probabilities)[::-1][:8]
    assert visit.data("sequences", "sequences")["percent"][:8] == pytest.approx(100 * likeliest)

    def densities():
        shown = visit.data("posterior", "density")
        return [
            np.reshape(shown[name], found.exact_density.shape) ** 2 for name in ("exact", "sampled")
        ]

    def peaks(density):
        return ndimage.label(density > 0.03)[1]

    for shown, density in zip(
        densities(), (found.exact_density, found.sampled_density), strict=True
    ):
        np.testing.assert_allclose(shown, density / density.max(), atol=1e-5)

    attempt(visit, "One frame")
    assert [peaks(density) for density in densities()] == [2, 1]
    attempt(visit, "Eight frames")
    np.testing.assert_allclose(*densities(), atol=1e-3)
    wrong = [
        row.locator(".wrong").count() for row in visit.card("alignment").locator("tbody tr").all()
    ]
    assert wrong == [0, 0, 0, 1]
    attempt(visit, "Everyone sounds alike")
    prior = np.exp(-np.add.outer(tied.LATENT_AXIS**2, tied.LATENT_AXIS**2) / 2)
    np.testing.assert_allclose(densities()[0], prior, atol=1e-5)
    exact, _, untied = readouts(visit, "alignment")
    assert exact == untied


def test_dirichlet(visit, core):
    visit.open("dirichlet", **SWEEP)
    effects = WideSweep(core.corpus, core.settings, core.cache).effects()
    assert visit.data("entropy", "spaces")["entropy"] == pytest.approx(effects.curve.entropy)
    assert visit.data("accuracy", "spaces")["test"][:16] == pytest.approx(core.sweep.curve().test)
    for place in (0.45, 0.9):
        alpha = hold(visit, "alpha", place)
        space, rings = effects.curve.nearest(alpha), dirichlet.contours(30)[:, 0]
        density = (stats.dirichlet.logpdf(rings.T, [alpha] * 3) - np.log(2)) / np.log(10)
        assert visit.data("simplex", "rings")["log10_density"] == pytest.approx(density, abs=1e-4)
        assert [*map(float, readouts(visit, "simplex"))] == pytest.approx(
            alpha * np.array([1, 3, 50])
        )
        assert visit.data("mixtures", "documents")["largest"] == pytest.approx(
            effects.mixtures[space, :, 0]
        )
        for card in ("entropy", "accuracy"):
            assert visit.data(card, "cursor")["alpha"] == pytest.approx(
                [effects.curve.alphas[space]]
            )

    def largest_shares():
        draws = [[float(row[f"topic_{name}"]) for name in "abc"] for row in visit.csv("simplex")]
        return np.max(draws, axis=1), visit.data("mixtures", "documents")["largest"]

    visit.press("α per topic", "End")
    visit.card("accuracy").locator(".figures > div").click()
    expect(visit.card("simplex").locator("[data-live=each]")).not_to_have_text("20")
    assert 0.3 < visit.wait().settings()["alpha"] < 3  # the middle of its axis

    visit.page.evaluate("scrollTo(0, 0)")
    attempt(visit, "α = 0.002")
    draws, documents = largest_shares()
    assert np.mean(draws > 0.9) > 0.97 and documents.max() < 0.8
    attempt(visit, "α = 1")
    assert visit.data("simplex", "rings")["log10_density"] == pytest.approx(0, abs=1e-6)
    attempt(visit, "α = 20")
    draws, documents = largest_shares()
    assert draws.max() < 0.6 and documents.max() < 0.04


def test_the_prior_is_live_while_the_sweep_runs_stops_or_fails(visit, monkeypatch):
    fail = Event()

    def stuck(*_):
        while not fail.wait(0.02):
            checkpoint()
        raise InputError("The sweep has failed.")

    def check(card_says):
        expect(visit.card("mixtures")).to_contain_text(card_says)
        before = points(visit, "simplex", "draws")
        visit.control("α per topic").press("PageUp")
        assert not np.allclose(points(visit, "simplex", "draws"), before)
        assert visit.layout_faults() == []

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
    corpus, rows = core.corpus, call_trace.examples_by_errors(core.corpus, 50)
    row = rows[24]
    errors = [
        w for w in align_words(corpus.clean_texts[row], corpus.texts[row]) if w.kind != "correct"
    ]
    assert visit.card("transcript").locator("rt").all_inner_texts() == [
        w.said or "+" for w in errors
    ]
    views, call = call_trace.call_views(core, row), call_trace.call_vector(core, row)
    np.testing.assert_allclose(
        np.ravel(visit.data("views", "views")["deviations"]), views.deviations.ravel()
    )
    assert visit.data("occupancy", "gaussians")["views"].sum() == pytest.approx(16)
    assert visit.data("vector", "vector")["heard"] == pytest.approx(call.vector)
    assert hold(visit, "alpha", 0) == 1 / 16
    assert visit.data("occupancy", "here")["gaussian"] == [call.homes[0] + 1]
    expect(visit.card("views")).to_contain_text(
        f"View 1 stresses {views.words[views.top_words(0)[0]]}"
    )

    attempt(visit, "The worst-heard call")
    assert int(readouts(visit, "transcript")[-1].rstrip("%")) > 50
    expect(visit.card("views").locator("[data-live=expected]")).to_contain_text("*")
    cosines = []
    for label, size in (("The best-heard call", 100), ("Only ten numbers", 10)):
        attempt(visit, label)
        vector = visit.data("vector", "vector")
        assert len(vector["heard"]) == size
        cosines.append(vector["heard"] @ vector["said"])
    assert cosines[0] < cosines[1]


def test_a_users_words_stay_text_in_the_views_lesson(tmp_path):
    nasty = "<img src=x onerror=alert(1)>"
    rows = [f"{nasty} <unk> word{n} word{n % 5},{nasty if n % 2 else 'b'}" for n in range(40)]
    (path := tmp_path / "calls.csv").write_text("\n".join(["text,theme", *rows]))
    for wer in (0, 0.3):
        html = errors_plot(load_transcripts(path, wer=wer), 1).html
        assert "<img" not in html and "&lt;unk&gt;" in html
