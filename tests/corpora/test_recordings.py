import io
import shutil
import unicodedata
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from factorscope.corpora.speech import recording_corpus
from factorscope.corpora.speech.front_end import recording_features
from factorscope.corpora.speech.recording_files import preview
from factorscope.corpora.speech.voices import Take
from factorscope.corpora.speech_corpora import RecordingOptions
from factorscope.corpora.utterance_sources import load_utterances, utterance_wav
from factorscope.errors import InputError

SPEAKERS = {"007": "f", "NA": "f", "bob": "m", "zoé": "m"}
ROWS = [
    (f"{speaker}/door/take {n}.wav", speaker, "door", gender)
    for speaker, gender in SPEAKERS.items()
    for n in (1, 2, 10)
]
CONFINED = RecordingOptions(confine=True)


@pytest.fixture(scope="module")
def sounds():
    return [Take("male", n, "open the main door", 1).sound(0) for n in range(len(ROWS))]


@pytest.fixture
def folder(tmp_path, sounds):
    for (name, *_), sound in zip(ROWS, sounds, strict=True):
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_bytes(sound.wav())
    return tmp_path / "set"


def manifest(folder, rows=ROWS, header="path,speaker,phrase,gender"):
    (folder / "manifest.csv").write_text("\n".join([header, *map(",".join, rows)]), "utf-8")
    return folder / "manifest.csv"


def kaldi(folder, **files):
    """In a recipe's layout: paths start two levels above the data directory."""
    ids = [f"{speaker}-{n}" for speaker in SPEAKERS for n in (1, 2, 10)]
    usual = {
        "wav.scp": [f"{name} {row[0]}" for name, row in zip(ids, ROWS, strict=True)],
        "utt2spk": [f"{name}\t{row[1]}" for name, row in zip(ids, ROWS, strict=True)],
        "text": [f"{name} door" for name in ids],
        "spk2gender": list(map(" ".join, SPEAKERS.items())),
    }
    (data := folder / "data" / "all").mkdir(parents=True)
    for name, lines in (usual | files).items():
        (data / name).write_text("\r\n".join(sorted(lines)), "utf-8")
    return data


def zipped(folder):
    return shutil.make_archive(folder.parent / "packed", "zip", folder.parent, folder.name)


def assert_same(found, expected):
    for field in ("frames", "offsets", "speakers", "phrases", "groups", "background"):
        assert np.array_equal(getattr(found, field), getattr(expected, field)), field


def report(corpus):
    return " ".join(corpus.notes)


def test_a_manifest_gives_each_files_features_and_halves_each_gender(folder):
    corpus = load_utterances(manifest(folder))
    assert corpus.speakers[::3].tolist() == list(SPEAKERS)
    assert corpus.groups[::3].tolist() == ["female", "female", "male", "male"]
    assert corpus.background[::3].tolist() == [True, False, True, False]
    assert corpus.ids[2] == "007/door/take_10"
    assert (corpus.take(5) == recording_features(folder / ROWS[5][0], corpus.front_end)).all()


@pytest.mark.parametrize("options", [RecordingOptions(), CONFINED])
def test_every_form_gives_the_same_corpus(folder, options):
    genderless = load_utterances(manifest(folder, [r[:3] for r in ROWS], "path,speaker,phrase"))
    expected = load_utterances(manifest(folder))
    for source in (folder, zipped(folder)):
        assert_same(load_utterances(source, options=options), expected)
    (folder / "manifest.csv").unlink()
    (folder / "bob" / "door" / "._take 1.wav").write_bytes(b"litter")
    for source in (folder, zipped(folder)):
        assert_same(load_utterances(source, options=options), genderless)
    data = kaldi(folder)
    assert_same(load_utterances(data), expected)
    for source in (folder, zipped(folder)):
        assert_same(load_utterances(source, options=options), expected)


def test_a_manifest_from_french_excel_on_windows(folder):
    expected = load_utterances(manifest(folder))
    rows = [f"{p.replace('/', chr(92))};{s} ;{w};{g.upper()}" for p, s, w, g in ROWS]
    lines = ["Enregistrements de février;;;", ";;;", "File;Locuteur;PHRASE;Sexe", *rows, ";;;"]
    (folder / "liste.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    (folder / "zoé").rename(folder / unicodedata.normalize("NFD", "zoé"))
    assert_same(load_utterances(folder / "liste.csv"), expected)


def test_folders_named_for_genders_give_the_gender(folder):
    expected = load_utterances(manifest(folder))
    (folder / "manifest.csv").unlink()
    for speaker, gender in SPEAKERS.items():
        (folder / gender).mkdir(exist_ok=True)
        (folder / speaker).rename(folder / gender / speaker)
    assert_same(load_utterances(folder), expected)


def test_folders_of_another_depth_are_not_guessed_at(folder):
    with pytest.raises(InputError, match="not filed as speaker/phrase/take"):
        load_utterances(folder / "bob")
    for speaker in SPEAKERS:
        (folder / speaker).rename(folder / "monday")
        (folder / speaker).mkdir()
        (folder / "monday").rename(folder / speaker / "monday")
    with pytest.raises(InputError, match="not filed as speaker/phrase/take"):
        load_utterances(folder)


def test_other_headers_are_previewed_and_chosen(folder):
    expected = load_utterances(manifest(folder))
    path = manifest(folder, header="path,who,what,gender")
    shown = preview(folder)
    assert (shown.columns, shown.rows[0]) == ({"path": "path", "gender": "gender"}, [*ROWS[0]])
    with pytest.raises(InputError, match="no speaker column"):
        load_utterances(path)
    options = RecordingOptions({"speaker": "who", "phrase": "what"})
    assert_same(load_utterances(path, options=options), expected)


def test_a_split_column_is_followed_and_enrolment_takes_lead(folder):
    splits = ["test", "test", "Enrol", "train", "", "", *["eval"] * 3, *["dev"] * 3]
    rows = [(*row[:3], split) for row, split in zip(ROWS, splits, strict=True)]
    corpus = load_utterances(manifest(folder, rows, "path,speaker,phrase,split"))
    assert corpus.background[::3].tolist() == [False, True, False, True]
    assert corpus.ids[0] == "007/door/take_10"


@pytest.mark.parametrize(
    ("column", "values", "cause"),
    [
        ("split", ["train", *["test"] * 11], "'007' is both background and evaluation"),
        ("gender", ["1"] * 12, "has the gender '1'"),
        ("gender", ["f"] * 9 + [""] * 3, "No gender is given for 'zoé'"),
    ],
)
def test_unclear_roles_are_named(folder, column, values, cause):
    rows = [(*row[:3], value) for row, value in zip(ROWS, values, strict=True)]
    with pytest.raises(InputError, match=cause):
        load_utterances(manifest(folder, rows, f"path,speaker,phrase,{column}"))


def test_spellings_of_one_label_are_merged_and_reported(folder):
    corpus = load_utterances(manifest(folder, [(ROWS[0][0], "007", "Door", "f"), *ROWS[1:]]))
    assert {*corpus.phrases} == {"door"} and "'Door' into the phrase 'door'" in report(corpus)


def test_bad_recordings_are_named_and_the_rest_is_read(folder, sounds):
    expected = load_utterances(manifest(folder))
    soundfile.write(folder / "silent.wav", np.zeros(8000), 8000)
    soundfile.write(folder / "brief.wav", sounds[0].samples[2000:2080], 8000)
    soundfile.write(folder / "empty.wav", np.zeros(0), 8000)
    soundfile.write(folder / "nan.wav", np.full(8000, np.nan), 8000, "FLOAT")
    (folder / "cut.wav").write_bytes(sounds[0].wav()[:9000])
    (folder / "text.wav").write_text("not audio")
    (folder / "packed.sph").write_text("NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten")
    shutil.copy(folder / ROWS[0][0], folder / "copy.wav")
    causes = {
        "silent.wav": "is silent",
        "brief.wav": "is too short (10 ms)",
        "empty.wav": "is too short",
        "nan.wav": "holds samples that are not numbers",
        "cut.wav": "is cut short",
        "text.wav": "is damaged",
        "packed.sph": "is SPHERE compressed with Shorten",
        "gone.wav": "is missing",
        "copy.wav": f"is a copy of {ROWS[0][0]}",
    }
    rows = [*ROWS, *((name, "bob", "door", "m") for name in causes), ("x.wav", "", "door", "m")]
    corpus = load_utterances(manifest(folder, rows))
    assert_same(corpus, expected)
    assert all(f"{name} {cause}" in report(corpus) for name, cause in causes.items())
    assert "line 23 of manifest.csv has no speaker" in report(corpus)


def test_mixed_rates_and_stereo_meet_at_the_band_that_all_have(folder, sounds):
    plain = load_utterances(folder)
    for n, (name, *_) in enumerate(ROWS[1:], 1):
        samples, rate = sounds[n].resampled([44100, 48000][n % 2])
        soundfile.write(folder / name, np.c_[0 * samples, samples], rate)
    mixed = load_utterances(folder)
    assert np.diff(mixed.offsets) == pytest.approx(np.diff(plain.offsets), abs=3)
    assert "44.1, 48 kHz were resampled to 8 kHz" in report(mixed)
    assert preview(folder).audio_channels == 2
    assert len(load_utterances(folder, options=RecordingOptions(audio_channel=1))) == 1
    soundfile.write(folder / ROWS[0][0], np.zeros(8000), 8000)
    assert load_utterances(folder).front_end.rate == 16000


def test_kaldi_segments_cut_takes_from_one_file(folder, sounds):
    expected = load_utterances(manifest(folder))
    takes = [soundfile.read(folder / row[0], dtype="int16")[0] for row in ROWS]
    soundfile.write(folder / "long.flac", np.concatenate(takes), 8000)
    times = [*np.cumsum([0, *map(len, takes[:-1])]) / 8000, -1]
    ids = [f"{speaker}-{n}" for speaker in SPEAKERS for n in (1, 2, 10)]
    segments = [f"{name} all {times[n]} {times[n + 1]}" for n, name in enumerate(ids)]
    data = kaldi(folder, segments=segments, **{"wav.scp": ["all long.flac"]})
    assert_same(load_utterances(data), expected)
    played = soundfile.read(io.BytesIO(utterance_wav(data, "NA-2")))[0]
    assert played == pytest.approx(sounds[4].samples, abs=1e-4)


@pytest.fixture
def long_file(folder):
    """All the takes in long.wav, and the sample at which each starts and ends."""
    takes = [soundfile.read(folder / row[0], dtype="int16")[0] for row in ROWS]
    soundfile.write(folder / "long.wav", np.concatenate(takes), 8000)
    return list(pairwise(np.cumsum([0, *map(len, takes)]).tolist()))


@pytest.mark.parametrize(
    ("header", "times", "unit"),
    [
        ("path,start,end", lambda a, b: (a / 8000, b / 8000), None),
        ("path,Start time (ms),end_ms", lambda a, b: (a / 8, b / 8), None),
        ("audio_filepath,offset,duration", lambda a, b: (a / 8000, (b - a) / 8000), None),
        (
            "path,onset,offset",
            lambda a, b: (f"0:00:{a / 8000:09.6f}", f'"{b / 8000}"'.replace(".", ",")),
            None,
        ),
        ("wav,duration,start,stop", lambda a, b: (99, a, b), None),  # SpeechBrain
        ("path,start,end", lambda a, b: (a, b), "samples"),
    ],
)
def test_a_manifests_times_cut_takes_from_one_file(folder, long_file, header, times, unit):
    expected = load_utterances(manifest(folder))
    rows = [
        ("long.wav", *map(str, times(*span)), *row[1:])
        for row, span in zip(ROWS, long_file, strict=True)
    ]
    path = manifest(folder, rows, f"{header},spk_id,phrase,gender")
    options = RecordingOptions(time_unit=unit)
    assert_same(corpus := load_utterances(path, options=options), expected)
    assert utterance_wav(path, corpus.ids[4], options=options) == (folder / ROWS[4][0]).read_bytes()
    if unit:
        with pytest.raises(InputError, match=r"long.wav lasts .* --time-unit"):
            load_utterances(path)


@pytest.mark.parametrize(
    "time",
    ["1e400", "1e308", "9" * 400, "9" * 400 + ":00", "nan", "-3", "soon"],
    ids=lambda t: t[-6:],
)
def test_an_impossible_time_gets_one_sentence(folder, time):
    for header in ("start,end", "start_sample,end_sample"):
        path = manifest(folder, [(*ROWS[0][:2], "0", time)], f"path,speaker,{header}")
        with pytest.raises(InputError, match=r"Line 2 of manifest\.csv has the end"):
            load_utterances(path)
    with pytest.raises(InputError, match="In segments, 'u' needs"):
        load_utterances(kaldi(folder, segments=[f"u 007-1 0 {time}"]))


def test_a_row_has_both_times_or_neither(folder):
    rows = [(*row[:2], *times) for row, times in zip(ROWS, [("", ""), ("", "0.5")], strict=False)]
    corpus = load_utterances(manifest(folder, rows, "path,speaker,start,end"))
    assert corpus.ids.tolist() == ["007/door/take_1"] and "no start on line 3" in report(corpus)


def test_gsm_segments_and_those_that_overshoot(folder, long_file):
    samples = soundfile.read(folder / "long.wav")[0]  # in whole pairs of GSM blocks:
    soundfile.write(folder / "gsm.wav", samples[: len(samples) // 640 * 640], 8000, "GSM610")
    soundfile.write(folder / "pcm.wav", *soundfile.read(folder / "gsm.wav", dtype="int16"))
    ids = [f"{speaker}-{n}" for speaker in SPEAKERS for n in (1, 2, 10)]
    segments = [
        f"{n} all {a / 8000} {b / 8000 + (n == ids[-1])}"
        for n, (a, b) in zip(ids, long_file, strict=True)
    ]
    data = kaldi(folder, segments=segments, **{"wav.scp": ["all pcm.wav"]})
    expected = load_utterances(data)
    (data / "wav.scp").write_text("all gsm.wav\nspare long.wav")
    assert_same(corpus := load_utterances(data), expected)
    assert len(corpus) == len(ROWS) and "stop there: 'zoé-10 (gsm.wav)'" in report(corpus)
    assert "no segment were not read: 'spare'" in report(corpus)


def test_common_voice_is_read_from_its_clips(folder):
    expected = load_utterances(manifest(folder))
    (root := folder.parent / "cv").mkdir()
    folder.rename(root / "clips")
    genders = {"f": "female_feminine", "m": "male_masculine"}
    lines = [f"{s}\t{p}\t{w}\t2\t{genders[g]}\n" for p, s, w, g in ROWS]
    (root / "validated.tsv").write_text(
        "".join(["client_id\tpath\tsentence\tup_votes\tgender\n", *lines]), "utf-8"
    )
    (root / "clips" / "manifest.csv").unlink()
    for source in (root / "validated.tsv", zipped(root)):
        assert_same(corpus := load_utterances(source, options=CONFINED), expected)
    assert "not used: 'up_votes'" in report(corpus)


def test_phrases_may_be_lacking_only_if_no_column_could_hold_them(folder):
    corpus = load_utterances(manifest(folder, [row[:2] for row in ROWS], "path,speaker"))
    assert {*corpus.phrases} == {"any"} and "No phrases" in report(corpus)
    with pytest.raises(InputError, match=r"no phrase column.*--phrase"):
        load_utterances(manifest(folder, header="path,speaker,what,gender"))


def test_a_dataframe_and_a_headerless_table_are_manifests(folder, monkeypatch):
    expected = load_utterances(manifest(folder))
    monkeypatch.chdir(folder)
    frame = pd.DataFrame(ROWS, columns=["Path", "Speaker", "Phrase", "Gender"])
    frame["Path"] = frame["Path"].map(Path)
    assert_same(load_utterances(frame.set_index("Speaker")), expected)
    assert utterance_wav(frame, expected.ids[0]) == (folder / ROWS[0][0]).read_bytes()
    numbered = RecordingOptions({"path": "1", "speaker": "2", "phrase": "3", "gender": "4"})
    assert_same(load_utterances(manifest(folder, header=""), options=numbered), expected)


def test_an_encoding_can_be_given_and_is_reported(folder):
    data = kaldi(folder, text=["007-1 ačiū"])
    (data / "text").write_bytes("007-1 ačiū".encode("cp1257"))
    (path := folder / "m.csv").write_bytes(f"path,spk,text\n{ROWS[0][0]},a,ačiū".encode("cp1257"))
    for source in (data, path):
        corpus = load_utterances(source, options=RecordingOptions(encoding="cp1257"))
        assert corpus.phrases.tolist() == ["ačiū"] and "as cp1257." in report(corpus)


def test_commands_in_wav_scp_are_never_run(folder):
    command = f"007-1 touch {folder}/ran |"
    data = kaldi(folder, **{"wav.scp": [command, f"007-2 {ROWS[1][0]}"]})
    corpus = load_utterances(data)
    assert corpus.ids.tolist() == ["007-2"] and "never run" in report(corpus)
    (data / "wav.scp").write_text(command)
    with pytest.raises(InputError, match="never run"):
        load_utterances(data)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("route", ["absolute", "dots", "backslashes", "link", "wav.scp"])
def test_an_upload_cannot_point_outside_its_folder(folder, route):
    outside = (folder / ROWS[0][0]).rename(folder.parent / "outside.wav")
    name = {"dots": "../outside.wav", "backslashes": "..\\outside.wav"}.get(route, str(outside))
    if route == "link":
        (folder / ROWS[0][0]).symlink_to(outside)
        source = folder
    elif route == "wav.scp":
        source = kaldi(folder, **{"wav.scp": [f"007-1 {name}"]})
    else:
        source = manifest(folder, [(name, *ROWS[0][1:])])
    first = load_utterances(source).ids[0]  # a local user's own files may
    for attempt in (
        lambda: load_utterances(source, options=CONFINED),
        lambda: utterance_wav(source, first, options=CONFINED),
        lambda: preview(source, CONFINED),
    ):
        with pytest.raises(InputError, match="points outside"):
            attempt()
    if route != "link":
        with pytest.raises(InputError, match="points outside"):
            load_utterances(zipped(folder))


def test_the_cache_follows_content(folder, sounds, monkeypatch):
    before = load_utterances(folder)
    with monkeypatch.context() as patch:
        patch.setattr("factorscope.runtime.cache.StageCache.put", None)
        assert load_utterances(folder).key == before.key
    soundfile.write(folder / ROWS[0][0], sounds[0].samples[::-1], 8000)
    after = load_utterances(folder)
    assert after.key != before.key and not np.array_equal(after.take(0), before.take(0))


def test_long_takes_are_gaussianised_as_new_recordings_will_be(folder, sounds):
    assert not load_utterances(folder).front_end.gaussianise
    assert load_utterances(folder, gaussianise=True).front_end.gaussianise
    for (name, *_), sound in zip(ROWS, sounds, strict=True):
        soundfile.write(folder / name, np.tile(sound.samples, 4), 8000)
    corpus = load_utterances(folder)
    assert corpus.frames.std(axis=0) == pytest.approx(1, abs=0.1)
    assert (corpus.take(0) == recording_features(folder / ROWS[0][0], corpus.front_end)).all()
    assert not load_utterances(folder, gaussianise=False).front_end.gaussianise


def test_a_header_that_claims_days_of_audio_costs_only_its_own_take(folder, sounds):
    soundfile.write(path := folder / "bob" / "door" / "wild.flac", *sounds[0])
    data = path.read_bytes()
    path.write_bytes(data[:22] + b"\xff" * 4 + data[26:])  # FLAC's count of samples
    corpus = load_utterances(folder)
    assert len(corpus) == len(ROWS) and "wild.flac is cut short" in report(corpus)


def test_too_much_audio_is_refused_before_decoding(folder, monkeypatch):
    monkeypatch.setattr(recording_corpus, "MAX_HOURS", 0.001)
    monkeypatch.setattr(recording_corpus, "sound_reader", None)
    with pytest.raises(InputError, match="the limit is"):
        load_utterances(folder)
