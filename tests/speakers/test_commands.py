"""A user's recordings, from `speakers --save` to `verify`."""

import csv
import io
import json
import shutil
from itertools import product

import numpy as np
import pytest
from typer.testing import CliRunner

from factorscope import InputError, det_curve
from factorscope.corpora.scores.score_files import read_scores
from factorscope.corpora.speech.audio import Sound, read_sound
from factorscope.corpora.speech.voices import Take
from factorscope.experiments.speakers.model import SpeakerModel
from factorscope_dashboard.cli import app
from factorscope_data.voices import PHRASES

SMALL = ["--systems", "gmm,tmfa", "--gaussians", "4,8", "--ivector-size", "10"]


def factorscope(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    lines = ["file;who;phrase", "absent.wav;1;0"]
    for speaker, phrase, take in product(range(1, 10), range(2), range(1, 5)):
        sound = Take("male", speaker, list(PHRASES)[phrase], take).sound(0)
        (folder / f"{speaker}{phrase}{take}.wav").write_bytes(sound.wav())
        lines += [f"{speaker}{phrase}{take}.wav;{speaker};{phrase}"] * (speaker < 9)
    (folder / "list.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def run(folder):
    outputs = ["--json", "--export", folder / "out", "--save", folder / "model"]
    return factorscope("speakers", folder / "list.csv", "--speaker", "who", *SMALL, *outputs)


@pytest.fixture
def model(run, folder, tmp_path):
    path = shutil.copy(folder / "model", tmp_path / "model")
    factorscope("enrol", path, "=Zoé", *(folder / f"90{take}.wav" for take in (1, 2, 3)))
    return path


def test_json_and_the_import_report(run):
    rows = json.loads(run.stdout)["results"]
    keys = [(row["system"], row["gaussians"], row["group"]) for row in rows]
    assert keys == list(product(["gmm", "tmfa"], [4, 8], ["all"]))
    assert {(row["targets"], row["nontargets"]) for row in rows} == {(8, 24)}
    assert rows[-1]["speaker_rank"] == 3
    assert "absent.wav" in run.stderr


def test_the_table_shows_the_same_rates(run, folder):
    table = factorscope("speakers", folder / "list.csv", "--speaker", "who", *SMALL).stdout
    (line,) = [line for line in table.splitlines() if "8/3/5" in line]
    assert line.split()[2] == f"{100 * json.loads(run.stdout)['results'][-1]['eer']:.2f}"


def test_exports_read_back(run, folder):
    out = folder / "out"
    read = read_scores(out / "all-tmfa-8.scores", out / "all.trials", out / "utt2spk")
    det = det_curve(read.scores[read.is_target], read.scores[~read.is_target])
    assert det.min_cllr == json.loads(run.stdout)["results"][-1]["min_cllr"]
    np.testing.assert_array_equal(read.model_speakers == read.test_speakers, read.is_target)
    rows, arrays = (
        rows_of((out / "all-ivectors.csv").read_text()),
        np.load(out / "all-ivectors.npz"),
    )
    assert arrays["vectors"].shape == (64, 10)
    assert [row["id"] for row in rows] == arrays["id"].tolist()
    assert [float(row["i10"]) for row in rows] == arrays["vectors"][:, 9].tolist()


def test_verify_accepts_the_speaker_and_rejects_another(model, folder):
    files = [folder / name for name in ("904.wav", "absent.wav", "704.wav")]
    done = factorscope("verify", model, "=Zoé", *files)
    rows = rows_of(done.stdout)
    assert [row["decision"] for row in rows] == ["accept", "unusable", "reject"]
    assert not rows[0]["speaker"].startswith("=")
    assert "absent.wav" in done.stderr
    (llr,) = SpeakerModel.load(model).verify("=Zoé", files[:1])
    assert float(rows[0]["llr"]) == pytest.approx(llr, abs=1e-4)
    (wary,) = rows_of(factorscope("verify", model, "=Zoé", files[0], "--prior", 1e-6).stdout)
    assert float(wary["probability"]) == pytest.approx(1 / (1 + 1e6 * np.exp(-llr)), abs=1e-6)
    assert wary["decision"] == "reject"


def test_a_table_of_claims_keeps_its_rows_in_order(model, folder, tmp_path):
    (folder / "claims.csv").write_text(
        "Path;Speaker\n704.wav;=Zoé\n904.wav;Bo\n904.wav;=Zoé\n", "cp1252"
    )
    options = ["--output", tmp_path / "out.csv", "--encoding", "cp1252"]
    factorscope("verify", model, "--claims", folder / "claims.csv", *options)
    rows = rows_of((tmp_path / "out.csv").read_text("utf-8"))
    assert [(row["path"], row["decision"]) for row in rows] == [
        ("704.wav", "reject"),
        ("904.wav", "unusable"),
        ("904.wav", "accept"),
    ]


def test_claims_are_cut_at_their_times(model, folder, tmp_path):
    own, other = (read_sound(folder / name) for name in ("904.wav", "704.wav"))
    both = Sound(np.r_[own.samples, other.samples], own.rate)
    (tmp_path / "both.wav").write_bytes(both.wav())
    cut, end = len(own.samples), len(both.samples)
    rows = [f"=Zoé,both.wav,{times},x" for times in (f"0,{cut}", f"{cut},{end}", "5,")]
    (claims := tmp_path / "claims.csv").write_text(
        "\n".join(["speaker,path,start,end,room", *rows]), "utf-8"
    )
    with pytest.raises(InputError, match="give --time-unit"):
        factorscope("verify", model, "--claims", claims)
    done = factorscope("verify", model, "--claims", claims, "--time-unit", "samples")
    whole = rows_of(
        factorscope("verify", model, "=Zoé", folder / "904.wav", folder / "704.wav").stdout
    )
    assert [row["llr"] for row in rows_of(done.stdout)] == [*(row["llr"] for row in whole), ""]
    assert "'room'" in done.stderr and "has no end on line 4" in done.stderr


def test_mistakes_leave_the_model_as_it_was(model, folder):
    before, take = model.read_bytes(), folder / "704.wav"
    for arguments, message in [
        (["enrol", model, "=Zoé", take], "already enrolled"),
        (["enrol", model, "Bo", folder / "absent.wav"], "at least one usable recording"),
        (["enrol", take, "Bo", take], "not a factorscope model"),
        (["verify", model, "Bo", take], "no speaker 'Bo': it has '=Zoé'"),
        (["verify", model, "=Zoé"], "either a name and recordings"),
        (["verify", model, "=Zoé", folder / "absent.wav"], "No claim could be judged"),
        (["verify", model, "=Zoé", take, "--output", model], "would replace"),
        (["speakers", "--systems", "jfa"], "no system 'jfa'"),
        (["speakers", "--gaussians", "5000"], "between 1 and 1,024"),
        (["speakers", "--export", model], "takes a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            factorscope(*arguments)
    assert model.read_bytes() == before
    factorscope("enrol", model, "=Zoé", take, "--replace")
    assert SpeakerModel.load(model).verify("=Zoé", [take]) > 0
