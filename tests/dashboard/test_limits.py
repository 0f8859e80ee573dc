"""A shared server refuses what would cost too much, and nothing that its sliders offer."""

import tracemalloc

import pytest

from factorscope import SpeakerSettings, ThemeSettings
from factorscope.errors import InputError
from factorscope.experiments.speakers.settings import SYSTEMS
from factorscope_dashboard.pages.speakers import study as speakers
from factorscope_dashboard.pages.themes import study as themes
from factorscope_dashboard.serving import limits
from factorscope_dashboard.serving.jobs import JOBS


@pytest.fixture
def shared(monkeypatch):
    monkeypatch.setattr(JOBS, "shared", True)


def transit(**settings):
    return themes.Study(themes.Source("transit"), ThemeSettings(**settings))


def voices(**settings):
    return speakers.Study(speakers.Speech("voices"), SpeakerSettings(group="male", **settings))


@pytest.mark.parametrize(
    ("settings", "lack"),
    [
        ({"iterations": 100_000}, "minutes"),
        ({"iterations": 100_000, "spaces": 16}, "minutes"),
        ({"spaces": 5000, "topics": 60, "iterations": 300}, "minutes"),
        ({"gaussians": 1024, "view_words": 1500, "size": 600}, "minutes"),
        ({"gaussians": 1024, "view_words": 1500, "size": 10, "spaces": 16}, "GB"),
    ],
)
def test_costly_themes_are_refused_only_when_shared(settings, lack, request):
    study = transit(**settings)
    assert study.experiment().settings == study.settings
    request.getfixturevalue("shared")
    for work in (study.curve, study.cell):
        with pytest.raises(InputError, match=f"about [\\d,.]+ {lack} .* a shared server allows"):
            work()


def test_a_refused_sweep_takes_no_room_from_others(shared):
    study = transit(iterations=99_999)
    with pytest.raises(InputError, match="shared server"):
        study.curve()
    assert JOBS.workspace.get(study.sweep) is None


def test_costly_speakers_are_refused_but_their_corpus_is_shown(shared, monkeypatch):
    study = voices(gaussians=1024, ivector_size=400, system="ivector")
    with pytest.raises(InputError, match="shared server"):
        study.utterances(model=True)
    monkeypatch.setattr(limits, "MAX_SECONDS", 10)
    with pytest.raises(InputError, match="shared server"):
        study.result()
    assert len(study.catalogue().takes) == 864


def test_the_ends_of_the_sliders_are_allowed(shared):
    assert transit(gaussians=256, size=200).experiment()
    for system in SYSTEMS:
        assert voices(system=system, gaussians=512, speaker_rank=50, channel_rank=20).utterances()
        assert voices(system=system).utterances(model=True)


def test_the_estimate_of_memory_is_near_what_is_allocated():
    transit(spaces=1, topics=2, iterations=1, gaussians=1, size=2).cell()  # compiles
    study = transit(spaces=2, topics=5, iterations=1, gaussians=128, view_words=300, size=10)
    estimate = limits.theme_cost(study.experiment()).bytes
    tracemalloc.start()
    study.cell()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < estimate / peak < 2
