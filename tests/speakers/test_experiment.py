from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from factorscope import InputError, det_curve, parallel
from factorscope.experiments.speakers import published, trials
from factorscope.experiments.speakers.protocol import default_groups, dev_protocols
from factorscope.experiments.speakers.sampling_view import sampling_view
from factorscope.experiments.speakers.settings import IVECTOR_SCORINGS, SYSTEMS, SpeakerSettings
from factorscope.experiments.speakers.trials import result_key, run_speakers
from factorscope.runtime.cache import NoCache, StageCache
from factorscope.runtime.progress import Cancelled, cancellable, listening

SMALL = SpeakerSettings("tmfa", "male", 8, speaker_rank=3, channel_rank=1, ivector_size=12)


def run(corpus, cache=None, **settings):
    return run_speakers(corpus, replace(SMALL, **settings), cache)


@pytest.mark.parametrize("phrase_dependent", [False, True])
@pytest.mark.parametrize("system", SYSTEMS)
def test_every_system_tells_speakers_apart(corpus, system, phrase_dependent):
    result = run(corpus, system=system, phrase_dependent=phrase_dependent)
    assert (result.det.targets, result.det.nontargets) == (24, 120)
    assert result.det.eer < 0.2
    scores, is_target = result.scores, result.is_target
    assert result.det.eer == det_curve(scores[is_target], scores[~is_target]).eer
    assert result.intervals["eer"][0] <= result.det.eer <= result.intervals["eer"][1]


def test_systems_and_scorings_all_differ(corpus):
    results = [run(corpus, system=system) for system in SYSTEMS]
    results += [run(corpus, system="ivector", ivector_scoring=s) for s in IVECTOR_SCORINGS[1:]]
    assert len({result.scores.tobytes() for result in results}) == len(results)
    assert max(result.det.eer for result in results) < 0.2


def test_trials_follow_the_protocol(corpus):
    result = run(corpus, system="gmm")
    takes, tests = result.enrolment[result.models], result.tests
    assert {name[-1] for name in corpus.ids[takes].ravel()} == set("012")
    assert {name[-1] for name in corpus.ids[tests]} == set("34")
    assert (corpus.phrases[takes] == corpus.phrases[tests, None]).all()
    assert_array_equal(result.is_target, corpus.speakers[takes[:, 2]] == corpus.speakers[tests])
    used = np.union1d(takes, tests)
    assert_array_equal(used, np.flatnonzero(~corpus.background & (corpus.groups == "male")))


@pytest.mark.parametrize("system", SYSTEMS)
def test_scores_depend_on_no_worker_task_or_other_evaluated_take(corpus, system, monkeypatch):
    whole = run(corpus, system=system)
    monkeypatch.setattr(trials, "TASK_MODELS", 4)
    monkeypatch.setattr(trials, "TASK_FRAMES", 100)
    with parallel(1):
        alone = run(corpus, NoCache(), system=system)
    with parallel(4):
        assert_array_equal(run(corpus, NoCache(), system=system).scores, alone.scores)
    assert_allclose(alone.scores, whole.scores, atol=1e-3)
    fewer = run(corpus.select(corpus.speakers != "m11"), NoCache(), system=system)
    kept = (corpus.speakers[[whole.tests, whole.enrolment[whole.models, 0]]] != "m11").all(axis=0)
    assert_allclose(fewer.scores, whole.scores[kept], atol=1e-3)


def test_stages_are_shared_and_results_recalled(corpus, tmp_path):
    cache = StageCache(tmp_path)

    def stages(**settings):
        seen = set()
        with listening(lambda stage, done, total: seen.add(stage)):
            run(corpus, cache, **settings)
        return seen - {"Enrolment", "Intervals"}

    assert stages(system="gmm") == {"Background model", "Trials"}
    assert stages(system="gmm", speaker_rank=9) == set()
    assert result_key(corpus, SMALL) not in cache
    assert stages(system="tmfa") == {"Tied factor analysers", "Trials"}
    assert result_key(corpus, SMALL) in cache
    assert stages(system="tmfa-star") == {"Trials"}
    assert_array_equal(run(corpus, cache).scores, run(corpus, NoCache()).scores)


def test_cancelling_keeps_the_finished_stages(corpus, tmp_path):
    cache, stop = StageCache(tmp_path), Event()

    def stop_at_the_tmfa(stage, done, total):
        if stage.startswith("Tied"):
            stop.set()

    with pytest.raises(Cancelled), cancellable(stop), listening(stop_at_the_tmfa):
        run(corpus, cache)
    assert [path.name[:11] for path in cache.folder.glob("*.npz")] == ["speaker-ubm"]


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_least_corpus_works_and_sizes_are_those_really_used(corpus, system):
    least = np.isin(corpus.speakers, ["m06", "m07"]) | np.isin(corpus.ids, ["m00-0-0", "m01-0-0"])
    tiny = corpus.select(least)
    result = run_speakers(tiny, SpeakerSettings(system, gaussians=512))
    assert np.isfinite(result.scores).all()
    assert result.intervals is None
    assert result.sizes["gaussians"] == tiny.offsets[2] // 10
    if system == "tmfa":
        assert (result.sizes["speaker_rank"], result.sizes["channel_rank"]) == (1, 0)


@pytest.mark.parametrize("system", ["tmfa", "refined"])
def test_missing_takes_and_phrases_are_noted(corpus, system):
    unseen = corpus.background & (corpus.phrases == "p1")
    short = np.isin(corpus.ids, ["m06-0-0", "m06-0-1", "m06-0-2", "m07-0-3", "m07-0-4"])
    uneven = corpus.select(~unseen & ~short)
    result = run(uneven, system=system, phrase_dependent=True)
    assert (result.det.targets, result.det.nontargets) == (8 + 12, 8 * 4 + 12 * 5)
    assert result.notes[0].startswith("Takes in no trial: 2.")
    assert "phrase-independent model" in result.notes[1]
    shared = run(uneven, system=system)
    said = uneven.phrases[result.tests] == "p1"
    assert_array_equal(result.scores[said], shared.scores[said])


def test_too_few_speakers_or_takes_say_how_many_are_needed(corpus):
    with pytest.raises(InputError, match="at least 2 male background speakers, and there is 1"):
        run(corpus.select(~corpus.background | (corpus.speakers == "m00")))
    with pytest.raises(InputError, match=r"at least 2 male evaluation speakers .* there is 1"):
        run(corpus.select(corpus.background | (corpus.speakers == "m06")))
    with pytest.raises(InputError, match=r"with 6 takes .* most takes of one phrase is 5"):
        run(corpus, enrolment_takes=5)
    with pytest.raises(InputError, match="at least 4 male speakers, and there are 3"):
        dev_protocols(corpus.select(corpus.speakers > "m02"), "male", 3)


def test_genders_go_apart_where_they_can(corpus):
    assert default_groups(corpus) == (["male", "female"], [])
    assert default_groups(corpus.select(corpus.groups == "female")) == (["female"], [])
    assert default_groups(replace(corpus, groups=np.full(len(corpus), "all"))) == (["all"], [])
    groups, (note,) = default_groups(corpus.select(corpus.speakers > "f09"))
    assert groups == ["male"]
    assert note.startswith("The female speakers are left out.")
    one_of_each = corpus.select(np.isin(corpus.speakers, ["m00", "m06", "f00", "f06"]))
    assert default_groups(one_of_each)[0] == ["all"]
    assert run(one_of_each, system="gmm", group="all").det.targets == 8


def test_dev_holds_each_background_speaker_out_once(corpus):
    held_out = []
    for fold in dev_protocols(corpus, "all", 3):
        rows = np.concatenate([np.append(each.enrolment, each.tests) for each in fold.phrases])
        assert corpus.background[np.r_[rows, fold.background]].all()
        assert not set(corpus.speakers[rows]) & set(corpus.speakers[fold.background])
        assert np.mean(corpus.groups[rows] == "male") == 0.5
        held_out += list(set(corpus.speakers[rows]))
    assert sorted(held_out) == sorted(set(corpus.speakers[corpus.background]))


@pytest.mark.parametrize(
    "bad", [{"system": "jfa"}, {"group": "x"}, {"gaussians": 0}, {"gaussians": 1.5}, {"seed": -1}]
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(InputError):
        SpeakerSettings(**bad)


def test_sampling_view_shows_the_best_point_and_both_alignments(corpus):
    result = run(corpus)
    row = result.tests[0]
    view = sampling_view(corpus, SMALL, row)
    i, j = np.searchsorted(view.grid, view.best)
    assert view.surface[i, j] == view.surface.max()
    assert len(view.sampled) == len(corpus.take(row))
    assert np.mean(view.sampled == view.fixed) > 0.5
    own = sampling_view(corpus, SMALL, row, enrolment=result.enrolment[0])
    assert own.surface.max() > view.surface.max()


def test_the_quoted_table_names_our_systems():
    assert len(published.TABLE_1) == 24
    assert {row.system for row in published.TABLE_1} < set(SYSTEMS)


def test_a_cluster_gives_the_local_scores_also_when_a_worker_is_killed(corpus, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(trials, "TASK_FRAMES", 20)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **options) as cluster:
        victims = [next(iter(cluster.workers.values())).process.process]

        def kill_a_worker(stage, done, total):
            if stage == "Trials" and victims:
                cluster.sync(victims.pop().kill)

        with parallel(scheduler=cluster.scheduler_address), listening(kill_a_worker):
            remote = run(corpus, NoCache())
        assert not victims
        assert any("payload" in name for name in cluster.scheduler.task_prefixes)
    assert_array_equal(remote.scores, run(corpus, NoCache()).scores)
