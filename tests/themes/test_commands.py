import csv
import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

COMMAND = str(Path(sys.executable).with_name("factorscope"))
SMALL = [
    "--spaces",
    "40",
    "--topics",
    "15",
    "--iterations",
    "30",
    "--gaussians",
    "2,4",
    "--size",
    "20",
]


def factorscope(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def run(calls_csv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    outputs = ["--save", folder / "model", "--export", folder / "vectors.npz"]
    done = factorscope("themes", calls_csv, *SMALL, "--json", *outputs)
    assert done.returncode == 0, done.stderr
    return folder, json.loads(done.stdout)


def test_json_holds_the_cores_numbers(run, experiment, corpus):
    folder, result = run
    assert result["documents"] == {
        s: len(corpus.rows(s)) for s in ("train", "dev", "test", "unlabelled")
    }
    assert result["themes"] == corpus.themes
    assert [point["test"] for point in result["per_alpha"]] == list(experiment.sweep.curve().test)
    assert [(cell["gaussians"], cell["size"]) for cell in result["table"]] == [(2, 20), (4, 20)]
    assert result["table"][1]["test"] == experiment.result().accuracy()
    chosen = result["systems"]["cvector"]
    assert chosen["dev"] == max(cell["dev"] for cell in result["table"])
    assert result["systems"][result["best"]]["dev"] == max(
        s["dev"] for s in result["systems"].values()
    )
    with np.load(folder / "vectors.npz") as exported:
        assert list(exported["id"]) == corpus.ids
        vectors = experiment.at(chosen["gaussians"]).cvectors().vectors
        np.testing.assert_array_equal(exported["vectors"], vectors)


def test_predict_joins_turns_and_reports(run, corpus, tmp_path):
    folder, _ = run
    calls = {f"c{row}": corpus.texts[row].partition(" ") for row in corpus.rows("test")[:20]}
    tables = {
        "calls.csv": [(name, "".join(parts)) for name, parts in calls.items()],
        "turns.csv": [(name, parts[turn]) for turn in (0, 2) for name, parts in calls.items()],
    }
    for name, rows in tables.items():
        with (tmp_path / name).open("w", encoding="utf-16", newline="") as file:
            csv.writer(file).writerows(rows)
    options = "--id", "1", "--text", "2", "--no-header"
    whole, joined = (
        factorscope("predict", folder / "model", tmp_path / n, *options) for n in tables
    )
    assert joined.stdout == whole.stdout and len(whole.stdout.splitlines()) == 21
    assert "into 20 calls" in joined.stderr and "as UTF-16" in joined.stderr


def test_predict_keeps_order_and_ids(run, corpus, tmp_path):
    folder, result = run
    rows = corpus.rows("test")[::-1]
    with (tmp_path / "new.csv").open("w", newline="") as file:
        body = [(f"00{row}", corpus.texts[row]) for row in rows]
        csv.writer(file, delimiter=";").writerows([("ID", "Transcript"), *body, ("=1+1", "")])
    done = factorscope("predict", folder / "model", tmp_path / "new.csv")
    *labelled, empty = csv.DictReader(io.StringIO(done.stdout))
    assert [row["id"] for row in labelled] == [f"00{row}" for row in rows]
    correct = [
        r["theme"] == corpus.themes[corpus.labels[n]] for r, n in zip(labelled, rows, strict=True)
    ]
    assert np.mean(correct) == result["systems"][result["best"]]["test"]
    sizes = np.bincount(corpus.labels[corpus.rows("train")])
    assert float(empty["probability"]) == pytest.approx(sizes.max() / sizes.sum(), abs=1e-6)
    assert not empty["id"].startswith("=")


def test_the_table_and_csv_export(calls_csv, experiment, tmp_path):
    options = ["--gaussians", "4", "--systems", "cvector", "--export", tmp_path / "vectors.csv"]
    done = factorscope("themes", calls_csv, *SMALL, *options)
    assert f"{100 * experiment.result().accuracy():.1f} (" in done.stdout
    exported = np.loadtxt(tmp_path / "vectors.csv", delimiter=",", skiprows=1, usecols=range(4, 24))
    np.testing.assert_array_equal(exported, experiment.cvectors().vectors)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["themes", "absent.csv"], "absent.csv"),
        (["themes", "transit", "--size", "sixty"], "whole numbers"),
        (["themes", "transit", "--gaussians", "0"], "gaussians must be between"),
        (["themes", "transit", "--save", "no/such/folder/model"], "Cannot write"),
        (["themes", __file__, "--save", __file__], "would replace"),
        (["predict", __file__, __file__], "not a factorscope model"),
    ],
)
def test_bad_input_gets_one_sentence(arguments, cause):
    done = factorscope(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1


def test_ctrl_c_stops_a_sweep_that_would_take_hours(calls_csv):
    arguments = [COMMAND, "themes", calls_csv, "--iterations", "100000"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("Topic spaces" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
            assert process.returncode == 130
        finally:
            process.kill()
