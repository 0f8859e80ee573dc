"""Plots at their extremes."""

import holoviews as hv
import numpy as np
import pytest
from scipy import stats

from factorscope import det_curve
from factorscope.topics.priors import paper_alphas
from factorscope_dashboard.pages.themes.page import ThemesPage
from factorscope_dashboard.plots.colours import theme_style
from factorscope_dashboard.plots.det_curves import det_plot
from factorscope_dashboard.plots.simplex import dirichlet_draws
from factorscope_dashboard.plots.transcripts import marked


@pytest.mark.parametrize("alpha", [1e-6, 0.002, 0.1, 1, 20])
def test_draws_are_finite_mixtures(alpha):
    draws = dirichlet_draws(alpha)
    assert (draws >= 0).all()
    np.testing.assert_allclose(draws.sum(axis=1), 1)


@pytest.mark.parametrize("alpha", [0.3, 1, 20])
def test_draws_have_the_dirichlets_marginal(alpha):
    assert stats.kstest(dirichlet_draws(alpha)[:, 0], "beta", (alpha, 2 * alpha)).pvalue > 0.01


def test_a_perfect_system_and_one_at_chance_are_both_inside_the_det_axes():
    curves = {"gmm": det_curve([1] * 20, [0] * 200), "tmfa": det_curve([0] * 20, [0] * 200)}
    plot = det_plot(curves)
    figure = hv.render(plot, backend="bokeh")
    for axis, shown in (("x", figure.x_range), ("y", figure.y_range)):
        perfect, chance = plot.Eer.I[axis]
        assert shown.start < perfect < chance < shown.end


def test_44_themes_all_look_different():
    assert len({theme_style(theme) for theme in range(44)}) == 44


def test_marking_keeps_the_text_as_typed():
    html = marked("L'Arrêt <unk> & arrêt", {"arrêt"})
    assert "L&#39;<mark>Arrêt</mark> &lt;unk&gt; &amp; <mark>arrêt</mark>" in html


def test_the_alpha_slider_rests_on_the_sweeps_alphas():
    page = ThemesPage(spaces=37, topics=7)
    stops = [page.nearest_stop("alpha", alpha) for alpha in paper_alphas(37, 7)]
    np.testing.assert_allclose(stops, paper_alphas(37, 7), rtol=1e-4)
