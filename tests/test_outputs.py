"""No command and no `save` destroys an input, an unrelated file or an enrolled speaker."""

import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from typer.testing import CliRunner

from factorscope import InputError, SpeakerModel, ThemeModel, load_transcripts
from factorscope.corpora.speech.voices import Take
from factorscope.runtime.model_file import model_lock
from factorscope_dashboard.cli import app
from factorscope_data.voices import PHRASES

FIXTURES = Path(__file__).parent / "fixtures"
THEMES = "--spaces 2 --topics 3 --iterations 2 --gaussians 2 --size 2 --systems cvector"
SPEAKERS = "--systems gmm --gaussians 2"


def factorscope(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    root = tmp_path_factory.mktemp("user")
    files = {"other.csv": "my,thesis\n", "new.csv": "text\nthe bus is late\n"}
    takes = list(product(range(1, 7), range(4)))
    (root / "audio").mkdir()
    for speaker, take in takes:
        sound = Take("male", speaker, next(iter(PHRASES)), take).sound(0)
        (root / f"audio/{speaker}{take}.wav").write_bytes(sound.wav())
    files["kaldi/wav.scp"] = "".join(f"u{s}{t} audio/{s}{t}.wav\n" for s, t in takes)
    files["kaldi/utt2spk"] = "".join(f"u{s}{t}\t{s}\n" for s, t in takes)
    files["list.csv"] = "path,speaker,phrase\n"
    files["list.csv"] += "".join(f"audio/{s}{t}.wav,{s},a\n" for s, t in takes)
    files["claims.csv"] = "speaker,path\namal,audio/10.wav\n"
    for row, text in enumerate(load_transcripts("transit").texts[:24]):
        files[f"calls/theme{row % 2}/{row}.txt"] = text
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    shutil.copy(FIXTURES / "themes-format-1/cvector.model", root / "theme.model")
    model = SpeakerModel.load(FIXTURES / "speakers-format-1/tmfa.model")
    model.enrol("amal", [root / "audio/11.wav"]).save(root / "door.model")
    return root


@pytest.fixture(autouse=True)
def in_a_copy(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "user"))
    Path("soft.csv").symlink_to("new.csv")
    os.link("calls/theme0/0.txt", "hard.csv")
    Path("linked").symlink_to("kaldi")


@pytest.mark.parametrize(
    "line",
    [
        "speakers kaldi --export kaldi",
        "speakers kaldi/wav.scp --export linked",
        "speakers kaldi --save audio/10.wav",
        "speakers list.csv --save audio/10.wav",
        "speakers list.csv --save out --export out",
        "themes calls --save calls/theme0/0.txt",
        "themes calls --export hard.csv",
        "themes calls --save v.csv --export v.csv",
        "predict theme.model calls --output calls/theme1/1.txt",
        "predict theme.model new.csv --output soft.csv",
        "verify door.model --claims claims.csv --output audio/10.wav",
        "report calls -o hard.csv",
        "report list.csv -o audio/10.wav",
    ],
)
def test_an_input_is_never_replaced(line):
    before = contents()
    with pytest.raises(InputError, match="would replace"):
        factorscope(f"{line} --force")
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "file", "cause"),
    [
        (f"themes calls {THEMES} --save other.csv", "other.csv", "not a theme model"),
        (f"themes calls {THEMES} --save door.model", "door.model", "not a theme model"),
        (f"themes calls {THEMES} --export other.csv", "other.csv", "not a file of vectors"),
        (f"speakers list.csv {SPEAKERS} --save door.model", "door.model", "enrolled speakers"),
        (f"speakers list.csv {SPEAKERS} --export kaldi", "kaldi/utt2spk", "Kaldi data directory"),
        ("predict theme.model new.csv --output other.csv", "other.csv", "not a table"),
        ("verify door.model amal audio/10.wav --output other.csv", "other.csv", "not a table"),
        (f"report calls {THEMES} -o other.csv", "other.csv", "not a factorscope report"),
    ],
)
def test_another_file_is_replaced_by_force_alone(line, file, cause, monkeypatch, tmp_path):
    before = contents()
    with monkeypatch.context() as patch, pytest.raises(InputError, match=f"{cause}.*--force"):
        patch.setenv("FACTORSCOPE_CACHE", str(tmp_path / "unused"))
        factorscope(line)
    assert contents() == before and not (tmp_path / "unused").exists()
    factorscope(f"{line} --force")
    assert Path(file).read_bytes() != before[Path(file)]


@pytest.mark.parametrize(
    "line",
    [
        f"themes calls {THEMES} --save calls/.model --export v.npz",
        f"themes calls {THEMES} --save theme.model --export v.csv",
        f"speakers kaldi {SPEAKERS} --save kaldi/model --export kaldi/new/out",
        "predict theme.model new.csv --output out.csv",
        "verify door.model --claims claims.csv --output out.csv",
        f"report calls {THEMES}",
        f"report list.csv {SPEAKERS}",
    ],
)
def test_a_command_can_be_run_again(line):
    assert [factorscope(line).exit_code for _ in range(2)] == [0, 0]


def test_a_pipe_is_not_replaced():
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="Cannot write"):
        factorscope("predict theme.model new.csv --output pipe --force")
    assert Path("pipe").is_fifo()


def test_saving_from_python():
    theme, stale = ThemeModel.load("theme.model"), SpeakerModel.load("door.model")
    Path("link").symlink_to("door.model")
    stale.enrol("bo", ["audio/20.wav"]).save("link")
    for model, path in [(stale, "door.model"), (theme, "door.model"), (theme, "other.csv")]:
        with pytest.raises(InputError, match="force=True"):
            model.save(path)
    assert {"amal", "bo"} <= {*SpeakerModel.load("door.model").speakers}
    theme.save("other.csv", force=True)
    assert ThemeModel.load("other.csv").themes == theme.themes


def test_enrolments_with_different_caches_take_turns():
    Path("link").symlink_to("door.model")
    program = "from factorscope_dashboard.cli import main; main()"
    command = [sys.executable, "-c", program, "enrol", "link", "bo", "audio/20.wav"]
    with model_lock("door.model"):
        model = SpeakerModel.load("door.model")
        other = subprocess.Popen(command, env=os.environ | {"FACTORSCOPE_CACHE": "elsewhere"})
        with pytest.raises(subprocess.TimeoutExpired):
            other.wait(4)
        model.enrol("cy", ["audio/30.wav"]).save("door.model")
    assert other.wait(120) == 0
    assert {"amal", "bo", "cy"} <= {*SpeakerModel.load("door.model").speakers}
