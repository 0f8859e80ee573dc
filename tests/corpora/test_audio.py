"""Decoding, with libsndfile as the reference."""

import socket

import av
import numpy as np
import pytest
import soundfile

from factorscope.corpora.speech import audio, decoding
from factorscope.corpora.speech.audio import (
    Sound,
    UnusableRecording,
    read_sound,
    sound_info,
    sound_reader,
)

RATE = 16000
TIMES = np.arange(4 * RATE) / RATE
SWEEP = (0.5 * np.sin(2 * np.pi * (200 + 150 * TIMES) * TIMES)).astype(np.float32)
ENCODED = [
    ("a.m4a", "ipod", "aac", {}),
    ("a.webm", "webm", "libopus", {}),
    ("browser.wav", "webm", "libopus", {"live": "1"}),
    ("a.aac", "adts", "aac", {}),
    ("uncounted.mp3", "mp3", "libmp3lame", {"write_xing": "0"}),
]


def encode(path, container, codec, options):
    with av.open(str(path), "w", container, container_options=options) as file:
        stream = file.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(SWEEP[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(
    ("container", "coding", "endian"),
    [
        *[("WAV", c, "FILE") for c in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
        *[("WAV", c, "FILE") for c in ("ULAW", "ALAW", "GSM610")],
        *[(c, "PCM_24", "FILE") for c in ("WAVEX", "RF64", "W64", "CAF", "FLAC", "AIFF", "AU")],
        *[(c, "PCM_16", "BIG") for c in ("WAV", "NIST")],
    ],
)
def test_samples_and_segments_equal_the_references(tmp_path, container, coding, endian):
    path = tmp_path / "a.wav"
    sides = SWEEP if coding == "GSM610" else np.c_[SWEEP / 3, SWEEP]
    soundfile.write(path, sides, 8000, coding, endian, container)
    expected = soundfile.read(path, dtype="float32", always_2d=True)[0][:, -1]
    assert np.array_equal(read_sound(path).samples, expected)
    with sound_reader(path) as reader:  # overlapping, nested, far apart, and past the end
        for first, last in [(3, 9000), (5000, 12000), (6000, 7000), (40001, 41000), (60000, 99000)]:
            segment = reader.read(None, first / 8000, last / 8000)
            assert np.array_equal(segment.samples, expected[first:last])
        with pytest.raises(UnusableRecording, match="starts after the end"):
            reader.read(None, 9, 10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 19 // 20])
    with pytest.raises(UnusableRecording, match="cut short"):
        read_sound(path)


@pytest.mark.parametrize(("name", "container", "codec", "options"), ENCODED)
def test_phones_and_browsers_recordings_are_whole(tmp_path, name, container, codec, options):
    sound = read_sound(path := encode(tmp_path / name, container, codec, options))
    assert sound.rate == sound_info(path).rate == RATE
    assert len(sound.samples) / RATE == pytest.approx(4, abs=0.15)
    assert sound_info(path).seconds == pytest.approx(4, rel=0.2)
    spectra = [np.abs(np.fft.rfft(x, 2**17))[:-1].reshape(64, -1) for x in (sound.samples, SWEEP)]
    assert np.corrcoef([spectrum.mean(axis=1) for spectrum in spectra])[0, 1] > 0.99


@pytest.mark.parametrize(
    "encoding",
    [("a.m4a", "ipod", "aac", {"movflags": "faststart"}), *ENCODED[:2]],
)
def test_their_truncation_is_noticed(tmp_path, encoding):
    path = encode(tmp_path / encoding[0], *encoding[1:])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnusableRecording, match=r"cut short|damaged"):
        read_sound(path)


@pytest.mark.parametrize("loud_first", [False, True])
def test_an_mp3_that_counts_no_frames_is_as_long_as_it_decodes(tmp_path, loud_first):
    path, noise = tmp_path / "a.mp3", np.random.default_rng(0).normal(0, 0.2, 3 * RATE)
    parts = [np.zeros(3 * RATE), noise]
    soundfile.write(path, np.concatenate(parts[:: -1 if loud_first else 1]), RATE)
    path.write_bytes(path.read_bytes().replace(b"Xing", b"\0" * 4) + b"TAG" + b" " * 125)
    assert len(read_sound(path).samples) / RATE == pytest.approx(6, abs=0.2)


def test_headers_that_state_no_length(tmp_path):
    data = Sound(SWEEP, RATE).wav()
    (tmp_path / "a.wav").write_bytes(data[:4] + bytes(4) + data[8:40] + bytes(4) + data[44:])
    soundfile.write(tmp_path / "a.flac", SWEEP, RATE)
    data = (tmp_path / "a.flac").read_bytes()
    (tmp_path / "a.flac").write_bytes(data[:22] + bytes(4) + data[26:])
    for name in ("a.wav", "a.flac"):
        assert read_sound(tmp_path / name).samples == pytest.approx(SWEEP, abs=1e-4)
        assert read_sound(tmp_path / name, None, 3, 4).samples == pytest.approx(
            SWEEP[3 * RATE :], abs=1e-4
        )


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
def test_audio_past_a_stale_length_is_read_and_tags_are_not(tmp_path, endian):
    soundfile.write(path := tmp_path / "a.wav", SWEEP, 8000, endian=endian)
    data, whole, order = path.read_bytes(), read_sound(path).samples, endian.lower()
    stale = [length.to_bytes(4, order) for length in (2036, 2000)]
    path.write_bytes(data[:4] + stale[0] + data[8:40] + stale[1] + data[44:])
    np.testing.assert_array_equal(read_sound(path).samples, whole)
    np.testing.assert_array_equal(read_sound(path, start=0.5).samples, whole[4000:])
    assert sound_info(path).seconds == len(whole) / 8000
    for extra in (b"iXML" + (200).to_bytes(4, order) + b"x" * 200, b"TAG" + b"x" * 125, bytes(500)):
        path.write_bytes(data + extra)
        np.testing.assert_array_equal(read_sound(path).samples, whole)


def test_gsm_without_a_header(tmp_path):
    soundfile.write(path := tmp_path / "a.gsm", SWEEP, 8000, "GSM610", format="RAW")
    assert np.corrcoef(read_sound(path, None, 5, 6).samples, SWEEP[40000:48000])[0, 1] > 0.95


def test_damage_midway_is_not_stepped_over(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", SWEEP, RATE)
    data = path.read_bytes()
    path.write_bytes(data[:9000] + b"damage" + data[9006:])
    with pytest.raises(UnusableRecording, match=r"damaged|cut short"):
        read_sound(path)


def test_the_limit_is_on_decoded_samples(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_SECONDS", 2)
    path = encode(tmp_path / "a.webm", *ENCODED[2][1:])
    assert len(read_sound(path, None, 2, 3).samples) == RATE
    with pytest.raises(UnusableRecording, match="too long"):
        read_sound(path)


@pytest.mark.parametrize("formats", [decoding._FORMATS, "concat,hls,mp3"])  # each guard alone holds
@pytest.mark.parametrize("name", ["list.wav", "list.m3u8"])
def test_a_playlist_opens_no_other_file_or_address(tmp_path, monkeypatch, formats, name):
    monkeypatch.setattr(decoding, "_FORMATS", formats)
    monkeypatch.chdir(tmp_path)
    soundfile.write("other.mp3", SWEEP, RATE)
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}other.mp3\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        for text in (
            "ffconcat version 1.0\nfile other.mp3\n",
            *map(playlist.format, ["", address]),
        ):
            (tmp_path / name).write_text(text)
            with pytest.raises(UnusableRecording, match="not supported"):
                read_sound(tmp_path / name)
        with pytest.raises(BlockingIOError):
            server.accept()
