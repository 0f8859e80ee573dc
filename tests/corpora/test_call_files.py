"""What recognisers write: one call, or a folder or zip of them."""

import json
import shutil

import pytest

from factorscope.corpora.text.transcript_files import stream_transcripts
from factorscope.corpora.transcript_sources import load_transcripts
from factorscope.errors import InputError

LINES = ['My card <unk> says "5 & up', "42"]
SAID = "\n".join(LINES)
SEGMENTS = [{"start": 0.0, "end": 1.5, "text": f" {line}"} for line in LINES]
FORMATS = {
    "plain.txt": SAID + "\n",
    "console.txt": "".join(f"[00:00.000 --> 00:01.500]  {line}\n" for line in LINES),
    "a.srt": (
        f"1\n00:00:00,000 --> 00:00:01,500\n{{\\an8}}<i>{LINES[0]}</i>\n\n"
        "2\n00:00:01,500 --> 00:00:02,000\n42\n"
    ),
    "tight.srt": f"1\n0:00:00,0 --> 0:00:01,5\n{LINES[0]}\n2\n0:00:01,5 --> 0:00:02,0\n42",
    "a.vtt": (
        "WEBVTT - call\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
        'intro\n00:00.000 --> 00:01.500 align:start\n<v.loud Ann Lee>My card <unk> says "5 &amp; up'
        "</v>\n\nNOTE checked\ntwice\n\nend/2\n00:01.500 --> 00:02.000\n<v Bob>42\n"
    ),
    "rolling.vtt": (
        f"WEBVTT\n\n00:00.000 --> 00:01.500\n<00:00.500><c>{LINES[0]}</c>\n\n"
        f"00:01.500 --> 00:02.000\n{LINES[0]}\n42\n"
    ),
    "whisper.json": json.dumps({"text": f" {SAID}", "segments": SEGMENTS, "language": "en"}),
    "whisperx.json": json.dumps({"segments": SEGMENTS}, indent=1),
    "whisper.tsv": "start\tend\ttext\n" + "".join(f"0\t1500\t{line}\n" for line in LINES),
    "titled.csv": 'Call 7\n\nStart;End;Speaker;Text\n0;1;A;"My card <unk> says ""5 & up"\n1;2;B;42',
    "amazon.json": json.dumps(
        {"jobName": "a", "results": {"transcripts": [{"transcript": SAID}], "items": [{}]}}
    ),
}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    return folder


def themes_of(corpus):
    return {name: corpus.themes[n] for name, n in zip(corpus.ids, corpus.labels, strict=True)}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_one_call_gives_its_words(tmp_path, name, encoding, ending):
    (tmp_path / name).write_text(FORMATS[name], encoding, newline=ending)
    assert list(stream_transcripts(tmp_path / name)) == [(name, SAID)]


def test_several_formats_of_a_call_count_once(tmp_path):
    files = {f"a.{n.split('.')[1]}": content for n, content in FORMATS.items()}
    files |= {"a.wav": "", "b.wav.json": files["a.json"], "srt/b.srt": files["a.srt"]}
    files |= {"c.txt": "", "c.tsv": files["a.tsv"], "job.json": "{}", "README.md": "About"}
    write_files(tmp_path / "calls", files)
    for path in [
        tmp_path / "calls",
        shutil.make_archive(tmp_path / "z", "zip", tmp_path / "calls"),
    ]:
        notes = []
        calls = dict(stream_transcripts(path, notes=notes))
        assert calls == dict.fromkeys(["a.txt", "b.wav.json", "c.tsv"], SAID)
        assert "'README.md', 'a.wav', 'job.json'" in notes[1] and "'a.json'" in notes[2]


@pytest.mark.parametrize("id", ["c{}", "c{}.vtt", "c{}.WAV", "audio\\c{}.mp3"])
@pytest.mark.parametrize(
    ("name", "header", "row"),
    [("utt2label", "", "{} {}\n"), ("key.csv", "File,Theme\n", "{},{}\n")],
)
def test_labels_match_with_or_without_a_suffix(tmp_path, id, name, header, row):
    files = {f"c{n}.vtt": FORMATS["a.vtt"] + f"word{n}" for n in range(10)}
    files[name] = header + "".join(row.format(id.format(n), "xy"[n % 2]) for n in range(10))
    expected = {f"c{n}.vtt": "xy"[n % 2] for n in range(10)}
    assert themes_of(load_transcripts(write_files(tmp_path, files))) == expected
    assert themes_of(load_transcripts(tmp_path, labels_file=tmp_path / name)) == expected
    assert len(list(stream_transcripts(tmp_path))) == 10


def test_a_label_that_fits_two_calls_is_refused(tmp_path):
    write_files(tmp_path, {"may/1.txt": "a", "june/1.txt": "b", "labels.txt": "1 x\n"})
    with pytest.raises(InputError, match=r"'june/1\.txt', 'may/1\.txt' apart"):
        load_transcripts(tmp_path)


@pytest.mark.parametrize("place", ["{side}/{theme}", "{theme}/{side}", "data/{side}/{theme}"])
def test_stray_files_leave_the_folders_their_meaning(tmp_path, place):
    calls = [(side, theme, n) for side in ("train", "test") for theme in "xy" for n in range(5)]
    files = {f"{place.format(side=s, theme=t)}/{n}.txt": f"{s} {t} {n}" for s, t, n in calls}
    strays = {"README": "a", "train/readme.txt": "b", "themes.txt": "x\ny\n"}
    corpus = load_transcripts(write_files(tmp_path, files | strays))
    assert themes_of(corpus) == {name: text.split()[1] for name, text in files.items()}
    assert {corpus.texts[row][:4] for row in corpus.rows("test")} == {"test"}
    assert "'README', 'themes.txt', 'train/readme.txt'" in corpus.notes[1]


def test_a_theme_may_be_named_train(tmp_path):
    files = {f"{theme}/{n}.txt": f"{theme} {n}" for theme in ("Train", "Bus") for n in range(5)}
    assert load_transcripts(write_files(tmp_path, files)).themes == ["Bus", "Train"]


def test_short_files_share_one_guess_of_their_encoding(tmp_path):
    texts = ["บัตรหาย", "ต้องการบัตรใหม่", "ยอดเงินคงเหลือเท่าไหร่", "perché"]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_text(text, "utf-8" if number == 3 else "cp874")
    notes = []
    assert [text for _, text in stream_transcripts(tmp_path, notes=notes)] == texts
    assert "Read 0.txt and 2 more as CP874" in notes[1]


def test_audio_is_to_be_transcribed_first(tmp_path):
    write_files(
        tmp_path, {"x/1.wav": "", "y/2.mp3": "", "README.txt": "a", "a.csv": "file,label\n"}
    )
    for path in [tmp_path, tmp_path / "x/1.wav"]:
        with pytest.raises(InputError, match="transcribe the audio first"):
            load_transcripts(path)
