"""Several systems' score files side by side. The scores are made up."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from factorscope import InputError, compare_scores, det_curve, paired_intervals
from factorscope.scoring.det_intervals import Trials, det_intervals
from factorscope_dashboard.cli import app

MODELS, TESTS = np.indices((8, 40)).reshape(2, -1)
IS_TARGET = MODELS == TESTS % 8
LABELS = np.where(IS_TARGET, "target", "nontarget")
OLD = np.random.default_rng(0).normal(size=len(MODELS)) + IS_TARGET
NEW = OLD + 0.8 * IS_TARGET


def write(path, *columns, seed=0, rows=slice(None)):
    path.parent.mkdir(exist_ok=True)
    lines = zip((f"m{m} t{t}" for m, t in zip(MODELS, TESTS, strict=True)), *columns, strict=True)
    shuffled = np.random.default_rng(seed).permutation([" ".join(map(str, x)) for x in lines][rows])
    path.write_text("\n".join(shuffled))
    return path


@pytest.fixture
def files(tmp_path):
    speakers = [f"{side}{n} s{n % 8}" for side in "mt" for n in range(40)]
    parts = {"a.scores": OLD, "b.scores": NEW, "trials": LABELS}
    paths = [write(tmp_path / "all" / n, parts[n], seed=at) for at, n in enumerate(parts)]
    (tmp_path / "all/utt2spk").write_text("\n".join(speakers))
    return *paths, tmp_path / "all/utt2spk"


def test_every_way_to_give_two_systems_has_the_paired_interval_of_their_arrays(files, tmp_path):
    old, new, trials, utt2spk = files
    before, after = (Trials(scores, IS_TARGET, MODELS, TESTS % 8) for scores in (OLD, NEW))
    eers = [det_curve(scores[IS_TARGET], scores[~IS_TARGET]).eer for scores in (OLD, NEW)]
    labelled = [
        write(tmp_path / "own" / f"{n}.txt", x, LABELS, seed=n) for n, x in enumerate([OLD, NEW])
    ]
    for arguments in [
        ([old, new], trials, utt2spk),
        ({"old": old, "new": labelled[1]}, trials, utt2spk),
        (labelled, None, utt2spk),
        (tmp_path / "own", None, utt2spk),
        (shutil.make_archive(old.parent, "zip", old.parent),),
    ]:
        first, second = compare_scores(*arguments).systems.values()
        assert [first.det.eer, second.det.eer] == eers
        assert second.difference["eer"] == eers[1] - eers[0]
        assert second.paired == paired_intervals(after, before)
        assert (first.intervals, second.intervals) == (det_intervals(before), det_intervals(after))
    assert second.paired["eer"][1] < 0 and not first.difference


def test_other_trials_or_labels_are_drawn_but_not_paired(tmp_path):
    paths = [
        write(tmp_path / "a/scores", OLD, LABELS, rows=slice(1, None)),
        write(tmp_path / "b/scores", NEW, LABELS, rows=slice(-1)),
        write(tmp_path / "c/scores", NEW, np.roll(LABELS, 1), rows=slice(1, None)),
    ]
    comparison = compare_scores(paths)
    assert list(comparison.systems) == list(map(str, paths))
    assert all(one.intervals and not one.paired for one in comparison.systems.values())
    assert sum("not paired" in note for note in comparison.notes) == 2


def test_the_command_prints_and_draws_the_difference(files, tmp_path):
    old, new, trials, _ = files

    def det(*more):
        words = map(str, ["det", old, trials, "--against", new, *more])
        return CliRunner().invoke(app, list(words), catch_exceptions=False).stdout

    core = compare_scores([old, new], trials).systems["b.scores"]
    printed = json.loads(det("--json", "--plot", tmp_path / "det.svg"))
    assert printed["eer"] == printed["systems"][0]["eer"] != core.det.eer
    assert printed["systems"][1]["difference_intervals"]["eer"] == list(core.paired["eer"])
    assert "b.scores" in (tmp_path / "det.svg").read_text("utf-8")
    assert "{:+.2%} to {:+.2%}".format(*core.paired["eer"]) in det()
    (tmp_path / "mine.pdf").write_text("a paper")
    with pytest.raises(InputError, match="not made by factorscope"):
        det("--plot", tmp_path / "mine.pdf")
