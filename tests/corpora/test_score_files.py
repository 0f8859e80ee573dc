import json

import numpy as np
import pytest
from typer.testing import CliRunner

from factorscope.corpora.scores import score_columns
from factorscope.corpora.scores.score_files import read_scores, write_scores
from factorscope.errors import InputError
from factorscope.scoring.det import det_curve
from factorscope_dashboard.cli.det import app

SCORES = "a x 1.5\na y 0\nb y 3\nb x -2e0\n"
TRIALS = "b x nontarget\na x target\nb y target\na y nontarget\n"


@pytest.fixture
def files(tmp_path):
    def write(*contents, names=("scores", "trials", "utt2spk")):
        paths = [tmp_path / name for name in names[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return paths

    return write


def sides(read):
    return sorted(read.scores[read.is_target]), sorted(read.scores[~read.is_target])


@pytest.mark.parametrize(
    "contents",
    [
        (SCORES, TRIALS),
        (TRIALS, SCORES),
        (
            SCORES.replace(" ", " \t").replace("\n", " \r\n\r\n").encode("utf-16"),
            TRIALS.replace("target", "TARGET"),
        ),
        ("\ufeff# system A\nmodel test score\n" + SCORES.replace(".", ","), TRIALS.strip()),
        ("1.5 a x\n0 a y\n3 b y\n−2 b x", "0 b x\n1 a x\n1 b y\n0 a y"),
        (SCORES, "Model,Test,Target\n" + TRIALS.replace(" ", ",")),
        ("a x 1.5 target\na y 0 nontarget\nb y 3 target\nb x -2 nontarget",),
        ("a x 1 1.5\na y 0 0\nb y 1 3\nb x 0 -2",),
        ("0 nontarget\n1.5 target\n3 target\n-2 nontarget",),
        ("score target\n1.5 1\n0 0\n3 1\n-2 0",),
        ("Run 3;\n\nLabel;Score\nTRUE;1,5\nFALSE;0\n;\nTRUE;3\nFALSE;-2",),
        ("Results for run 3\nscore\tlabel\n1.5\ttgt\n0\timp\n3\ttgt\n-2\timp",),
    ],
)
def test_every_form_gives_the_same_scores(files, contents):
    assert sides(read_scores(*files(*contents))) == ([1.5, 3], [-2, 0])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ((SCORES, TRIALS.replace("non", "")), "trials has no non-target trials on lines 1 to 4"),
        ((SCORES, TRIALS + "\nc x target"), "'c x' on line 6 of trials has no score in scores"),
        ((SCORES.replace("3", "NaN"), TRIALS), "Line 3 of scores has the score 'NaN'"),
        ((SCORES.replace("1.5", "oops"), TRIALS), "Line 1 of scores has the score 'oops'"),
        ((SCORES.replace("3", "-inf"), TRIALS), "Line 3 of scores has the score '-inf'"),
        ((SCORES.replace("3", "3,000"), TRIALS), "Line 3 of scores has the score '3,000'"),
        (("1,200 target\n950 nontarget",), "Line 1 of scores has the score '1,200'"),
        ((SCORES + "a z\n", TRIALS), "Line 5 of scores does not have 3 fields"),
        (("a z\n" + SCORES, TRIALS), "Line 1 of scores does not have 3 fields"),
        (
            (SCORES, TRIALS.replace("b x non", "b x un")),
            "Line 1 of trials has the label 'untarget'",
        ),
        ((SCORES + "a x 7", TRIALS), "Lines 1 and 5 of scores give the trial 'a x' different"),
        ((SCORES, TRIALS + "a y target"), "Lines 4 and 5 of trials give the trial 'a y' different"),
        ((SCORES,), "give the scores file and the trials file"),
        (("score,label\n1,target\n,nontarget",), "Line 3 of scores has the score ''"),
        (("", TRIALS), "scores is empty"),
        ((SCORES, TRIALS, "x a"), "utt2spk has no speaker for 'y'"),
    ],
)
def test_faults_are_named_with_their_line(files, contents, message):
    with pytest.raises(InputError, match=message):
        read_scores(*files(*contents))


def test_repeats_and_unlisted_scores_are_reported(files):
    read = read_scores(*files(SCORES + "a x 1.50\nc x 9", TRIALS + "a x target"))
    assert sides(read) == ([1.5, 3], [-2, 0]) and len(read.notes) == 2


def test_utt2spk_joins_the_models_of_one_speaker(files):
    read = read_scores(*files(SCORES + "c y 4", TRIALS + "c y target", "x ann\ny bo\na ann"))
    order = np.argsort(read.scores)  # b x, a y, a x, b y, c y
    assert read.model_speakers[order].tolist() == [1, 0, 0, 1, 1]
    assert read.test_speakers[order].tolist() == [0, 1, 0, 1, 1]


def test_exported_scores_come_back_exactly_across_blocks_and_orders(tmp_path, monkeypatch):
    monkeypatch.setattr(score_columns, "_BLOCK_BYTES", 500)
    rng = np.random.default_rng(0)
    model, test = np.indices((5, 200)).reshape(2, -1)
    is_target = model == test % 5
    scores = rng.normal(size=1000) + 2 * is_target
    paths = tmp_path / "scores", tmp_path / "trials"
    names = np.array(["a b", "a_b", "a%20b", "#é", "007"])
    write_scores(*paths, names[model], test, scores, is_target)
    paths[1].write_bytes(b"\n".join(rng.permutation(paths[1].read_bytes().splitlines())))
    assert sides(read_scores(*paths)) == (sorted(scores[is_target]), sorted(scores[~is_target]))

    printed = json.loads(CliRunner().invoke(app, [*map(str, paths), "--json"]).stdout)
    curve = det_curve(scores[is_target], scores[~is_target])
    for name in ("eer", "det08", "det10", "cllr", "min_cllr", "targets"):
        assert printed[name] == getattr(curve, name)
    assert printed["intervals"]["eer"][0] < curve.eer < printed["intervals"]["eer"][1]


def test_the_command_gives_metrics_where_intervals_are_impossible(files):
    result = CliRunner().invoke(app, list(map(str, files(SCORES.replace("-2e0", "2"), TRIALS))))
    assert "25.00%" in result.stdout and "Intervals need 3 speakers" in result.stderr
