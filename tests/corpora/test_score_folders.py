"""Which files of a folder are systems, and where their labels come from."""

import shutil

import pytest

from factorscope.corpora.scores.score_files import read_scores
from factorscope.corpora.scores.score_systems import read_systems
from factorscope.errors import InputError

SCORES = "a x 1.5\na y 0.5\nb y 3.5\nb x -2.5\n"
TRIALS = "a x target\na y nontarget\nb y target\nb x nontarget\n"
LABELLED = "a x 1.5 target\na y 0.5 nontarget\nb y 3.5 target\nb x -2.5 nontarget\n"
SIDES = [1.5, 3.5], [-2.5, 0.5]


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def sides(read):
    return sorted(read.scores[read.is_target]), sorted(read.scores[~read.is_target])


@pytest.mark.parametrize("leading", [0, 600])
def test_a_files_own_labels_count_before_its_name(tmp_path, leading):
    same, diff = ("".join(f"c u{n} {x}\n" for n in range(leading)) for x in ("9.5 tgt", "-9.5 imp"))
    write(tmp_path, same_channel=same + LABELLED, diff_channel=diff + LABELLED)
    read = read_systems(tmp_path, None, None)
    assert sides(read["same_channel"]) == (SIDES[0] + [9.5] * leading, SIDES[1])
    assert sides(read["diff_channel"]) == (SIDES[0], [-9.5] * leading + SIDES[1])
    with pytest.raises(InputError, match=r"same_channel is named for target scores.*own labels"):
        read_scores(tmp_path / "same_channel", tmp_path / "diff_channel")


def test_trials_count_before_the_names_of_files_that_score_them_all(tmp_path):
    run = write(tmp_path / "run", same_channel=SCORES, diff_channel=SCORES)
    read = read_systems(run, write(tmp_path, key=TRIALS) / "key", None)
    assert [*map(sides, read.values())] == [SIDES, SIDES]


@pytest.mark.parametrize(
    ("genuine", "impostor"),
    [
        ("a x 1.5 target\nb y 3.5 target", "a y 0.5 nontarget\nb x -2.5 nontarget"),
        ("score,type\n1.5,male\n3.5,female", "score,type\n0.5,male\n-2.5,male"),
    ],
)
def test_names_count_where_no_label_differs(tmp_path, genuine, impostor):
    write(tmp_path, genuine=genuine, impostor=impostor)
    assert sides(read_systems(tmp_path, None, None)[""]) == SIDES


@pytest.mark.parametrize("scores", [SCORES + "c x 7.5", LABELLED + "c x 7.5 target"])
def test_given_trials_label_a_folders_one_file(tmp_path, scores):
    run, trials = write(tmp_path / "run", scores=scores), write(tmp_path, key=TRIALS) / "key"
    shutil.make_archive(run, "zip", run)
    for source in (run, tmp_path / "run.zip"):
        assert sides(read_systems(source, trials, None)[""]) == SIDES
        assert sides(read_scores(source, trials)) == SIDES


@pytest.mark.parametrize(
    "files",
    [
        {"scores": SCORES, "trials": TRIALS},
        {"scores": "1.5 target\n3.5 target\n0.5 nontarget\n-2.5 nontarget"},
    ],
)
def test_a_folder_with_trials_or_without_ids_keeps_its_labels(tmp_path, files):
    trials = write(tmp_path, key="c z target") / "key"
    read = read_systems(write(tmp_path / "run", **files), trials, None)[""]
    assert sides(read) == SIDES and "The labels are those in run, not key." in read.notes
