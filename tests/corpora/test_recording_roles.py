"""Folders, times and splits that leave something unsaid."""

import json

import numpy as np
import pytest

from factorscope.corpora.speech.recording_forms import read_folders
from factorscope.corpora.speech.recording_manifest import read_manifest
from factorscope.corpora.speech.voices import Take
from factorscope.corpora.speech_corpora import RecordingOptions
from factorscope.corpora.utterance_sources import load_utterances
from factorscope.errors import InputError


@pytest.mark.parametrize(
    "folders",
    [
        "train/spk1 test/spk9",
        "Male/spk1 Female/spk9",
        "train_set/spk1 test_set/spk9 extra/spk5",
        "train/m/spk1 test/f/spk9",
        "spk1/enrol spk1/test spk9/enrol",
    ],
)
def test_a_split_or_gender_is_no_speaker_or_phrase(tmp_path, folders):
    with pytest.raises(InputError, match="named for a split or a gender"):
        read_folders(tmp_path, [tmp_path / name / "1.wav" for name in folders.split()])


def test_a_speaker_may_be_named_val_and_a_phrase_test(tmp_path):
    found = read_folders(tmp_path, [tmp_path / name / "test/1.wav" for name in ("Bo", "Val")])
    assert [take[2:4] for take in found.recordings.values()] == [("Bo", "test"), ("Val", "test")]


@pytest.mark.parametrize("plain", [1, 3000])
def test_a_take_without_an_offset_starts_at_zero(tmp_path, plain):
    times = [{"duration": 1.5}] * plain + [{"offset": 2, "duration": 1}, {"offset": 3}]
    rows = [json.dumps({"audio_filepath": "a.wav", "speaker": "ann", **each}) for each in times]
    (tmp_path / "manifest.jsonl").write_text("\n".join(rows))
    found = read_manifest(tmp_path / "manifest.jsonl", RecordingOptions(), None)
    spans = [(take.start, take.end) for take in found.recordings.values()]
    assert spans == [(0, 1.5)] * plain + [(2, 3), (3, None)]


def test_with_no_background_the_channel_follows_the_spread_of_all_takes(tmp_path):
    for n in range(2):
        (tmp_path / f"{n}.wav").write_bytes(Take("male", n, "open the main door", 1).sound(0).wav())
    frames = []
    for split in ("test", "train"):
        (tmp_path / "m.csv").write_text(f"path,speaker,split\n0.wav,a,{split}\n1.wav,b,{split}")
        frames.append(load_utterances(tmp_path / "m.csv", channel=0.5).frames)
    assert np.array_equal(*frames)
