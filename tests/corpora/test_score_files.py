import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from factorscope.corpora.scores import score_columns
from factorscope.corpora.scores.score_files import kaldi_text, read_scores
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
        ("score model test label\n1.5 1 7 target\n0 1 8 nontarget\n3 2 8 1\n-2 2 7 0",),
        ("# score model test label\n1.5 1 7 1\n0 1 8 0\n3 2 8 1\n-2 2 7 0",),
        ("1.5 1 7 target\n0 1 8 nontarget\n3 2 8 target\n-2 2 7 nontarget",),
        ("1.5 1 7\n0 1 8\n3 2 8\n-2 2 7", "1 7 1\n1 8 0\n2 8 1\n2 7 0"),
        ("a a x 1.5\na b y 0\nb b y 3\nb a x -2",),  # bob
        ("a m a x 1.5\na m b y 0\nb n b y 3\nb n a x -2",),
        ("w bonafide 1.5\nx spoof 0\ny bonafide 3\nz spoof -2",),  # ASVspoof
        ("w - bonafide 1.5\nx A07 spoof 0\ny - bonafide 3\nz A08 spoof -2",),
        ("w 1.5\nx 0\ny 3\nz -2", "z spoof\ny bonafide\nx spoof\nw bonafide"),
        ("# scores\n" + SCORES, "# labels of the trials\n" + TRIALS),
        ("1.5,1\n0,0\n3,1\n-2,0",),
        ('"a, 1",x,1.5,1\n"a, 1",y,0,0\nb,y,3,1\nb,x,-2,0',),
        ('"score" "label"\n1.5 "target"\n0 "imp"\n3 "target"\n-2 "imp"',),
        ("score,label\n1.5,1\n0,0\n\ufeffscore,label\n3,1\n-2,0",),
        ("wav1\twav2\tscore\n" + SCORES.replace(" ", "\t"), TRIALS),
        ("label,distance\n1,-1.5\n0,0\n1,-3\n0,2",),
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
        (("3 1 7 target\n0 1 8 nontarget",), "could be model,test,score,label or score,model"),
        (("a b c d e f 1.5 target",), "say what each column holds, as in --columns"),
        (("first second cos\n" + SCORES, TRIALS), "If it is a header.*--columns"),
        (("1.5\n3", "0\n-2"), "name them genuine and impostor"),
        (("0,53\n1,2\n0,7",), "no score with a label"),
        (("x target 1\ny nontarget 0\nz spoof 2",), "both spoofed and non-target"),
        (("a x target 1\na y nontarget 0\nb y targt 2",), "Line 3 of scores has the label 'targt'"),
    ],
)
def test_faults_are_named_with_their_line(files, contents, message):
    with pytest.raises(InputError, match=message):
        read_scores(*files(*contents))


def test_columns_can_be_told(files):
    paths = files(
        "p q r cos\n"
        + SCORES.replace(" ", " 7 ", 1).replace("\na ", "\na 7 ").replace("\nb ", "\nb 7 "),
        "no x b\nyes x a\nyes y b\nno y a",
    )
    told = ["--columns", "model,-,test,score", "--trial-columns", "label,test,model", "--json"]
    printed = json.loads(CliRunner().invoke(app, [*map(str, paths), *told]).stdout)
    assert (printed["eer"], printed["targets"]) == (0, 2)
    assert "Line 1 of scores was taken for a header." in printed["notes"]
    with pytest.raises(InputError, match="has 4 columns, and 2 are named"):
        read_scores(paths[0], columns=["score", "label"])


@pytest.mark.parametrize(
    ("names", "contents"),
    [
        (("genuine.txt", "impostor.txt"), ("1,5\n3", "0\n-2")),
        (("nontarget.csv", "target.csv"), ("score\n0\n-2", "score\n1.5\n3")),
        (("client", "impostor"), ("a a x 1.5\nb b y 3", "a b y 0\nb a x -2")),
        (("a.txt", "b.txt"), (TRIALS, SCORES)),
        (("target_labels", "diff_scores"), ("a x 1\nb y 1\na y 0\nb x 0", SCORES)),
    ],
)
def test_a_pair_is_read_in_any_order_or_from_its_folder(files, tmp_path, names, contents):
    (tmp_path / "run").mkdir()
    *pair, _ = files(*contents, "Notes", names=[f"run/{n}" for n in (*names, "README.md")])
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "run")
    for source in (pair, pair[::-1], [tmp_path / "run"], [packed]):
        assert sides(read := read_scores(*source)) == ([1.5, 3], [-2, 0])
    assert "and not 'README.md'" in read.notes[0]


def test_distances_are_asked_about_and_chance_is_not(files):
    is_target = np.arange(200) % 2
    noise = np.random.default_rng(0).normal(size=200)

    def written(scores):
        return files("\n".join(f"{s} {t}" for s, t in zip(scores, is_target, strict=True)))[0]

    assert not read_scores(written(noise)).notes
    assert sides(read_scores(written(0 * is_target))) == ([0] * 100, [0] * 100)
    path = written(distances := noise - 3 * is_target)
    with pytest.raises(InputError, match="lower means the same speaker, give --distances"):
        read_scores(path)
    assert (read_scores(path, distances=True).scores == -distances).all()
    assert (read_scores(path, distances=False).scores == distances).all()
    printed = json.loads(CliRunner().invoke(app, [str(path), "--distances", "--json"]).stdout)
    assert printed["eer"] < 0.1


def test_an_encoding_can_be_given_and_is_reported(files):
    paths = files(SCORES.replace("x", "ž").encode("cp1257"), TRIALS.replace("x", "ž"))
    printed = CliRunner().invoke(app, [*map(str, paths), "--encoding", "cp1257"])
    assert "2 target and 2" in printed.stdout and "Read scores as cp1257." in printed.stderr


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl"])
def test_tables_of_other_formats(tmp_path, suffix):
    frame = pd.DataFrame({"Label": [True, False] * 2, "x": 1, "Score": [1.5, 0, 3, -2]})
    path = tmp_path / f"a.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path, index=False)
    read = read_scores(path)
    assert sides(read) == ([1.5, 3], [-2, 0]) and "not used: 'x'" in read.notes[0]


def test_sheets_of_several_systems_are_not_pooled(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for system in "AB":
            pd.DataFrame({"label": [1, 0], "score": [2, 1]}).to_excel(book, sheet_name=system)
    with pytest.raises(InputError, match=r"several tables.*'A', 'B'"):
        read_scores(tmp_path / "a.xlsx")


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
    for path, text in zip(paths, kaldi_text(names[model], test, scores, is_target), strict=True):
        path.write_bytes(text)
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
